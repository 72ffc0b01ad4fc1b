// Starts the engine as the test run asks, and measures what a piece of work costs it.
import { init, stats, zeros } from 'lazuli';

/** Undefined leaves the choice to `init`. */
export const threads = process.env.LAZULI_THREADS ? Number(process.env.LAZULI_THREADS) : undefined;

export const startEngine = (options) => init({ threads, ...options });

/** How far each counter moves during `work`. */
export function costOf(work) {
  const before = stats();
  work();
  return Object.fromEntries(
    Object.entries(stats()).map(([name, count]) => [name, count - before[name]]),
  );
}

export const opsOf = (value) => value.explain().steps.map((step) => step.ops);

/** Makes so much garbage that the engine gives up every idle value. */
export function churn(count = 3000) {
  for (let i = 0; i < count; i++) zeros([]);
}
