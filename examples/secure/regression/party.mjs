// One party of the regression, in a process of its own. It never holds more than its shares of the weights.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { init, stats } from 'lazuli';
import { Shares } from 'lazuli/secure';
import { playParty } from '../processes.mjs';
import { batchOf, programs, STEPS, TRAINING_ROWS } from './programs.mjs';

await init({ threads: 1 });
const { start, step, predict } = programs();

/** The engine's tensors and JavaScript's objects, once the garbage is gone. */
async function bytesInUse() {
  globalThis.gc();
  await new Promise((resolve) => setTimeout(resolve, 10));
  return stats().liveBytes + process.memoryUsage().heapUsed;
}

await playParty(async ({ as, folder, own, transport }) => {
  const run = (program, inputs) => program.run({ as, inputs, transport });
  const path = join(folder, 'weights.shares');
  const memory = [];

  let { weights } = await run(start);
  for (let count = 1; count <= STEPS; count++) {
    const batch = Object.entries(own).map(([name, x]) => [name, x.slice(batchOf(count - 1))]);
    ({ weights } = await run(step, { ...Object.fromEntries(batch), weights }));
    if (count % (STEPS / 4) === 0) memory.push(await bytesInUse());
  }
  await writeFile(path, weights.bytes());

  // This could be another day, and another process.
  const { isMale } = await run(predict, {
    ...(own.columns && { columns: own.columns.slice([TRAINING_ROWS, null]) }),
    weights: Shares.fromBytes(await readFile(path)),
  });
  return { as, memory, isMale: isMale?.toArray() };
});
