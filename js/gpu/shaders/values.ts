// How a shader holds each dtype, and converts between them. Values of up to 32 bits are `f32`,
// `i32` or `u32` lanes, as on the CPU, and wider ones are vectors of their words.
import { dtypeInfo, isComplex, isHalf, type DType } from '../../base/dtype.js';
import { bytesIn } from '../plan.js';

export const isFloat = (dtype: DType): boolean => /f\d/.test(dtype);
export const isSigned = (dtype: DType): boolean => dtype.startsWith('i');

export const lanesOf = (dtype: DType): DType =>
  bytesIn(dtype) >= 4 ? dtype : isHalf(dtype) ? 'f32' : 'i32';

export const wordTypeOf = (dtype: DType): string =>
  bytesIn(dtype) <= 4 ? 'u32' : `vec${bytesIn(dtype) / 4}u`;

export const typeOf = (dtype: DType): string =>
  bytesIn(dtype) <= 4 ? lanesOf(dtype) : wordTypeOf(dtype);

/** The value of an element whose bits are the low ones of `bits`. */
export function decode(dtype: DType, bits: string): string {
  if (bytesIn(dtype) > 4) return bits;
  if (isHalf(dtype)) return `${dtype === 'f16' ? 'fromHalf' : 'fromBfloat'}(${bits})`;
  if (bytesIn(dtype) === 4) return `bitcast<${dtype}>(${bits})`;
  return `i32(extractBits(${isSigned(dtype) ? 'i32' : 'u32'}(${bits}), 0u, ${8 * bytesIn(dtype)}u))`;
}

export function encode(dtype: DType, value: string): string {
  if (bytesIn(dtype) > 4) return value;
  if (isHalf(dtype)) return `${dtype === 'f16' ? 'toHalf' : 'toBfloat'}(${value})`;
  return `bitcast<u32>(${value})`;
}

/** Whether `decodeFour` takes it. */
export const decodesByFours = (dtype: DType): boolean => dtype === 'f32' || bytesIn(dtype) < 4;

/** Four elements as a `vec4f`, from a word for each. */
export function decodeFour(dtype: DType, words: string): string {
  if (dtype === 'f16') return `fromHalves(${words})`;
  if (isFloat(dtype)) return `bitcast<vec4f>(${words}${dtype === 'bf16' ? ' << vec4u(16)' : ''})`;
  return `vec4f(extractBits(${isSigned(dtype) ? 'vec4i' : 'vec4u'}(${words}), 0u, ${8 * bytesIn(dtype)}u))`;
}

/** Rounds or wraps a value of the lanes to one that the dtype has. */
export const narrowed = (dtype: DType, value: string): string =>
  bytesIn(dtype) < 4 && dtype !== 'bool' ? decode(dtype, encode(dtype, value)) : value;

export const canCast = (from: DType, to: DType): boolean =>
  from === to ||
  !([from, to].some(isComplex) || ([from, to].includes('u128') && [from, to].some(isFloat)));

function resized(from: DType, to: DType, value: string): string {
  const [had, wanted] = [bytesIn(from), bytesIn(to)];
  if (wanted <= 4) return narrowed(to, `${typeOf(to)}(${value}${had > 4 ? '.x' : ''})`);
  let long = had === 16 ? `${value}.xy` : value;
  if (had <= 4) long = from === 'u32' ? `vec2u(${value}, 0u)` : `extended(${value})`;
  if (wanted === 8) return long;
  return isSigned(from) ? `extended64(${long})` : `vec4u(${long}, 0u, 0u)`;
}

// The bits after the point, and the exponent's bias.
const FORMATS: Partial<Record<DType, string>> = { f16: '10, 15', bf16: '7, 127', f32: '23, 127' };

function toFloat(from: DType, to: DType, value: string): string {
  const fitsF32 = bytesIn(from) < 4 || from === 'f32';
  if (to !== 'f64' && fitsF32) return narrowed(to, `f32(${value})`);
  // Rounding twice would show in a bf16, but an f16 is infinite by then.
  if (bytesIn(from) === 4 && (to === 'f32' || to === 'f16'))
    return narrowed(to, `${from === 'i32' ? 'fromI32' : 'fromU32'}(${value})`);
  if (from === 'f64') return decode(to, `shortened(${value}, ${FORMATS[to]}, ${8 * bytesIn(to)})`);
  if (isFloat(from)) return `doubled(${value})`;
  const wide = `wideOfInteger(${resized(from, 'i64', value)}, ${isSigned(from)})`;
  return to === 'f64'
    ? `doubleOf(${wide})`
    : decode(to, `shortOf(${wide}, ${FORMATS[to]}, ${8 * bytesIn(to)})`);
}

function toInteger(from: DType, to: DType, value: string): string {
  const { min, max } = dtypeInfo(to);
  const double = from === 'f64' ? value : `doubled(${value})`;
  if (bytesIn(to) === 8) return `truncated(${double}, ${isSigned(to)})`;
  if (to === 'u32') return from === 'f64' ? `doubleToU32(${value})` : `toU32(${value})`;
  const whole = from === 'f64' ? `clampedToI32(truncated(${value}, true))` : `toI32(${value})`;
  return to === 'i32' ? whole : `clamp(${whole}, ${min as number}, ${max as number})`;
}

export function cast(from: DType, to: DType, value: string): string {
  if (from === to) return value;
  if (to !== 'bool') {
    if (isFloat(to)) return toFloat(from, to, value);
    return (isFloat(from) ? toInteger : resized)(from, to, value);
  }
  if (isFloat(from)) return `i32(!isZero${from === 'f64' ? 'F64' : ''}(${value}))`;
  return `i32(any(${value} != ${typeOf(from)}()))`;
}
