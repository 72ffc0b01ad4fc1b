import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { LIBRARIES } from './libraries.mjs';
import { listWorkloads } from './workloads.mjs';

const RUNTIMES = ['node', 'chromium'];
export const names = (items) => items.map(({ name }) => name).join(', ');

const OPTIONS = {
  libraries: { type: 'string' },
  threads: { type: 'string', default: '1,2' },
  odd: { type: 'boolean', default: false },
  rounds: { type: 'string', default: '3' },
  budget: { type: 'string', default: '70' },
  runtime: { type: 'string', default: 'node' },
  node: { type: 'string', default: process.execPath },
  out: { type: 'string', default: fileURLToPath(new URL('results', import.meta.url)) },
  help: { type: 'boolean', default: false },
};

export const USAGE = `Usage: node bench/run.mjs [workload...] [options]

  --libraries LIST  Only these libraries, separated by commas
  --threads LIST    Thread counts to compare at (default ${OPTIONS.threads.default})
  --odd             Shift sizes off powers of two
  --rounds N        Interleaved rounds; their median counts (default ${OPTIONS.rounds.default})
  --budget MS       Time for each warm-up and each round (default ${OPTIONS.budget.default})
  --runtime NAME    ${RUNTIMES.join(' or ')}; Chromium is found on PATH, or by the CHROMIUM variable
  --node PATH       The Node that runs the libraries (default: this one)
  --out FOLDER      Where the JSON and the chart go (default bench/results)

A filter selects the name that it equals, or else every name that contains it.
Workloads: ${names(listWorkloads({ odd: false }))}
Libraries: ${names(LIBRARIES)}`;

export function select(items, filters) {
  if (filters.length === 0) return items;
  const chosen = filters.flatMap((filter) => {
    const matches = items.filter(({ name }) => name.includes(filter));
    if (matches.length === 0) throw new Error(`"${filter}" matches none of: ${names(items)}`);
    return matches.find(({ name }) => name === filter) ?? matches;
  });
  return items.filter((item) => chosen.includes(item));
}

export function positiveInteger(text, option) {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new Error(`--${option} takes a positive integer, not "${text}"`);
}

export function parseOptions(args) {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const { odd, runtime, node, out, help } = values;
  if (!RUNTIMES.includes(runtime)) {
    throw new Error(`--runtime is ${RUNTIMES.join(' or ')}, not "${runtime}"`);
  }
  const threadCounts = values.threads.split(',').map((text) => positiveInteger(text, 'threads'));
  return {
    workloads: select(
      listWorkloads({ odd }),
      positionals.flatMap((list) => list.split(',')),
    ),
    suite: { module: './workloads.mjs', sizes: { odd } },
    libraries: select(LIBRARIES, values.libraries?.split(',') ?? []),
    threadCounts: [...new Set(threadCounts)].sort((a, b) => a - b),
    rounds: positiveInteger(values.rounds, 'rounds'),
    budgetMs: positiveInteger(values.budget, 'budget'),
    odd,
    runtime,
    node,
    out,
    help,
  };
}
