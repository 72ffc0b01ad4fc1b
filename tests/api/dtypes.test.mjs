// The rules for dtypes that depart from NumPy's, or that it has no word on.
import { dtypeInfo, ones, tensor } from 'lazuli';
import { expectBits } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { codeOf, errorOf } from './support/errors.mjs';
import { FLOATS, INTEGERS, NUMBERS } from './support/random.mjs';

await startEngine();
const of = (dtype, ...values) => tensor(values, { dtype });

test('dtypeInfo', () => {
  expect(dtypeInfo('i8')).toEqual({
    name: 'i8',
    bytes: 1,
    kind: 'int',
    min: -128,
    max: 127,
    eps: 0,
  });
  expect(dtypeInfo('u128')).toMatchObject({
    bytes: 16,
    kind: 'uint',
    min: 0n,
    max: 2n ** 128n - 1n,
  });
  expect(dtypeInfo('i64')).toMatchObject({ min: -(2n ** 63n), max: 2n ** 63n - 1n });
  expect(dtypeInfo('f16')).toMatchObject({ kind: 'float', min: -65504, max: 65504, eps: 2 ** -10 });
  expect(dtypeInfo('f32')).toMatchObject({ max: 3.4028234663852886e38, eps: 2 ** -23 });
  expect(dtypeInfo('bool')).toMatchObject({ bytes: 1, kind: 'bool' });
  for (const name of ['float32', 'constructor', undefined])
    expect(codeOf(() => dtypeInfo(name))).toBe('UnsupportedDType');
});

test.each([...NUMBERS, 'u128'])('a scalar beside %s takes that dtype', (dtype) => {
  for (const scalar of [1, 1n, true]) {
    const sum = of(dtype, 2).add(scalar);
    expect([sum.dtype, Number(sum.item())]).toEqual([dtype, 3]);
  }
});

test('a number beside bool is i32', () => {
  expect(of('bool', true).add(1)).toMatchObject({ dtype: 'i32' });
  expect(of('bool', true).where(1, of('f16', 2)).dtype).toBe('f16');
});

test.each([
  ['i32', 0.5],
  ['i32', NaN],
  ['i64', Infinity],
  ['u8', -2.5],
  ['bool', 0.5],
])('%s with the scalar %p is f64', (dtype, scalar) => {
  const x = ones([1], { dtype });
  const results = [x.add(scalar), x.mul(scalar), x.maximum(scalar), x.less(0).where(x, scalar)];
  expect(results.map((result) => [result.dtype, result.item()])).toEqual(
    [1 + scalar, scalar, Math.max(1, scalar), scalar].map((value) => ['f64', value]),
  );
});

test.each([
  ['u8', 300],
  ['u8', -1],
  ['i8', 128n],
  ['u128', 2n ** 128n],
])('%s refuses the scalar %p, saying to cast', (dtype, scalar) => {
  const x = ones([1], { dtype });
  for (const call of [
    () => x.add(scalar),
    () => x.mul(scalar),
    () => x.greater(0).where(x, scalar),
  ]) {
    expect(errorOf(call)).toMatchObject({
      code: 'InvalidArgument',
      message: expect.stringMatching('cast'),
    });
  }
});

test('div and atan2 take such a scalar as f64, and comparisons go by value', () => {
  expect(of('u8', 3).div(0.5).toArray()).toEqual([6]);
  expect(of('u8', 0).atan2(-300).toArray()).toEqual([Math.PI]);
  expect(of('u8', 44, 255).less(300).toArray()).toEqual([true, true]);
  expect(of('i8', 1, 2).greater(1.5).toArray()).toEqual([false, true]);
  expect(of('i32', 0).notEqual(NaN).item()).toBe(true);
  expect(
    of('i64', 2n ** 63n - 1n)
      .less(2 ** 63)
      .item(),
  ).toBe(true);
  expect(
    of('i64', 2n ** 53n + 1n)
      .greater(2 ** 53)
      .item(),
  ).toBe(true);
  expect(
    of('u64', 2n ** 64n - 1n)
      .equal(2n ** 64n)
      .item(),
  ).toBe(false);
  expect(
    of('u128', 2n ** 128n - 1n)
      .less(2n ** 128n)
      .item(),
  ).toBe(true);
});

test.each(['bool', ...INTEGERS])('result dtypes of %s', (dtype) => {
  const x = ones([2], { dtype });
  const dtypes = (...values) => [...new Set(values.map((value) => value.dtype))];
  expect(dtypes(x.exp(), x.sqrt(), x.div(x), x.mean(), x.variance(), x.softmax())).toEqual(['f64']);
  expect(
    dtypes(x.relu(), x.floor(), x.ceil(), x.round(), x.trunc(), x.max(), x.sort(), x.cummax()),
  ).toEqual([dtype]);
  expect(dtypes(x.argmax(), x.argsort(), x.argtopk(1))).toEqual(['i32']);
  expect(dtypes(x.sum(), x.cumsum())).toEqual([dtype === 'bool' ? 'i32' : `${dtype[0]}64`]);
});

test.each(INTEGERS)(
  '%s wraps, divides by a zero element to 0, and saturates from floats',
  (dtype) => {
    const { min, max } = dtypeInfo(dtype);
    const zero = max - max;
    expect(of(dtype, max).add(1).item()).toBe(min);
    expect([
      of(dtype, 7).floorDiv(of(dtype, 0)).item(),
      of(dtype, 7).mod(of(dtype, 0)).item(),
    ]).toEqual([zero, zero]);
    for (const source of FLOATS)
      expect(of(source, NaN, Infinity, -Infinity, -0.9).cast(dtype).toArray()).toEqual([
        zero,
        max,
        min,
        zero,
      ]);
    if (min < 0)
      expect([of(dtype, min).floorDiv(-1).item(), of(dtype, min).mod(-1).item()]).toEqual([
        min,
        zero,
      ]);
  },
);

test('f16 rounds after each elementwise operation, and once from f64', () => {
  expect(of('f16', 2048).add(1).add(1).item()).toBe(2048);
  expect(of('f16', 60000).mul(2).div(2).item()).toBe(Infinity);
  // Through f32 this would become a tie, and round down.
  expect(
    of('f64', 2049 + 2 ** -30)
      .cast('f16')
      .item(),
  ).toBe(2050);
});

test('64-bit integers round once on the way to f32', () => {
  const value = 2n ** 60n + 2n ** 36n + 1n;
  for (const dtype of ['i64', 'u64', 'u128'])
    expect(of(dtype, value).cast('f32').item()).toBe(2 ** 60 + 2 ** 37);
});

test('every f16 survives a trip through f32 and f64', () => {
  const halves = tensor(Uint16Array.from({ length: 2 ** 16 }, (_, bits) => bits)).bitcast('f16');
  const expected = Array.from({ length: 2 ** 16 }, (_, bits) => {
    const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
    if (exponent === 31) return fraction ? NaN : sign * Infinity;
    return sign * (exponent ? 1024 + fraction : 2 * fraction) * 2 ** (exponent - 25);
  });
  for (const dtype of FLOATS)
    expectBits(halves.cast(dtype).materialize().cast('f16').data(), expected, dtype);
});

test.each(FLOATS)('NaN propagates in %s', (dtype) => {
  const [x, one] = [of(dtype, NaN), of(dtype, 1)];
  for (const value of [
    x.maximum(1),
    one.maximum(x),
    x.minimum(1),
    one.minimum(NaN),
    x.relu(),
    x.clamp(0, 1),
    one.clamp(x, 2),
    x.sign(),
  ]) {
    expect(value.item()).toBeNaN();
  }
});
