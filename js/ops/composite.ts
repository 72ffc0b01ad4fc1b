// Operations that are written in terms of other public ones.
import { OpError } from '../base/errors.js';
import { scope } from '../values/scope.js';

/** Keeps only the result of `compose`, and reports an error in any part as that of `operation`. */
export function composite(operation: string, compose: () => unknown): never {
  try {
    return scope(compose) as never;
  } catch (error) {
    if (!(error instanceof OpError)) throw error;
    throw new OpError(error.code, error.message.replace(/^\w+/, operation));
  }
}
