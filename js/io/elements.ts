// Copies elements from a file into a new tensor, a piece at a time, so that no second copy is held.
import { dtypeInfo, type DType } from '../base/dtype.js';
import { accessBytes, allocate } from '../engine/tensors.js';
import { normalizeBools } from '../values/upload.js';
import { Tensor } from '../values/classes.js';
import { isFloat8, widenFloat8, type Float8 } from './float8.js';
import { checkPresent, type Input } from './loading.js';

/** A multiple of every element's width. */
export const PIECE_BYTES = 2 ** 20;

/** How a file holds an array. */
export interface StoredArray {
  dtype: DType | 'bf16' | Float8;
  shape: number[];
  bigEndian?: boolean;
}

const widthOf = (dtype: StoredArray['dtype']): number =>
  dtype === 'bf16' ? 2 : isFloat8(dtype) ? 1 : dtypeInfo(dtype).bytes;

export const countOf = (shape: readonly number[]): number =>
  shape.includes(0) ? 0 : shape.reduce((count, size) => count * size, 1);

export const storedBytes = ({ dtype, shape }: StoredArray): number =>
  countOf(shape) * widthOf(dtype);

function reverseEach(bytes: Uint8Array, width: number): void {
  for (let at = 0; at < bytes.length; at += width) {
    for (let low = at, high = at + width - 1; low < high; low++, high--) {
      const byte = bytes[low];
      bytes[low] = bytes[high];
      bytes[high] = byte;
    }
  }
}

/** A bf16 is the upper half of an f32. */
function widenBf16(piece: Uint8Array, target: Uint8Array): void {
  const words = new Uint32Array(target.buffer, target.byteOffset, piece.length / 2);
  for (let i = 0; i < words.length; i++) words[i] = (piece[2 * i] << 16) | (piece[2 * i + 1] << 24);
}

function decode({ dtype, bigEndian }: StoredArray, piece: Uint8Array, target: Uint8Array): void {
  if (dtype === 'bf16') return widenBf16(piece, target);
  if (isFloat8(dtype)) return widenFloat8(dtype, piece, target);
  target.set(piece);
  if (dtype === 'bool') normalizeBools(target);
  if (bigEndian) reverseEach(target, widthOf(dtype));
}

export async function readElements(
  input: Input,
  start: number,
  stored: StoredArray,
): Promise<Tensor> {
  const { label, reader, report, made } = input;
  const length = storedBytes(stored);
  checkPresent(input, `the data of ${stored.dtype}[${stored.shape.join(', ')}]`, start + length);
  const dtype = stored.dtype === 'bf16' || isFloat8(stored.dtype) ? 'f32' : stored.dtype;
  const growth = widthOf(dtype) / widthOf(stored.dtype);
  const tensor = allocate(Tensor, label, stored.shape, dtype);
  made.push(tensor);
  for (let at = 0; at < length; at += PIECE_BYTES) {
    const end = Math.min(at + PIECE_BYTES, length);
    const piece = await reader.read(start + at, start + end);
    accessBytes(label, tensor, end * growth, (target) =>
      decode(stored, piece, target.subarray(at * growth)),
    );
    reader.discard?.(start + at, start + end);
    await report(end / length);
  }
  return tensor;
}
