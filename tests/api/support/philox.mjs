// The stream that docs/random.md states, in bigints and with no code of the engine's.

const low32 = (x) => x & 0xffffffffn;

/** Philox4x32-10: four counter words and two key words give four words. */
export function philox([a, b, c, d], [k0, k1]) {
  for (let round = 0; round < 10; round++) {
    const [p, q] = [0xd2511f53n * a, 0xcd9e8d57n * c];
    [a, b, c, d] = [(q >> 32n) ^ b ^ k0, low32(q), (p >> 32n) ^ d ^ k1, low32(p)];
    [k0, k1] = [low32(k0 + 0x9e3779b9n), low32(k1 + 0xbb67ae85n)];
  }
  return [a, b, c, d];
}

/** Element `index` of a call's stream of `width`-bit numbers. */
export function bitsAt({ seed, call }, index, width, attempt = 0n) {
  const word = width === 32n ? index : 2 * index;
  const block = philox(
    [BigInt(word >>> 2), attempt, low32(call), call >> 32n],
    [low32(seed), seed >> 32n],
  );
  return width === 32n ? block[word & 3] : block[word & 3] | (block[(word & 3) + 1] << 32n);
}

export function integerAt(draw, index, low, high) {
  const span = high - low;
  const width = span <= 2n ** 32n ? 32n : 64n;
  for (let attempt = 0n; ; attempt++) {
    const product = bitsAt(draw, index, width, attempt) * span;
    if (product % 2n ** width >= 2n ** width % span) return low + (product >> width);
  }
}

export const uniformAt = (draw, index, dtype) =>
  dtype === 'f64'
    ? Number(bitsAt(draw, index, 64n) >> 11n) / 2 ** 53
    : Number(bitsAt(draw, index, 32n) >> 8n) / 2 ** 24;

export function normalAt(draw, index, dtype) {
  const [u, v] = [index & ~1, index | 1].map((at) => uniformAt(draw, at, dtype));
  return Math.sqrt(-2 * Math.log(1 - u)) * (index % 2 ? Math.sin : Math.cos)(2 * Math.PI * v);
}
