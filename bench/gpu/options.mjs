import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { names, positiveInteger, select } from '../options.mjs';
import { LIBRARIES } from './libraries.mjs';
import { listWorkloads } from './workloads.mjs';

const OPTIONS = {
  libraries: { type: 'string' },
  rounds: { type: 'string', default: '3' },
  budget: { type: 'string', default: '150' },
  shrink: { type: 'string', default: '1' },
  'allow-software': { type: 'boolean', default: false },
  out: { type: 'string', default: fileURLToPath(new URL('../results', import.meta.url)) },
  help: { type: 'boolean', default: false },
};

export const USAGE = `Usage: node bench/gpu/run.mjs [workload...] [options]

  --libraries LIST  Only these libraries, separated by commas
  --rounds N        Interleaved rounds; their median counts (default ${OPTIONS.rounds.default})
  --budget MS       Time for each warm-up and each round (default ${OPTIONS.budget.default})
  --shrink N        Divide sizes by N, for a smoke test; 16 suits a software adapter
  --allow-software  Accept an adapter that runs on the CPU, and only check results and count
  --out FOLDER      Where the JSON goes (default bench/results)

A filter selects the name that it equals, or else every name that contains it.
Workloads: ${names(listWorkloads({ shrink: 1 }))}
Libraries: ${names(LIBRARIES)}`;

export function parseOptions(args) {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const sizes = { shrink: positiveInteger(values.shrink, 'shrink') };
  return {
    workloads: select(
      listWorkloads(sizes),
      positionals.flatMap((list) => list.split(',')),
    ),
    suite: { module: './gpu/workloads.mjs', sizes },
    libraries: select(LIBRARIES, values.libraries?.split(',') ?? []),
    rounds: positiveInteger(values.rounds, 'rounds'),
    budgetMs: positiveInteger(values.budget, 'budget'),
    allowSoftware: values['allow-software'],
    out: values.out,
    help: values.help,
  };
}
