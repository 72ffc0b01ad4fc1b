// Times whole programs beside native NumPy, on one thread, and checks that the results agree.
// Usage: node bench/programs/run.mjs [name...] [--rounds N] [--budget MS]
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { init } from '../../dist/index.js';
import { describeCpu } from '../cpu.mjs';
import { leastTime, startNumpy } from '../numpy/child.mjs';
import { printRow } from '../numpy/report.mjs';
import { positiveInteger } from '../options.mjs';
import { meansOf, median, ratiosOf, withSpread } from '../spread.mjs';
import { everyday, iterated } from './everyday.mjs';
import { checksum } from './inputs.mjs';
import { npbench } from './npbench.mjs';

const TOLERANCE = 1e-6;

const { values, positionals } = parseArgs({
  options: { rounds: { type: 'string', default: '5' }, budget: { type: 'string', default: '150' } },
  allowPositionals: true,
});
const rounds = positiveInteger(values.rounds, 'rounds');
const budgetMs = positiveInteger(values.budget, 'budget');
const groups = { npbench, everyday, iterated };
const unknown = positionals.find((name) => !Object.values(groups).some((group) => name in group));
if (unknown) throw new Error(`There is no program ${unknown}`);

await init({ threads: 1 });
const numpy = await startNumpy();
await numpy.execute(`
import sys
sys.path.insert(0, ${JSON.stringify(fileURLToPath(new URL('.', import.meta.url)))})
from inputs import checksum
from npbench import *
from everyday import *`);

async function measure(name, make) {
  const run = make();
  await numpy.execute(`run = ${name}()`);
  const [sum, expected] = [
    checksum(run().map((x) => x.data())),
    await numpy.evaluate('checksum(run())'),
  ];
  if (!(Math.abs(sum / expected - 1) <= TOLERANCE))
    throw new Error(`${name}: the checksum is ${sum}, and NumPy's ${expected}`);
  const [ours, theirs] = [[], []];
  for (let round = 0; round < rounds; round++) {
    await setTimeout();
    ours.push(leastTime(run, budgetMs));
    theirs.push(await numpy.leastTime('run()', budgetMs));
  }
  const ratios = ratiosOf(theirs, ours);
  printRow(name, median(ours).toFixed(1), median(theirs).toFixed(1), withSpread(ratios));
  return ratios;
}

console.log(`Node ${process.versions.node}; ${numpy.title}; ${describeCpu().model}`);
for (const [title, group] of Object.entries(groups)) {
  const names = Object.keys(group).filter(
    (name) => positionals.length === 0 || positionals.includes(name),
  );
  if (names.length === 0) continue;
  console.log();
  printRow(title, 'Lazuli ms', 'NumPy ms', 'Our speed');
  const shares = [];
  for (const name of names) shares.push(await measure(name, group[name]));
  if (shares.length === 1) continue;
  printRow('Geometric mean', '', '', withSpread(meansOf(shares)));
  printRow('Worst', '', '', Math.min(...shares.map(median)).toFixed(2));
}
numpy.close();
