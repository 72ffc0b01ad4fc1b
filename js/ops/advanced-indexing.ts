// NumPy's `x[...]` and `x[...] = values`, composed of slices, gathers, scatters and `where`.
import { checkOptions, invalid } from '../base/arguments.js';
import type { DType, TypedArray } from '../base/dtype.js';
import { OpError } from '../base/errors.js';
import { materializeAll, Runnable, Tensor, Value } from '../values/classes.js';
import type { Size } from '../values/dim.js';
import type { Nested } from '../values/result-types.js';
import { upload } from '../values/upload.js';
import { ValueBase, type LazyWith, type Operand, type Scalar } from '../values/value-base.js';
import { isList } from './array-operands.js';
import { arange, full, stack } from './creation.js';
import type { ScatterOptions } from './indexing.js';
import type { Range } from './layout.js';
import { composite } from './composite.js';
import { runSelection } from './selection.js';

/**
 * What `at` and `withAt` take for an axis: a range, integers or a mask. A flat array of numbers is
 * always a range, so a list of integers is a tensor, a typed array or a nested array.
 */
export type Index =
  | Range
  | ValueBase<DType, boolean>
  | TypedArray
  | readonly boolean[]
  | readonly (readonly Nested<Scalar>[])[];

type IsMask<I> = I extends { readonly dtype: infer E }
  ? E extends 'bool'
    ? true
    : false
  : I extends readonly Nested<boolean>[]
    ? true
    : false;
type AnyIsMask<T> = T extends readonly [infer First, ...infer Rest]
  ? IsMask<First> extends infer Is
    ? Is extends true
      ? true
      : AnyIsMask<Rest>
    : never
  : T extends readonly []
    ? false
    : IsMask<T[number & keyof T]>;
type Selected<D extends DType, S extends boolean, T, Masked = AnyIsMask<T>> = Masked extends true
  ? Tensor<D>
  : LazyWith<D, S, T>;

const COMBINERS = { add: 'add', mul: 'mul', min: 'minimum', max: 'maximum' } as const;

const isValue = (item: unknown): item is Value => item instanceof Value;
const isMask = (item: unknown): boolean => isValue(item) && item.dtype === 'bool';
const isInteger = (item: unknown): boolean =>
  typeof item === 'string' ? !item.includes(':') : item !== null && !Array.isArray(item);
const units = (count: number): number[] => Array<number>(count).fill(1);

function asIndex(operation: string, index: unknown): unknown {
  const isRange = Array.isArray(index) && !isList(index[0]) && typeof index[0] !== 'boolean';
  if (isList(index) && !isRange) return upload(Tensor, operation, index, { numbersAs: 'i64' });
  const text = typeof index === 'string' ? index.trim() : index;
  return text === ':' ? null : text;
}

/** Indices, sorted out by axis. */
interface Subscript {
  /** What is indexed, with a new axis for each mask of rank 0. */
  source: Value;
  /** For each of its axes. The axes that a tensor indexes are whole. */
  ranges: Range[];
  /** What the ranges select. */
  region: Value;
  /** Each with its first axis in `source`, and in `region`. */
  tensors: [index: Value, axis: number, regionAxis: number][];
  /** The axis of the result at which the tensors' shape goes. */
  place: number;
}

