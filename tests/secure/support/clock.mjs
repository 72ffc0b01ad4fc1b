// Heartbeats and every limit on a peer count the ticks of `setInterval`. With that alone replaced,
// the default timeouts pass only when a test says so, however slow the machine is.
import { jest } from '@jest/globals';

const LEFT_ALONE = `Date hrtime nextTick queueMicrotask setImmediate clearImmediate setTimeout
  clearTimeout`.split(/\s+/);

export const TIMEOUT = 60_000;

export function useManualClock() {
  beforeEach(() => jest.useFakeTimers({ doNotFake: LEFT_ALONE }));
  afterEach(() => jest.useRealTimers());
}

/** A second at a time, with a turn of the event loop after each. */
export async function pass(milliseconds) {
  for (let passed = 0; passed < milliseconds; passed += 1000) {
    jest.advanceTimersByTime(1000);
    await new Promise(setImmediate);
  }
}

export async function until(condition) {
  while (!condition()) await new Promise((resolve) => setTimeout(resolve, 2));
}
