// The scenarios' side of scenario.mjs.
import { setTimeout } from 'node:timers/promises';

export const MIB = 2 ** 20;

export const report = (findings) =>
  console.log(JSON.stringify({ ...findings, peakRss: process.resourceUsage().maxRSS * 1024 }));

/** Collects garbage and runs finalizers until `isDone`, or for long enough that it should be. */
export async function collectUntil(isDone) {
  for (let round = 0; round < 100 && !isDone(); round++) {
    await setTimeout(5);
    globalThis.gc();
  }
}
