// What every saver does around its format: checking values, computing them and copying them out.
import { describe, invalid, isMap, isPlainObject } from '../base/arguments.js';
import { dtypeInfo, type DType } from '../base/dtype.js';
import { runInSlices } from '../engine/async-run.js';
import { handleOf } from '../engine/references.js';
import { accessBytes } from '../engine/tensors.js';
import { allocating, OpError } from '../base/errors.js';
import { Runnable, SkeletonPromise, Tensor } from '../values/classes.js';
import { listNames, Loaded } from './entries.js';

/** Tensors, or promises of them, by name. */
export type Named = ReadonlyMap<string, Runnable> | Readonly<Record<string, Runnable>>;

export const byteLength = ({ size, dtype }: Runnable): number => size * dtypeInfo(dtype).bytes;

// The dtypes that a format lacks, and what to do about each.
type Remedies = Partial<Record<DType, string>>;
const NOT_IN_NPY: Remedies = { u128: 'bitcast it to u64', bf16: 'cast it to f32' };
const NOT_IN_SAFETENSORS: Remedies = { u128: 'bitcast it to u64', c128: 'bitcast it to f64' };

export function checkValue(operation: string, what: string, value: unknown): Runnable {
  if (value instanceof SkeletonPromise)
    throw new OpError(
      'InvalidArgument',
      `${operation}: ${what} has a slot beneath it, and so no data`,
    );
  if (!(value instanceof Runnable))
    throw invalid(operation, what, 'a Tensor or a TensorPromise', value);
  handleOf(operation, value);
  const { dtype } = value as Runnable;
  const remedy = (operation === 'saveSafetensors' ? NOT_IN_SAFETENSORS : NOT_IN_NPY)[dtype];
  if (remedy)
    throw new OpError(
      'UnsupportedDType',
      `${operation}: ${what} is ${dtype}, which the format lacks; ${remedy} first`,
    );
  return value as Runnable;
}

/** The entries of a Map or a plain object, whose names UTF-8 can hold. */
export function entriesOf(operation: string, what: string, named: unknown): [string, unknown][] {
  if (!isMap(named) && !isPlainObject(named))
    throw invalid(operation, what, 'a Map or a plain object', named);
  return (isMap(named) ? [...named] : Object.entries(named)).map(([name, value]) => [
    checkText(operation, 'each name', name),
    value,
  ]);
}

export function checkText(operation: string, what: string, text: unknown): string {
  if (typeof text === 'string' && !/\p{Surrogate}/u.test(text)) return text;
  throw invalid(operation, what, 'a string of whole Unicode characters', text);
}

export function checkNamed(operation: string, named: Named): [names: string[], values: Runnable[]] {
  const entries = entriesOf(operation, 'the tensors', named);
  return [
    entries.map(([name]) => name),
    entries.map(([name, value]) => checkValue(operation, describe(name), value)),
  ];
}

/** Saving a loaded file over itself must not drop the entries that are not among its tensors. */
export function checkNoneLost(
  operation: string,
  named: Named,
  unsaved: ('texts' | 'skipped')[],
): void {
  if (!(named instanceof Loaded)) return;
  for (const property of unsaved) {
    const lost = [...named[property].keys()].filter((name) => !named.has(name));
    if (lost.length === 0) continue;
    throw new OpError(
      'InvalidArgument',
      `${operation}: the new file would lack ${listNames(lost)}, from the loaded Map's ${property}; to save the tensors alone, pass new Map(loaded)`,
    );
  }
}

/** Computes the values in one plan, and lends the results to `encode`. */
export async function withTensors<T>(
  operation: string,
  values: Runnable[],
  encode: (tensors: Tensor[]) => T,
): Promise<T> {
  const tensors = await runInSlices([Tensor, Tensor], {
    operation,
    items: [values],
    source: 'Promises',
  });
  try {
    return encode(tensors);
  } finally {
    for (const tensor of tensors) tensor.dispose();
  }
}

/** A header, followed by the row-major bytes of each tensor. */
export function joinFile(
  operation: string,
  header: Uint8Array,
  tensors: Tensor[],
): Uint8Array<ArrayBuffer> {
  const size = tensors.reduce((total, tensor) => total + byteLength(tensor), header.length);
  const file = allocating(operation, size, () => new Uint8Array(size));
  file.set(header);
  let at = header.length;
  for (const tensor of tensors) {
    accessBytes(operation, tensor, byteLength(tensor), (bytes) => file.set(bytes, at));
    at += byteLength(tensor);
  }
  return file;
}
