// What operations that are written with other operations share.
import type { DType } from '../base/dtype.js';
import { OpError } from '../base/errors.js';
import type { Value } from '../values/classes.js';
import { scope } from '../values/scope.js';

/** A value inside a composite, which may have a slot beneath it and symbolic sizes. */
export type Term = Value<DType, true>;

/** Builds `operation`, and disposes of its parts. Its type is the caller's to state. */
export function composite(operation: string, make: () => unknown): never {
  try {
    return scope(make) as never;
  } catch (error) {
    if (!(error instanceof OpError)) throw error;
    throw new OpError(error.code, error.message.replace(/^\w*(?=:)/, operation));
  }
}
