// Times every operation beside native NumPy, on one thread, and checks that the results agree.
// Usage: node bench/operations/run.mjs [pattern...] [--rounds N] [--budget MS] [--numpy-ts]
// A pattern is a regular expression for the names of cases, such as '^tan' or 'sort.*f64'.
import { parseArgs } from 'node:util';
import { init, materialize, scope } from '../../dist/index.js';
import { describeCpu } from '../cpu.mjs';
import { leastTime, startNumpy } from '../numpy/child.mjs';
import { printRow } from '../numpy/report.mjs';
import { positiveInteger } from '../options.mjs';
import { meansOf, median, ratiosOf, withSpread } from '../spread.mjs';
import { CASES } from './cases.mjs';
import { INPUTS, PRELUDE } from './inputs.mjs';

const NUMPY_DTYPES = { f32: 'f4', f64: 'f8', i32: 'i4', i64: 'i8', bool: '?' };
// Of the largest result. NumPy adds some f32 sums in order, and then is the less exact of the two.
const TOLERANCES = { f32: 2e-3, f64: 1e-9, c64: 2e-3, c128: 1e-9 };
const WORST_SHOWN = 10;

const { values, positionals } = parseArgs({
  options: {
    rounds: { type: 'string', default: '3' },
    budget: { type: 'string', default: '20' },
    'numpy-ts': { type: 'boolean' },
  },
  allowPositionals: true,
});
const rounds = positiveInteger(values.rounds, 'rounds');
const budgetMs = positiveInteger(values.budget, 'budget');
const patterns = positionals.map((pattern) => new RegExp(pattern));
const cases = CASES.filter(
  ({ name }) => patterns.length === 0 || patterns.some((p) => p.test(name)),
);
if (cases.length === 0) throw new Error(`No case matches ${positionals.join(' or ')}`);

const { inNumpyTs } = values['numpy-ts'] ? await import('./numpy-ts.mjs') : {};
await init({ threads: 1 });
const numpy = await startNumpy();
await numpy.execute(`import scipy.linalg, scipy.ndimage, scipy.special\n${PRELUDE}`);

async function makeInputs({ dtype, theirs, ours }) {
  const tensors = {};
  await numpy.execute(`drawn('', '${NUMPY_DTYPES[dtype]}')`);
  for (const name of new Set(`${theirs} ${ours}`.match(/(?<![.\w])\w+/g))) {
    if (!Object.hasOwn(INPUTS, name)) continue;
    await numpy.execute(`drawn('${name}', T); ${name} = ${INPUTS[name]}`);
    [tensors[name]] = await numpy.tensors(name);
  }
  return tensors;
}

const wide = (x) => x.cast(x.dtype.startsWith('c') ? 'c128' : 'f64');

async function check({ name, theirs, compared, tolerance }, compute) {
  await numpy.execute(`out = ${theirs}`);
  const [expected] = await numpy.tensors(compared?.[0] ?? 'out');
  scope(() => {
    const actual = compared ? compared[1](compute()) : compute();
    if (String(actual.shape) !== String(expected.shape))
      throw new Error(`${name}: the shape is [${actual.shape}], and NumPy's [${expected.shape}]`);
    const error = wide(actual).sub(expected).abs().max().item();
    const allowed =
      tolerance ?? Math.max(...[actual, expected].map((x) => TOLERANCES[x.dtype] ?? 0));
    if (!(error <= allowed * wide(expected).abs().max().item()))
      throw new Error(`${name}: differs from NumPy by ${error}`);
  });
  expected.dispose();
}

async function measure(entry) {
  const tensors = await makeInputs(entry);
  const compute = () => entry.ours({ ...tensors, T: entry.dtype });
  await check(entry, compute);
  const run = () => scope(() => void materialize([compute()].flat()));
  const peer = inNumpyTs?.(entry, tensors);
  const [ours, theirs, peers] = [[], [], []];
  for (let round = 0; round < rounds; round++) {
    ours.push(leastTime(run, budgetMs));
    theirs.push(await numpy.leastTime(entry.theirs, budgetMs));
    if (peer) peers.push(leastTime(peer.run, budgetMs));
  }
  peer?.release();
  for (const tensor of Object.values(tensors)) tensor.dispose();
  const [shares, overPeer] = [ratiosOf(theirs, ours), peer && ratiosOf(peers, ours)];
  return { name: entry.name, ours, theirs, shares, overPeer };
}

const print = ({ name, ours, theirs, shares, overPeer }) =>
  printRow(
    name,
    ...[ours, theirs].map((times) => median(times).toFixed(3)),
    ...[shares, overPeer].filter(Boolean).map(withSpread),
  );

console.log(`Node ${process.versions.node}; ${numpy.title}; ${describeCpu().model}\n`);
printRow('', 'Lazuli ms', 'NumPy ms', 'Our speed', inNumpyTs ? 'Over peer' : '');
const results = [];
for (const entry of cases) {
  results.push(await measure(entry));
  print(results.at(-1));
}
numpy.close();

results.sort((a, b) => median(a.shares) - median(b.shares));
if (results.length > 2 * WORST_SHOWN) {
  console.log('\nThe worst:');
  results.slice(0, WORST_SHOWN).forEach(print);
}
console.log();
for (const [other, field] of Object.entries({ NumPy: 'shares', 'numpy-ts': 'overPeer' })) {
  const ratios = results.map((result) => result[field]).filter(Boolean);
  if (ratios.length > 0)
    console.log(
      `Over ${other}, the geometric mean of ${ratios.length}: ${withSpread(meansOf(ratios))}`,
    );
}
