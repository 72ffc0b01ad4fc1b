// Reports a load's progress, and gives the event loop and the signal their turns.
import { throwIfAborted, type ProgressOptions } from '../base/arguments.js';
import { giveWay, timeLeft } from '../engine/event-loop.js';

/** Called between pieces of work, with the share of that work that is done. */
export type Report = (fraction: number) => Promise<void>;

/** The report for work that takes the whole from `from` to `to`. */
export const part =
  (report: Report, from: number, to: number): Report =>
  (fraction) =>
    report(from + (to - from) * fraction);

/** It passes on only fractions that rise, and leaves 1 for when the load has succeeded. */
export function createReport(operation: string, { signal, onProgress }: ProgressOptions): Report {
  let reported = 0;
  return async (fraction) => {
    if (fraction > reported && fraction < 1) {
      reported = fraction;
      onProgress?.(fraction);
    }
    if (timeLeft() <= 0) await giveWay();
    throwIfAborted(operation, signal);
  };
}
