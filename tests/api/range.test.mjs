// Results near the ends of a dtype: they are right where they fit, and an error where they do not.
import { arange, compile, dim, full, linspace, ones, slot, tensor, zeros } from 'lazuli';
import { expectBits, expectClose } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { codeOf, errorOf } from './support/errors.mjs';
import { Random } from './support/random.mjs';

await startEngine();

const LARGEST = { f32: 2 ** 127, f64: 2 ** 1023 };
const ROUNDING = { f32: 1e-6, f64: 2e-15 };

describe('a whole number that does not fit', () => {
  test('a count of true elements', () => {
    const column = tensor(Array(70_000).fill(true));
    const square = column.unsqueeze(1).and(column);
    expect(codeOf(() => square.sum().item())).toBe('LimitExceeded');
  });

  test('the end of a symbolic range', () => {
    const x = slot([dim('n')], 'f32');
    const skeleton = arange(dim('n'), { dtype: 'u8' }).intoSkeleton([x]);
    expect(skeleton.run([zeros([256], { dtype: 'f32' })]).get(255)).toBe(255);
    expect(errorOf(() => skeleton.run([zeros([300], { dtype: 'f32' })])).message).toMatch(
      /does not fit/,
    );
  });

  test.each(['i8', 'i16', 'i32'])('the magnitude of the least %s', (dtype) => {
    const least = -(2 ** (dtype.slice(1) - 1));
    expect(codeOf(() => tensor([least, 5], { dtype }).maxAbs().item())).toBe('LimitExceeded');
    expect(
      tensor([least + 1, 5], { dtype })
        .maxAbs()
        .item(),
    ).toBe(-least - 1);
  });
});

test('an index is checked even where the result is empty', () => {
  expect(codeOf(() => zeros([3, 0]).take([7]).toArray())).toBe('IndexOutOfBounds');
  expect(zeros([3, 0]).take([2]).toArray()).toEqual([[]]);
});

test('searchSorted refuses a vector that does not ascend', () => {
  const unsorted = tensor([1, 3, 2]);
  for (const search of [
    () => unsorted.searchSorted(2),
    () => unsorted.neg().searchSorted(2),
    () => compile((x) => x.searchSorted(2))(unsorted),
    () => tensor([1, NaN, 2]).searchSorted(2),
  ])
    expect(codeOf(() => search().item())).toBe('InvalidArgument');
  expect(tensor([1, 1, 3, NaN]).searchSorted(2).item()).toBe(2);
});

describe.each(['f32', 'f64'])('statistics of %s', (dtype) => {
  const of = (values) => tensor(values, { dtype });
  const big = LARGEST[dtype];

  test('do not overflow on the way', () => {
    const x = of([big, big, big, big / 2]);
    const results = [x.mean(), x.nanMean(), x.median(), x.std(), of([-big, big]).quantile(0.75)];
    expectClose(
      results.map((result) => result.item()),
      [0.875 * big, 0.875 * big, big, (big / 8) * Math.sqrt(3), big / 2],
      ROUNDING[dtype],
    );
    expect(full([1000], big, { dtype }).variance().item()).toBe(0);
  });

  test('scale with their input, by any power of two', () => {
    const random = new Random(5);
    const limit = Math.log2(big);
    for (let turn = 0; turn < 30; turn++) {
      const x = random.uniform(dtype, [3, 1 + random.pick([1, 6, 300])]);
      const scale = 2 ** random.pick([limit, limit - 3, 40 - limit, random.below(limit)]);
      const axis = random.below(2);
      for (const name of ['mean', 'std', 'median']) {
        const expected = x[name](axis).data();
        const actual = x.mul(scale)[name](axis).div(scale).data();
        expectClose(actual, expected, ROUNDING[dtype], `${name} at ${scale}`);
      }
    }
  });

  test('logSumExp and logSoftmax keep a small term', () => {
    const small = Math.exp(-40);
    const x = of([0, -40]);
    expectClose([x.logSumExp().item(), ...x.logSoftmax()], [small, -small, -40], ROUNDING[dtype]);
  });

  test('a quantile beside an infinity', () => {
    expectBits(of([1, 2, Infinity]).quantile([0, 0.5, 0.75, 1]).data(), [1, 2, Infinity, Infinity]);
    expectBits(of([-Infinity, 2, 4]).quantile([0, 0.5, 0.75]).data(), [-Infinity, 2, 3]);
  });
});

test('ranges whose span or count would overflow or underflow', () => {
  expect(arange(0, 1e-300, 1e30).toArray()).toEqual([0]);
  const big = LARGEST.f64;
  expect(arange(-big, big, big / 2).toArray()).toEqual([-big, -big / 2, 0, big / 2]);
  expect(linspace(-big, big, 5).toArray()).toEqual([-big, -big / 2, 0, big / 2, big]);
});

test('an empty convolution has an empty result', () => {
  expect(ones([1, 2, 5, 1]).conv2d(ones([3, 3, 1, 4])).shape).toEqual([1, 0, 3, 4]);
});