function parse(operation: string, x: Value, indices: unknown[]): Subscript {
  const widthOf = (index: unknown): number =>
    isMask(index) ? (index as Value).rank : index === '...' ? 0 : 1;
  let spare = indices.reduce((left: number, index) => left - widthOf(index), x.rank);
  if (spare < 0) {
    throw new OpError(
      'AxesOutOfBounds',
      `${operation}: the indices take ${x.rank - spare} axes, but the shape is [${x.shape.join(', ')}]`,
    );
  }
  if (indices.indexOf('...') !== indices.lastIndexOf('...'))
    throw new OpError('InvalidArgument', `${operation}: only one range may be '...'`);
  const ranges: Range[] = [];
  const tensors: Subscript['tensors'] = [];
  let [source, dropped, place, runs, wasAdvanced] = [x, 0, 0, 0, false];
  for (let index of [...indices, '...']) {
    const axis = ranges.length;
    // Beside a tensor, NumPy counts an integer as one too.
    const isAdvanced = index !== '...' && isInteger(index);
    if (isAdvanced && !wasAdvanced) place = runs++ === 0 ? axis : 0;
    wasAdvanced = isAdvanced;
    if (index === '...') {
      for (; spare > 0; spare--) ranges.push(null);
    } else if (isValue(index)) {
      if (widthOf(index) === 0) [source, index] = [source.unsqueeze(axis), index.unsqueeze(0)];
      const tensor = index as Value;
      if (isMask(tensor) && tensor.shape.some((size, at) => size !== source.shape[axis + at])) {
        throw new OpError(
          'CannotBroadcast',
          `${operation}: a mask of shape [${tensor.shape.join(', ')}] must match shape [${source.shape.join(', ')}] from axis ${axis} on`,
        );
      }
      tensors.push([tensor, axis, axis - dropped]);
      for (let left = widthOf(tensor); left > 0; left--) ranges.push(null);
    } else {
      ranges.push(index as Range);
      if (isAdvanced) dropped++;
    }
  }
  const region = ranges.every((range) => range === null) ? source : source.slice(...ranges);
  return { source, ranges, region, tensors, place };
}

/** Runs each mask, and replaces it by the positions that it selects. */
function runMasks(operation: string, subscript: Subscript): void {
  subscript.tensors = subscript.tensors.flatMap((entry): Subscript['tensors'] => {
    const [index, axis, regionAxis] = entry;
    if (!isMask(index)) return [entry];
    const found = runSelection(operation, [index], (mask) => mask.nonzero());
    return index.shape.map((_, at) => [found.slice(null, at), axis + at, regionAxis + at]);
  });
}

const gather = ({ region, tensors, place }: Subscript): Value =>
  region.derive('takeAt', [
    region,
    tensors.map(([index]) => index),
    tensors.map((entry) => entry[2]),
    place,
  ]);

function at(x: Value, given: readonly unknown[]): Value {
  const indices = given.map((index) => asIndex('at', index));
  const values = indices.filter(isValue);
  if (values.length === 0) return x.slice(...(indices as Range[]));
  const subscript = parse('at', x, indices);
  if (!values.some(isMask)) return gather(subscript);
  const masks = subscript.tensors.map(([index]) => index);
  return runSelection('at', [subscript.region, ...masks], (region, ...tensors) => {
    if (indices.length === 1) return region.filter(tensors[0] as Runnable<'bool'>);
    // Together, since a mask is usually computed from what it selects from.
    const [data, ...computed] = materializeAll([region, ...tensors]);
    subscript.region = data;
    computed.forEach((index, entry) => (subscript.tensors[entry][0] = index));
    runMasks('at', subscript);
    return gather(subscript) as Runnable;
  });
}

function scatter(subscript: Subscript, values: Value, options: ScatterOptions): Value {
  const { source, ranges, tensors, place } = subscript;
  const { shape } = gather(subscript);
  const batchRank = shape.length - subscript.region.rank + tensors.length;
  // A range of unit step is a window. Any other, like a tensor, gives each update an index.
  const grid: Size[] = [...shape];
  const [updateWindowDims, insertedWindowDims, scatterDimsToOperandDims]: number[][] = [[], [], []];
  const starts: Value[] = [];
  let next = 0;
  ranges.forEach((range, axis) => {
    const size = source.shape[axis];
    const index = tensors.find((entry) => entry[1] === axis)?.[0];
    const isSpan = !index && !isInteger(range);
    // One past the last axis of the selection that it moves along.
    const end = isSpan ? ++next + (next > place ? batchRank : 0) : place + batchRank;
    let start: Value | undefined = index?.derive('resolveIndices', [index, size]);
    if (!index && range !== null) start = arange(size, { dtype: 'i32' }).slice(range);
    // With symbols, only the slice itself checks that it fits.
    if (!start || (isSpan && start.strides[0] === 1 && start instanceof Runnable)) {
      updateWindowDims.push(end - 1);
      grid[end - 1] = 1;
      if (!start?.offset) return;
      start = full([], start.offset, { dtype: 'i32' });
    } else {
      insertedWindowDims.push(axis);
    }
    scatterDimsToOperandDims.push(axis);
    starts.push(start.reshape([...start.shape, ...units(shape.length - end)]));
  });
  const columns = starts.map((start) => start.broadcast(grid).squeeze(updateWindowDims));
  return source.scatter(
    columns.length > 1 ? stack(columns) : columns[0].unsqueeze(0),
    values.broadcast(shape),
    { updateWindowDims, insertedWindowDims, scatterDimsToOperandDims, indexVectorDim: 0 },
    options,
  );
}

