// Checks of the arguments that never reach the engine: options, callbacks and signals.
import { OpError } from './errors.js';

/** The built-in type's name. Unlike `instanceof`, this works across realms. */
export const tagOf = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1);

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

export const isMap = (value: unknown): value is Map<unknown, unknown> => tagOf(value) === 'Map';

/** A few words on a value, for an error message. */
export function describe(value: unknown): string {
  if (typeof value === 'string') return `'${value.length > 40 ? `${value.slice(0, 40)}…` : value}'`;
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return 'an array';
  return tagOf(value) === 'Object' ? 'an object' : `an instance of ${tagOf(value)}`;
}

export function invalid(operation: string, what: string, expected: string, got: unknown): OpError {
  return new OpError(
    'InvalidArgument',
    `${operation}: ${what} must be ${expected}, got ${describe(got)}`,
  );
}

const NO_OPTIONS = Object.freeze({});

/** Refuses unknown keys, since a misspelt option would otherwise give a wrong result silently. */
export function checkOptions<T extends object>(
  operation: string,
  options: T | undefined,
  known: readonly (keyof T & string)[],
): Partial<T> {
  if (options === undefined) return NO_OPTIONS;
  if (!isPlainObject(options))
    throw invalid(operation, 'the options', `a plain object of { ${known.join(', ')} }`, options);
  for (const key of Object.keys(options)) {
    if ((known as readonly string[]).includes(key)) continue;
    throw new OpError(
      'InvalidArgument',
      `${operation}: unknown option ${describe(key)}; the options are ${known.join(', ')}`,
    );
  }
  return options;
}

export function checkFunction(operation: string, what: string, value: unknown): void {
  if (typeof value !== 'function') throw invalid(operation, what, 'a function', value);
}

/** Options of anything that takes a while. */
export interface ProgressOptions {
  /** Aborting it stops the work, which then rejects with `Aborted`. */
  signal?: AbortSignal;
  /** Called with the share of the work that is done, which rises to 1. */
  onProgress?: (fraction: number) => void;
}

export function checkProgressOptions(
  operation: string,
  { signal, onProgress }: ProgressOptions,
): void {
  if (onProgress !== undefined) checkFunction(operation, 'onProgress', onProgress);
  if (signal !== undefined && tagOf(signal) !== 'AbortSignal') {
    throw invalid(operation, 'signal', 'an AbortSignal', signal);
  }
  throwIfAborted(operation, signal);
}

export function throwIfAborted(operation: string, signal: AbortSignal | undefined): void {
  if (signal?.aborted)
    throw new OpError('Aborted', `${operation}: aborted`, { cause: signal.reason });
}
