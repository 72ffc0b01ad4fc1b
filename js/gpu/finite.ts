// Looks for infinities and NaNs in the heap.
import type { DType } from '../base/dtype.js';

// A float's length in 16-bit words, and its exponent's bits in the last of them.
const FORMATS: Partial<Record<DType, number[]>> = {
  f16: [1, 0x7c00],
  bf16: [1, 0x7f80],
  f32: [2, 0x7f80],
  f64: [4, 0x7ff0],
};

export function allFinite(bytes: Uint8Array, dtype: DType): boolean {
  const [step, exponent] = FORMATS[dtype] ?? [];
  if (!step) return true;
  const words = new Uint16Array(bytes.buffer, bytes.byteOffset, bytes.length / 2);
  for (let at = step - 1; at < words.length; at += step) {
    if ((words[at] & exponent) === exponent) return false;
  }
  return true;
}
