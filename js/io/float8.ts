// The 8-bit floats. An f32 holds every one of their values exactly.

/** The value of a sign, an exponent and a fraction, for a format with subnormals. */
function finite(byte: number, fractionBits: number, bias: number): number {
  const exponent = (byte & 0x7f) >> fractionBits;
  const fraction = (byte % 2 ** fractionBits) / 2 ** fractionBits;
  const magnitude = (exponent > 0 ? 1 + fraction : 2 * fraction) * 2 ** (exponent - bias);
  return byte & 0x80 ? -magnitude : magnitude;
}

const DECODERS = {
  f8_e4m3: (byte: number) => ((byte & 0x7f) === 0x7f ? NaN : finite(byte, 3, 7)),
  f8_e5m2: (byte: number) =>
    (byte & 0x7f) > 0x7c ? NaN : finite(byte, 2, 15) * ((byte & 0x7f) === 0x7c ? Infinity : 1),
  // These two have their one NaN in the place of -0.
  f8_e4m3fnuz: (byte: number) => (byte === 0x80 ? NaN : finite(byte, 3, 8)),
  f8_e5m2fnuz: (byte: number) => (byte === 0x80 ? NaN : finite(byte, 2, 16)),
  f8_e8m0: (byte: number) => (byte === 0xff ? NaN : 2 ** (byte - 127)),
};

export type Float8 = keyof typeof DECODERS;

export const FLOAT8S = Object.keys(DECODERS) as Float8[];

export const isFloat8 = (dtype: string): dtype is Float8 => Object.hasOwn(DECODERS, dtype);

const tables: Partial<Record<Float8, Float32Array>> = {};

export function widenFloat8(format: Float8, piece: Uint8Array, target: Uint8Array): void {
  const table = (tables[format] ??= Float32Array.from({ length: 256 }, (_, byte) =>
    DECODERS[format](byte),
  ));
  const values = new Float32Array(target.buffer, target.byteOffset, piece.length);
  for (let i = 0; i < piece.length; i++) values[i] = table[piece[i]];
}
