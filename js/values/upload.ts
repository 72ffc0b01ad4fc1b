// Copies JavaScript data into a new tensor.
import { describe, invalid } from '../base/arguments.js';
import { Dim } from './dim.js';
import {
  bytesOf,
  checkedInfo,
  dtypeInfo,
  dtypeOfArray,
  isComplex,
  isComplexScalar,
  isHalf,
  storageOf,
  type DType,
} from '../base/dtype.js';
import { build, type Wrapper } from '../engine/calls.js';
import { NodeReference } from '../engine/references.js';
import { accessBytes, allocate, tensorFrom } from '../engine/tensors.js';
import { allocating, OpError } from '../base/errors.js';
import { scope } from './scope.js';

const MAX_RANK = 16;
const MAX_ELEMENTS = 2 ** 31 - 1;

export interface UploadOptions {
  shape?: unknown;
  dtype?: DType;
  /** What plain numbers become if no dtype is given. */
  numbersAs?: DType;
}

const isRow = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || dtypeOfArray(value) !== undefined;

function shapeOf(operation: string, values: unknown): number[] {
  const shape = [];
  for (let row = values; isRow(row); row = row[0]) {
    if (shape.push(row.length) <= MAX_RANK) continue;
    throw new OpError(
      'LimitExceeded',
      `${operation}: the arrays nest deeper than the greatest rank, ${MAX_RANK}`,
    );
  }
  if (shape.reduce((count, size) => count * Math.max(size, 1), 1) <= MAX_ELEMENTS) return shape;
  throw new OpError(
    'LimitExceeded',
    `${operation}: shape [${shape.join(', ')}] has 2^31 or more elements`,
  );
}

/** Nested arrays, checked to be rectangular as they are visited. */
export class NestedValues {
  readonly shape: number[];
  private readonly path: number[] = [];

  constructor(
    private readonly operation: string,
    private readonly values: unknown,
  ) {
    this.shape = shapeOf(operation, values);
  }

  /** An error that names the position being visited. */
  errorHere(problem: string): OpError {
    const position = this.path.map((index) => `[${index}]`).join('');
    return new OpError(
      'InvalidArgument',
      `${this.operation}: ${position ? `the entry at ${position}` : 'the value'} ${problem}`,
    );
  }

  forEach(visit: (element: unknown, row: unknown) => void): void {
    const { shape, path } = this;
    const walk = (row: unknown, axis: number): void => {
      if (!isRow(row) || row.length !== shape[axis]) {
        throw this.errorHere(
          `must be an array of ${shape[axis]} like those before it, got ${isRow(row) ? `one of ${row.length}` : describe(row)}`,
        );
      }
      for (let i = 0; i < row.length; i++) {
        path[axis] = i;
        if (axis + 1 < shape.length) walk(row[i], axis + 1);
        else visit(row[i], row);
      }
      path.length = axis;
    };
    if (shape.length === 0) visit(this.values, undefined);
    else walk(this.values, 0);
  }

  /** The dtype that the elements suggest, and whether any is a symbolic size. */
  inferDType(numbersAs: DType): { dtype: DType; hasSizes: boolean } {
    const kinds = new Set<DType>();
    let hasSizes = false;
    let hasComplex = false;
    let lastRow: unknown;
    let lastType = '';
    this.forEach((element, row) => {
      const type = typeof element;
      if (type === lastType && row === lastRow) return;
      if (element instanceof Dim) return void (hasSizes = true);
      if (isComplexScalar(element)) return void (hasComplex = true);
      if (type !== 'number' && type !== 'bigint' && type !== 'boolean') {
        throw this.errorHere(
          `must be a number, a bigint, a boolean or { re, im }, got ${describe(element)}`,
        );
      }
      kinds.add(
        dtypeOfArray(row) ?? (type === 'number' ? numbersAs : type === 'bigint' ? 'i64' : 'bool'),
      );
      lastRow = row;
      lastType = type;
    });
    if (hasComplex) return { dtype: 'c128', hasSizes };
    if (kinds.size > 1) kinds.delete('bool');
    return { dtype: kinds.size === 1 ? [...kinds][0] : numbersAs, hasSizes };
  }

