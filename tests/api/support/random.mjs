// Seeded test data.
import { dtypeInfo, fromBytes, tensor } from 'lazuli';

export const FLOATS = ['f16', 'f32', 'f64'];
export const INTEGERS = ['i8', 'i16', 'i32', 'i64', 'u8', 'u16', 'u32', 'u64'];
export const NUMBERS = [...INTEGERS, ...FLOATS];
export const DTYPES = ['bool', ...NUMBERS, 'u128'];

export const sizeOf = (shape) => shape.reduce((count, size) => count * size, 1);

/** Marsaglia's xorshift. LAZULI_SEED moves every test to other data. */
export class Random {
  constructor(seed) {
    this.state = Math.imul(seed + 1000 * Number(process.env.LAZULI_SEED ?? 0), 0x9e3779b1) | 1;
  }

  word() {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return this.state >>> 0;
  }

  below(bound) {
    return (this.word() >>> 4) % bound;
  }

  pick(options) {
    return options[this.below(options.length)];
  }

  shuffled(items) {
    const result = [...items];
    for (let i = result.length - 1; i > 0; i--) {
      const j = this.below(i + 1);
      [result[i], result[j]] = [result[j], result[i]];
    }
    return result;
  }

  #filled(dtype, shape, next) {
    const values = new Float64Array(sizeOf(shape));
    for (let i = 0; i < values.length; i++) values[i] = next();
    return tensor(values, { dtype, shape });
  }

  /** Every bit pattern is as likely: floats of every magnitude, and NaNs. */
  bits(dtype, shape) {
    if (dtype === 'bool') return this.whole(dtype, shape, 0, 1);
    const length = sizeOf(shape) * dtypeInfo(dtype).bytes;
    const words = new Uint32Array(Math.ceil(length / 4));
    for (let i = 0; i < words.length; i++) words[i] = this.word();
    return fromBytes(new Uint8Array(words.buffer, 0, length), dtype, shape);
  }

  /** Small whole numbers, whose float sums are exact in any order. */
  whole(dtype, shape, low = dtype.startsWith('u') ? 0 : -3, high = 3) {
    return this.#filled(dtype, shape, () => low + this.below(high - low + 1));
  }

  uniform(dtype, shape, low = -1, high = 1) {
    return this.#filled(dtype, shape, () => low + ((high - low) * this.word()) / 2 ** 32);
  }

  from(dtype, shape, options) {
    return this.#filled(dtype, shape, () => this.pick(options));
  }

  /** Ties and the dtype's special values. */
  awkward(dtype, shape) {
    const [min, max] = [dtypeInfo(dtype).min, dtypeInfo(dtype).max].map(Number);
    const special = FLOATS.includes(dtype) ? [NaN, Infinity, -Infinity, -0, 0.5, -2.5, 1e-40] : [];
    return this.from(dtype, shape, [min, max, 0, 1, -1, 2, 7, ...special]);
  }
}
