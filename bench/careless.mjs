// What it costs to free nothing: each loop as it is, and with a scope and a dispose at each step.
// Usage: node bench/careless.mjs [--operations N]
import { parseArgs } from 'node:util';
import { compile, init, materialize, scope, tensor } from '../dist/index.js';
import { printRow } from './numpy/report.mjs';
import { median, ratiosOf, withSpread } from './spread.mjs';
import { lorenzStep } from './programs/everyday.mjs';
import { random } from './programs/inputs.mjs';

const ROUNDS = 5;
const { values } = parseArgs({ options: { operations: { type: 'string', default: '5e7' } } });
await init({ threads: 1 });

// First, so that the peak is its own.
const operations = Number(values.operations);
const started = performance.now();
let x = tensor([0, 1]);
for (let i = 0; i < operations; i += 5) x = x.add(3).sub(1).mul(1).abs().materialize();
const seconds = (performance.now() - started) / 1000;
console.log(
  `${operations} small operations in one loop: ${seconds.toFixed(1)} s, and ${(process.resourceUsage().maxRSS / 1000).toFixed(0)} MB at most\n`,
);

const damp = ([y]) => [y.mul(0.5).add(1).materialize()];
const compiled = compile((state) => state.map((y) => y.mul(0.5).add(1)));
const shortestPaths = ([path], k) =>
  materialize([path.minimum(path.slice(null, [k % 400, (k % 400) + 1]).add(path.slice(k % 400)))]);
const noise = new Float64Array(2 ** 17);
// The first state, the step, and how many steps to take.
const loops = {
  'Lorenz by RK4': [[tensor([1, 1, 1])], ([s]) => [lorenzStep(s).materialize()], 3000],
  '3 elements': [[random([3], 1)], damp, 50_000],
  '1 KiB': [[random([128], 1)], damp, 50_000],
  '8 KiB': [[random([1024], 1)], damp, 30_000],
  '64 KiB': [[random([2 ** 13], 1)], damp, 20_000],
  '1 MiB': [[random([2 ** 17], 1)], damp, 3000],
  '32 MiB': [[random([2 ** 22], 1)], damp, 100],
  'Floyd-Warshall': [[random([400, 400], 1).cast('f32').materialize()], shortestPaths, 3000],
  'Assigning a row': [
    [random([1000, 1000], 1)],
    ([a], i) => [a.withSlice([i % 1000], a.slice(0).add(i)).materialize()],
    20_000,
  ],
  'Compiled, 20 small results': [Array.from({ length: 20 }, (_, i) => tensor(i)), compiled, 5000],
  'Compiled, 1 MiB': [[random([2 ** 17], 1)], compiled, 3000],
  'Uploading 1 MiB a step': [
    [random([2 ** 17], 1)],
    ([y]) => [y.add(tensor(noise)).materialize()],
    1500,
  ],
};

function timeLoop([first, step, count], disposes) {
  const start = process.cpuUsage();
  let state = first;
  for (let i = 0; i < count; i++) {
    const next = disposes ? scope(() => step(state, i)) : step(state, i);
    if (disposes && state !== first) for (const value of state) value.dispose();
    state = next;
  }
  const { user, system } = process.cpuUsage(start);
  return (user + system) / count;
}

printRow('µs a step', 'Careless', 'Disposing', 'Ratio');
for (const [name, loop] of Object.entries(loops)) {
  const times = [[], []];
  for (let round = 0; round < ROUNDS; round++)
    for (const way of [0, 1]) times[way].push(timeLoop(loop, way === 1));
  printRow(name, ...times.map((all) => median(all).toFixed(1)), withSpread(ratiosOf(...times)));
}