  /** The elements' bytes in `dtype`, which is not a 16-bit float. An integer dtype must hold each exactly. */
  encode(dtype: DType): Uint8Array {
    const { kind, bytes, min, max } = dtypeInfo(dtype);
    const count = this.shape.reduce((product, size) => product * size, 1);
    const buffer = allocating(this.operation, count * bytes, () => new ArrayBuffer(count * bytes));
    const target = new (storageOf(dtype))(buffer) as unknown as (number | bigint)[];
    let next = 0;
    this.forEach((element) => {
      if (kind === 'complex') {
        const { re, im } = isComplexScalar(element) ? element : { re: Number(element), im: 0 };
        target[next++] = re;
        return void (target[next++] = im);
      }
      const value = typeof element === 'boolean' ? Number(element) : (element as number | bigint);
      if (kind === 'float') return void (target[next++] = Number(value));
      if (kind === 'bool') return void (target[next++] = Number(value) === 0 ? 0 : 1);
      if (
        !(value >= min && value <= max) ||
        (typeof value === 'number' && !Number.isInteger(value))
      ) {
        throw this.errorHere(
          `is ${describe(value)}, which ${dtype} cannot hold; use another dtype, and cast() to round or wrap`,
        );
      }
      target[next++] = bytes < 8 ? Number(value) : BigInt(value);
      if (bytes === 16) target[next++] = BigInt(value) >> 64n;
    });
    return new Uint8Array(buffer);
  }
}

/** Fills in a -1, and checks that the shape has `count` elements. */
export function fitShape(operation: string, shape: unknown, count: number): number[] {
  if (typeof shape === 'number') return fitShape(operation, [shape], count);
  const isSize = (size: unknown): boolean => Number.isInteger(size) && (size as number) >= -1;
  if (!Array.isArray(shape) || !Array.from(shape).every(isSize))
    throw invalid(operation, 'the shape', 'an array of sizes', shape);
  const sizes = shape as number[];
  const known = sizes.reduce((product, size) => product * Math.abs(size), 1);
  const unknowns = sizes.filter((size) => size === -1).length;
  if (unknowns === 0 ? known === count : unknowns === 1 && count % known === 0) {
    return sizes.map((size) => (size === -1 ? count / known : size));
  }
  throw new OpError(
    'InvalidViewShape',
    `${operation}: cannot fit ${count} elements to shape [${sizes.join(', ')}]`,
  );
}

export function uploadBytes<T extends NodeReference>(
  wrapper: Wrapper<T>,
  operation: string,
  bytes: Uint8Array,
  dtype: DType,
  shape: number[],
): T {
  const tensor = allocate(wrapper, operation, shape, dtype);
  accessBytes(operation, tensor, bytes.length, (target) => {
    target.set(bytes);
    if (dtype === 'bool') normalizeBools(target);
  });
  return tensor;
}

/** Kernels rely on a bool being 0 or 1. */
export function normalizeBools(bytes: Uint8Array): void {
  for (let i = 0; i < bytes.length; i++) if (bytes[i] > 1) bytes[i] = 1;
}

function uploadAs<T extends NodeReference>(
  wrapper: Wrapper<T>,
  operation: string,
  bytes: Uint8Array,
  from: DType,
  to: DType,
  shape: number[],
): T {
  if (from === to) return uploadBytes(wrapper, operation, bytes, to, shape);
  return scope(() => {
    const source = uploadBytes(NodeReference, operation, bytes, from, shape);
    const converted = build([NodeReference, NodeReference], 'cast', [source, to], operation);
    return tensorFrom(wrapper, operation, [[converted]], ({ Promises }) => Promises.materialize());
  });
}

/** `whenSymbolic` builds the result if a symbolic size is among the values. */
export function upload<T extends NodeReference>(
  wrapper: Wrapper<T>,
  operation: string,
  values: unknown,
  { shape, dtype, numbersAs = 'f64' }: UploadOptions,
  whenSymbolic?: (nested: NestedValues) => T,
): T {
  if (dtype !== undefined) checkedInfo(operation, dtype);
  const shapeFor = (own: number[]): number[] =>
    shape === undefined
      ? own
      : fitShape(
          operation,
          shape,
          own.reduce((count, size) => count * size, 1),
        );
  const arrayDType = dtypeOfArray(values);
  if (arrayDType) {
    const own = [(values as ArrayLike<unknown>).length];
    return uploadAs(
      wrapper,
      operation,
      bytesOf(values) as Uint8Array,
      arrayDType,
      dtype ?? arrayDType,
      shapeFor(own),
    );
  }
  const nested = new NestedValues(operation, values);
  const inferred = nested.inferDType(numbersAs);
  if (inferred.hasSizes) {
    if (whenSymbolic) return whenSymbolic(nested);
    throw new OpError(
      'InvalidArgument',
      `${operation}: an array with a symbolic size must go through tensor() first`,
    );
  }
  const wanted = dtype ?? inferred.dtype;
  // The engine rounds to 16 bits, which not every runtime can, and refuses to drop imaginary parts.
  const real = isHalf(wanted) ? 'f64' : wanted;
  const encoded = isComplex(inferred.dtype) && !isComplex(wanted) ? 'c128' : real;
  return uploadAs(
    wrapper,
    operation,
    nested.encode(encoded),
    encoded,
    wanted,
    shapeFor(nested.shape),
  );
}