function withAt(x: Value, indices: unknown, given: unknown, options?: ScatterOptions): Value {
  const operation = 'withAt';
  const { combine = 'set' } = checkOptions(operation, options, ['combine']);
  if (combine !== 'set' && !Object.hasOwn(COMBINERS, combine))
    throw invalid(operation, 'combine', "'set', 'add', 'mul', 'min' or 'max'", combine);
  if (!Array.isArray(indices)) throw invalid(operation, 'the indices', 'in an array', indices);
  const parsed = indices.map((index) => asIndex(operation, index));
  // The usual assignment of a loop needs none of the work below.
  if (
    combine === 'set' &&
    !parsed.some(isValue) &&
    !isList(given) &&
    !(isValue(given) && given.shape[0] === 1)
  )
    return x.withSlice(parsed as Range[], given as Operand);
  const subscript = parse(operation, x, parsed);
  const { source, ranges, region, tensors, place } = subscript;
  const { dtype } = x;
  let values = isList(given) ? upload(Tensor, operation, given, { dtype }) : (given as Value);
  // Where it can, a scalar stays one, and so takes no step of its own.
  const scalar = isValue(values) ? undefined : (given as Scalar);
  if (!isValue(values)) values = full([], values, { dtype });
  if (values.dtype !== dtype) values = values.cast(dtype);
  // As in NumPy, the values may have more axes than they fill, if those have size 1.
  while (values.shape[0] === 1) values = values.squeeze(0);

  const combined = (update: Value): Operand =>
    combine === 'set' ? (scalar ?? update) : region[COMBINERS[combine]](scalar ?? update);
  if (tensors.length === 0) return x.withSlice(ranges, combined(values));

  const [mask, , first] = tensors[0];
  let result: Value | undefined;
  if (tensors.length === 1 && isMask(mask)) {
    const [before, after] = [region.shape.slice(0, first), region.shape.slice(first + mask.rank)];
    const shape = [...before, ...after];
    shape.splice(place, 0, 1);
    // If all that the mask selects get the same values, its count does not matter.
    if ((values.shape[values.rank - shape.length + place] ?? 1) === 1) {
      const update = values.broadcast(shape).reshape([...before, ...units(mask.rank), ...after]);
      result = mask
        .reshape([...mask.shape, ...units(after.length)])
        .where(combined(update), region);
      if (result.dtype !== dtype) result = result.cast(dtype);
      if (region !== source) result = source.withSlice(ranges, result);
    }
  }
  if (!result) {
    runMasks(operation, subscript);
    result = scatter(subscript, values, { combine });
  }
  return source === x ? result : result.reshape(x.shape);
}

export abstract class AdvancedIndexingMethods<D extends DType, S extends boolean> extends ValueBase<
  D,
  S
> {
  /** NumPy's `x[...]`: selects by ranges, integer tensors and masks. With a mask, it runs at once. */
  at<const T extends readonly Index[]>(...indices: T): Selected<D, S, T> {
    return composite('at', () => at(this as unknown as Value, indices));
  }

  /**
   * NumPy's `x[...] = values`, as a new value. Where an index repeats, the last of its values wins,
   * unless they `combine`.
   */
  withAt<const T extends readonly Index[], V extends Operand | TypedArray | Nested<Scalar>>(
    indices: T,
    values: V,
    options?: ScatterOptions,
  ): LazyWith<D, S, T | V> {
    return composite('withAt', () => withAt(this as unknown as Value, indices, values, options));
  }
}
