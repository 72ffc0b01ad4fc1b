// Reads the tensors that a model stores, in its own file or beside it.
import { storageOf, type DType } from '../../base/dtype.js';
import { countOf, readElements, storedBytes, type StoredArray } from '../../io/elements.js';
import { malformed, quote, readRange, within, type Input, type Job } from '../../io/loading.js';
import { fromBytes } from '../../ops/creation.js';
import { regrouped, stacked, term } from '../../ops/composite.js';
import { scope } from '../../values/scope.js';
import { dtypeOf, isNibbles } from '../element-types.js';
import { computed, isSmall, Known, type Datum } from '../values/data.js';
import type { Span, TensorMessage } from './messages.js';

const EXTERNAL = 1;

/** The name of the file that holds a tensor, if that is not the model's. */
export const fileOf = ({ location, external = [] }: TensorMessage): string | undefined =>
  location === EXTERNAL ? (external.find(({ key }) => key === 'location')?.value ?? '') : undefined;

function shapeOf(job: Job, { dims = [] }: TensorMessage): number[] {
  const shape = dims.map(Number);
  if (shape.every((size) => size >= 0) && countOf(shape) < 2 ** 31) return shape;
  throw malformed(
    job,
    `the shape [${shape.slice(0, 20).join(', ')}] has a negative size, or 2^31 or more elements`,
  );
}

function externalSpan(job: Job, { external = [] }: TensorMessage, wanted: number): Span {
  const [start = 0, length = wanted] = ['offset', 'length'].map((name) => {
    const text = external.find(({ key }) => key === name)?.value;
    if (text === undefined || /^\d{1,15}$/.test(text))
      return text === undefined ? text : Number(text);
    throw malformed(job, `the ${name} of its external data is ${quote(text)}`);
  });
  return { start, length };
}

/** The bytes of the elements that a message lists as numbers. */
function listedSpan({ floats, doubles, integers = [] }: TensorMessage, dtype: DType): Span {
  const Storage = storageOf(dtype) as Float64ArrayConstructor;
  const listed = { f32: floats, f64: doubles, i64: integers, u64: integers }[dtype as string];
  const isFloat = dtype === 'f32' || dtype === 'f64';
  const { buffer } = Storage.from((listed ?? (isFloat ? [] : integers.map(Number))) as number[]);
  return { start: 0, length: buffer.byteLength, bytes: new Uint8Array(buffer) };
}

function knownFrom(bytes: Uint8Array, { dtype, shape }: { dtype: DType; shape: number[] }): Known {
  const elements = new (storageOf(dtype))(bytes.buffer as ArrayBuffer) as Iterable<number | bigint>;
  return Known.of(dtype, shape, [...elements]);
}

/** Two to a byte, the low half first. */
function unpackNibbles(packed: Datum, dtype: DType, shape: number[]): Datum {
  return scope(() => {
    const bytes = term(packed).bitcast(dtype);
    const both = regrouped(stacked([bytes.shiftLeft(4), bytes], 1).shiftRight(4), 0, 2, -1);
    return computed(both.slice([0, countOf(shape)]).reshape(shape));
  });
}

/** `file` is the one that holds the elements. */
export async function readTensor(file: Input, message: TensorMessage): Promise<Datum> {
  const input = { ...within(file, message.name ?? ''), keepDType: true };
  const [dtype, shape] = [dtypeOf(message.type) as DType, shapeOf(input, message)];
  const isPacked = isNibbles(message.type);
  const stored = (
    isPacked ? { dtype: 'u8', shape: [Math.ceil(countOf(shape) / 2)] } : { dtype, shape }
  ) satisfies StoredArray;
  const wanted = storedBytes(stored);
  const span =
    fileOf(message) === undefined
      ? (message.raw ?? listedSpan(message, stored.dtype))
      : externalSpan(input, message, wanted);
  if (span.length !== wanted)
    throw malformed(
      input,
      `${dtype}[${shape.join(', ')}] takes ${wanted} bytes, but there are ${span.length}`,
    );
  if (!isPacked && isSmall(dtype, countOf(shape)))
    return knownFrom(
      span.bytes ?? (await readRange(input, 'the data', span.start, wanted)),
      stored,
    );
  // External ranges may overlap, so only the model's own can be given back as they are read.
  const reader = { size: input.reader.size, read: input.reader.read.bind(input.reader) };
  const source = fileOf(message) === undefined ? input : { ...input, reader };
  const tensor = term(
    span.bytes
      ? fromBytes(span.bytes, stored.dtype, stored.shape)
      : await readElements(source, span.start, stored),
  );
  if (!isPacked) return tensor;
  const unpacked = unpackNibbles(tensor, dtype, shape);
  tensor.dispose();
  return unpacked;
}
