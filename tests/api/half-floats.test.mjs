// The conversions of f16 and bf16, on every value and on every side of every tie.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { dtypeInfo, full, rng, tensor } from 'lazuli';
import { expectBits } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { Random } from './support/random.mjs';

beforeAll(() => startEngine());

const random = new Random(163);

describe.each([
  ['f16', 10, 15],
  ['bf16', 7, 127],
])('%s', (dtype, fractionBits, bias) => {
  const infinity = (2 * bias + 1) << fractionBits;
  /** By the format's definition, as if infinity were the next power of two. */
  const sizeOf = (bits) => {
    const [exponent, fraction] = [bits >> fractionBits, bits % 2 ** fractionBits];
    const significand = exponent === 0 ? 2 * fraction : 2 ** fractionBits + fraction;
    return significand * 2 ** (exponent - bias - fractionBits);
  };
  const valueOf = (bits) => {
    const size = bits & 0x7fff;
    const magnitude = size < infinity ? sizeOf(size) : size === infinity ? Infinity : NaN;
    return bits >> 15 ? -magnitude : magnitude;
  };

  test('widens every value, whatever is beside it', () => {
    const ordered = Array.from({ length: 2 ** 16 }, (_, bits) => bits);
    for (const all of [ordered, random.shuffled(ordered)]) {
      const halves = tensor(Uint16Array.from(all)).bitcast(dtype);
      expectBits(halves.data(), all.map(valueOf));
      expectBits(halves.neg().materialize().neg().data(), all.map(valueOf));
    }
  });

  test.each([
    ['f32', 2 ** -11],
    ['f64', 2 ** -40],
  ])('rounds %s once, to nearest even, whether it is stored or not', (from, nudge) => {
    const [given, expected] = [
      [NaN, Infinity, 3.4e38, 2 ** -149],
      [NaN, Infinity, Infinity, 0],
    ];
    for (let bits = 0; bits < infinity; bits++) {
      const [low, gap] = [sizeOf(bits), sizeOf(bits + 1) - sizeOf(bits)];
      given.push(low, ...[-nudge, 0, nudge].map((past) => low + gap * (0.5 + past)));
      expected.push(...[0, 0, bits % 2, 1].map((step) => valueOf(bits + step)));
    }
    for (const sign of [1, -1]) {
      const signed = (numbers) => Float64Array.from(numbers, (x) => sign * x);
      const x = tensor(signed(given), { dtype: from });
      expectBits(x.cast(dtype).materialize().data(), signed(expected), 'stored');
      expectBits(x.cast(dtype).cast('f32').data(), signed(expected), 'fused');
    }
    for (let at = 0; at < given.length; at += at < 40 ? 1 : 997)
      expect(full([], given[at], { dtype }).item()).toBe(expected[at]);
  });

  test('keeps a NaN whose payload is in the bits that it drops', () => {
    const x = tensor(Uint32Array.of(0x7f800001, 0x7fffffff, 0xffffffff)).bitcast('f32');
    expectBits(x.cast(dtype).materialize().data(), [NaN, NaN, NaN]);
    expectBits(x.cast(dtype).cast('f32').data(), [NaN, NaN, NaN]);
  });

  test('has the limits of its format, and random values within theirs', () => {
    expect(dtypeInfo(dtype)).toMatchObject({
      bytes: 2,
      max: sizeOf(infinity - 1),
      eps: 2 ** -fractionBits,
    });
    const x = rng(1).uniform([20000], { low: 1, high: 2, dtype });
    expect([x.min().item(), x.max().item()]).toEqual([1, 2 - 2 ** -fractionBits]);
  });
});

test.each([37, 5001, 100_003])('%d integers of each width become bf16', (length) => {
  const expected = Array.from({ length }, (_, at) => at % 128);
  for (const dtype of ['i16', 'i32', 'u32', 'i64']) {
    const halves = tensor(expected, { dtype }).cast('bf16');
    expect(halves.data().every((value, at) => value === expected[at])).toBe(true);
    expect(halves.max().item()).toBe(Math.min(length - 1, 127));
  }
});
