import { median } from './spread.mjs';

// Long enough that the clock's resolution (5 µs in Chromium) and its own cost do not matter.
const SHORTEST_SAMPLE_MS = 1;
export const FEWEST_SAMPLES = 3;

/** A call this slow gets no more warm-up and one sample a round, to keep the whole run short. */
export const SLOW_CALL_MS = 400;

async function timePerCall(run, calls) {
  const start = performance.now();
  for (let call = 0; call < calls; call++) {
    const pending = run();
    // Awaiting a synchronous library would add a microtask to each of its calls.
    if (pending) await pending;
  }
  return (performance.now() - start) / calls;
}

/** The median time of `run` in milliseconds, from about `budgetMs` of calls. */
export async function medianTime(run, budgetMs) {
  const deadline = performance.now() + budgetMs;
  const samples = [];
  let calls = 1;
  while (samples.length < FEWEST_SAMPLES || performance.now() < deadline) {
    const ms = await timePerCall(run, calls);
    if (ms * calls < SHORTEST_SAMPLE_MS) calls *= 2;
    else samples.push(ms);
    if (samples.length > 0 && Math.min(...samples) > SLOW_CALL_MS) break;
  }
  return median(samples);
}

/** Calls `run` for `budgetMs`, and at least once, so that V8 replaces its unoptimised code. */
export async function warmUp(run, budgetMs) {
  const deadline = performance.now() + budgetMs;
  do await run();
  while (performance.now() < deadline);
}
