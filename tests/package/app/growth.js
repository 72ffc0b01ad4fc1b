// Copies with threads into memory that has grown since the workers started.
import { setTimeout } from 'node:timers/promises';
import { concat, full, info, init, scope } from 'lazuli';
import { workerStarted } from './worker-started.js';

const maxMemory = process.argv[2] && Number(process.argv[2]) * 2 ** 20;
await init({ threads: 3, maxMemory });
if (!(await workerStarted())) throw new Error('the worker failed');
await setTimeout(500);
if (maxMemory) {
  // The second takes a little more than the first, and so the heap takes all that is left.
  for (const share of [0.9, 0.95])
    scope(() => void full([Math.floor(share * maxMemory)], 0, { dtype: 'u8' }).materialize());
}
const sums = [4, 8, 16].map((millions) =>
  scope(() => {
    const y = full([millions * 1e6], 1, { dtype: 'i32' }).materialize();
    return Number(concat([y, y]).materialize().sum().item());
  }),
);
process.stdout.write(JSON.stringify({ sums, threads: info().threads }));
