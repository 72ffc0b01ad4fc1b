import { OpError } from 'lazuli';

/** The `OpError` that `work` throws. Anything else, or nothing, fails the test. */
export function errorOf(work) {
  try {
    work();
  } catch (error) {
    if (error instanceof OpError) return error;
    throw error;
  }
  throw new Error(`${work} did not throw`);
}

export const codeOf = (work) => errorOf(work).code;
