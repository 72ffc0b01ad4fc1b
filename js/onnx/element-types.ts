// ONNX's numbers for element types.
import type { DType } from '../base/dtype.js';

const NAMES =
  'undefined f32 u8 i8 u16 i16 i32 i64 string bool f16 f64 u32 u64 complex64 complex128 bf16 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz uint4 int4 float4e2m1 float8e8m0 uint2 int2'.split(
    ' ',
  );

export const typeName = (type = 0): string => NAMES[type] ?? `type ${type}`;

/** A tensor of these is read into bytes, so it is right only where its range does not matter. */
export const isNibbles = (type?: number): boolean => /^u?int4$/.test(typeName(type));

export function dtypeOf(type?: number): DType | undefined {
  const name = typeName(type);
  if (isNibbles(type)) return name === 'int4' ? 'i8' : 'u8';
  return /^(bool|b?[fiu]\d+)$/.test(name) ? (name as DType) : undefined;
}
