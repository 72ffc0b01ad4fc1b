// Looks for cliffs: cases that cost far more for each unit of work than their neighbours do.
// Usage: node bench/sweep.mjs [family...] [--threads N]
import { parseArgs } from 'node:util';
import { init, scope } from '../dist/index.js';
import { families } from './sweep-cases.mjs';

const CLIFF = 3;
const ROUNDS = 3;
const ROUND_MILLISECONDS = 15;

const { values, positionals } = parseArgs({
  options: { threads: { type: 'string', default: '1' } },
  allowPositionals: true,
});
await init({ threads: Number(values.threads) });

function fastestMilliseconds(build) {
  let fastest = Infinity;
  const end = performance.now() + ROUND_MILLISECONDS;
  for (let runs = 0; runs < 2 || performance.now() < end; runs++) {
    const start = performance.now();
    scope(() => void build().materialize());
    fastest = Math.min(fastest, performance.now() - start);
  }
  return fastest;
}

for (const { name, unit, cases } of families) {
  if (positionals.length > 0 && !positionals.some((wanted) => name.includes(wanted))) continue;
  scope(() => {
    const timed = cases().map((entry) => ({ ...entry, milliseconds: Infinity }));
    for (let round = 0; round < ROUNDS; round++) {
      for (const entry of timed)
        entry.milliseconds = Math.min(entry.milliseconds, fastestMilliseconds(entry.build));
    }
    const costOf = ({ milliseconds, work }) => (1e6 * milliseconds) / work;
    const median = timed.map(costOf).sort((a, b) => a - b)[timed.length >> 1];
    console.log(`\n${name}: ns for each ${unit}, and the ratio to the median`);
    for (const entry of timed) {
      const ratio = costOf(entry) / median;
      const figures = `${costOf(entry).toFixed(3).padStart(8)} ${ratio.toFixed(1).padStart(5)}×`;
      console.log(`  ${entry.label.padEnd(44)}${figures}${ratio > CLIFF ? '  CLIFF' : ''}`);
    }
  });
}
