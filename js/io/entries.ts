// The named entries of a file: choosing among them, and the Map that holds them.
import { checkOptions, invalid, type ProgressOptions } from '../base/arguments.js';
import { OpError } from '../base/errors.js';
import type { Tensor } from '../values/classes.js';
import { quote } from './loading.js';

const LISTED_NAMES = 8;
const MAX_RANK = 16;

/** An array of strings, nested by its axes. One of rank 0 is a string. */
export type TextArray = string | TextArray[];

/** A file's tensors, by name. `get` of a name in `texts` or `skipped` is `UnsupportedDType`. */
export interface LoadedTensors extends Map<string, Tensor> {
  /** The file's arrays of strings, by name. */
  readonly texts: Map<string, TextArray>;
  /** Why each other entry was not loaded, by name. */
  readonly skipped: Map<string, string>;
}

/** Options of `loadNpz` and `loadSafetensors`. */
export interface LoadOptions extends ProgressOptions {
  /** The entries to read, in the order to give them. The default is all. */
  names?: readonly string[];
}

export class Loaded extends Map<string, Tensor> implements LoadedTensors {
  readonly texts = new Map<string, TextArray>();
  readonly skipped = new Map<string, string>();

  override get(name: string): Tensor | undefined {
    if (this.has(name)) return super.get(name);
    const reason = this.texts.has(name)
      ? 'it holds strings, which are in the texts property'
      : this.skipped.get(name);
    if (reason === undefined) return undefined;
    throw new OpError('UnsupportedDType', `get: ${quote(name)} is not a tensor: ${reason}`);
  }
}

export const unknownDType = (name: string): string =>
  `its dtype is ${quote(name)}, which Lazuli lacks`;

export const whyTooDeep = ({ length }: readonly number[]): string | undefined =>
  length > MAX_RANK ? `it has ${length} axes, and the greatest rank is ${MAX_RANK}` : undefined;

export function listNames(names: string[]): string {
  const rest = names.length > LISTED_NAMES ? ` and ${names.length - LISTED_NAMES} more` : '';
  return names.slice(0, LISTED_NAMES).map(quote).join(', ') + rest;
}

/** Gives a copy, since the load outlasts the call. */
function checkNames(operation: string, names: unknown): string[] | undefined {
  if (names === undefined) return undefined;
  if (!Array.isArray(names)) throw invalid(operation, 'names', 'an array of strings', names);
  return Array.from(names, (name: unknown) => {
    if (typeof name === 'string') return name;
    throw invalid(operation, 'each of names', 'a string', name);
  });
}

export function checkLoadOptions<T extends LoadOptions>(
  operation: string,
  options?: T,
  more: (keyof T & string)[] = [],
): Omit<Partial<T>, 'names'> & { names?: string[] } {
  const { names, ...rest } = checkOptions(operation, options, [
    'names',
    'signal',
    'onProgress',
    ...more,
  ]);
  return { ...rest, names: checkNames(operation, names) };
}

/** The entries that `names` asks for, which must all be there. */
export function select<T>(
  label: string,
  entries: Map<string, T>,
  names: string[] | undefined,
): Map<string, T> {
  if (!names) return entries;
  const missing = names.filter((name) => !entries.has(name));
  if (missing.length === 0) return new Map(names.map((name) => [name, entries.get(name) as T]));
  throw new OpError(
    'InvalidArgument',
    `${label}: the file has no entry named ${listNames(missing)}; it has ${listNames([...entries.keys()]) || 'none'}`,
  );
}
