// The generator, against published vectors and an independent implementation of its stream.
import { compile, dim, dtypeInfo, rng, slot, tensor } from 'lazuli';
import { expectBits } from './support/compare.mjs';
import { costOf, startEngine } from './support/engine.mjs';
import { codeOf, errorOf } from './support/errors.mjs';
import { bitsAt, integerAt, normalAt, philox, uniformAt } from './support/philox.mjs';

await startEngine();

const SEED = 0xfedcba9876543210n;
// Several units, of which the last is short and ends inside a block.
const LONG = 50_003;
// The first elements, and those around the ends of batches and units.
const PLACES = [0, 500, 16_370, LONG - 24].flatMap((first) =>
  Array.from({ length: 24 }, (_, i) => first + i),
);
const sampled = (value) => {
  const data = value.data();
  return PLACES.map((at) => data[at]);
};
const wordsOf = (text) => text.split(' ').map((word) => BigInt(`0x${word}`));

describe('the stream', () => {
  // The known answers that Random123 publishes.
  test.each([
    ['0 0 0 0', '0 0', '6627e8d5 e169c58d bc57ac4c 9b00dbd8'],
    [
      'ffffffff ffffffff ffffffff ffffffff',
      'ffffffff ffffffff',
      '408f276d 41c83b0e a20bc7c6 6d5451fd',
    ],
    [
      '243f6a88 85a308d3 13198a2e 03707344',
      'a4093822 299f31d0',
      'd16cfe09 94fdcceb 5001e420 24126ea1',
    ],
  ])('the reference gives the known answer for counter %s', (counter, key, answer) => {
    expect(philox(wordsOf(counter), wordsOf(key))).toEqual(wordsOf(answer));
  });

  test('seed 0 begins with the first known answer', () => {
    expect(
      rng(0)
        .integers([4], { high: 2 ** 32 })
        .toArray(),
    ).toEqual(wordsOf('6627e8d5 e169c58d bc57ac4c 9b00dbd8'));
  });

  test.each(['bool', 'i8', 'u8', 'i16', 'u16', 'i32', 'u32', 'i64', 'u64'])(
    'integers of %s, over whole, single and often rejected ranges',
    (dtype) => {
      const [min, max] = [BigInt(dtypeInfo(dtype).min), BigInt(dtypeInfo(dtype).max)];
      const ranges = [
        [min, max + 1n],
        [max, max + 1n],
        [min, min + (max - min) / 2n + 2n],
        [0n, 7n],
        [max - 2n ** 32n, max + 1n],
        [min, min + 2n ** 32n],
      ].filter(([low, high]) => low >= min && high <= max + 1n);
      const random = rng(SEED);
      ranges.forEach(([low, high], call) => {
        const drawn = random.integers([LONG], { low, high, dtype });
        expect(drawn.dtype).toBe(dtype);
        expect(sampled(drawn).map(BigInt)).toEqual(
          PLACES.map((at) => integerAt({ seed: SEED, call: BigInt(call) }, at, low, high)),
        );
      });
    },
  );

  test.each([
    ['f32', 4e-6],
    ['f64', 1e-14],
  ])('uniform and normal in %s', (dtype, tolerance) => {
    const random = rng(SEED);
    expect(sampled(random.uniform([LONG], { dtype }))).toEqual(
      PLACES.map((at) => uniformAt({ seed: SEED, call: 0n }, at, dtype)),
    );
    const errors = sampled(random.normal([LONG], { dtype })).map((value, i) =>
      Math.abs(value - normalAt({ seed: SEED, call: 1n }, PLACES[i], dtype)),
    );
    expect(Math.max(...errors)).toBeLessThan(tolerance);
  });

  test('a permutation is the order of 64-bit keys', () => {
    const keys = Array.from({ length: 300 }, (_, at) => bitsAt({ seed: 5n, call: 0n }, at, 64n));
    const order = keys.map((_, at) => at).sort((a, b) => (keys[a] < keys[b] ? -1 : 1));
    expect(rng(5).permutation(300).data()).toEqual(Int32Array.from(order));
    expect([0, 1].map((count) => rng(5).permutation(count).toArray())).toEqual([[], [0]]);
  });
});

describe('distributions', () => {
  const COUNT = 200_000;
  // Five standard errors.
  const expectShare = (flags, share) =>
    expect(Math.abs(flags.mean().item() - share)).toBeLessThan(
      5 * Math.sqrt((share * (1 - share)) / COUNT),
    );

  test.each([30n, 62n])('3 * 2^%i integers, where scaling alone would favour a third', (bits) => {
    const drawn = rng(1).integers([COUNT], { high: 3n << bits, dtype: 'u64' });
    expectShare(drawn.mod(3).equal(0), 1 / 3);
    expectShare(drawn.less(1n << bits), 1 / 3);
  });

  test.each(['f16', 'f32', 'f64'])('normal in %s', (dtype) => {
    const drawn = rng(2).normal([COUNT], { mean: 1, std: 2, dtype }).materialize();
    expect(drawn.dtype).toBe(dtype);
    expectShare(drawn.less(1), 0.5);
    expectShare(drawn.less(3), 0.8413447);
    expectShare(drawn.less(-5), 0.0013499);
  });

  test.each([
    ['f16', 0, 1],
    ['f16', 0.1, 0.1003],
    ['f16', -(2 ** -22), 0],
    ['f32', 0.7, 0.7000003],
    ['f32', -1 - 2 ** -21, -1],
    ['f32', 2 ** 24, 2 ** 24 + 8],
    ['f64', 1, 1 + 2 ** -51],
    ['f64', -1e-323, 1e-323],
  ])('uniform in %s stays from %d up to %d', (dtype, low, high) => {
    const drawn = rng(3).uniform([20_000], { low, high, dtype }).materialize();
    const [least, most] = [drawn.min().item(), drawn.max().item()];
    expect(low <= least && least < most && most < high).toBe(true);
    expect(drawn.less(high).all().item()).toBe(true);
  });

  test('uniform scales to its range', () => {
    expectShare(rng(4).uniform([COUNT], { low: -2, high: 6, dtype: 'f32' }).less(0), 0.25);
  });
});

describe('a generator', () => {
  test('advances with each call, and not with each run or a refused call', () => {
    const random = rng(7);
    const first = random.normal([9]);
    expect(codeOf(() => random.normal([-1]))).toBe('InvalidArgument');
    const second = random.normal([9]);
    expect(second.toArray()).not.toEqual(first.toArray());
    const again = rng(7n);
    expectBits(first.data(), again.normal([3, 3]).data());
    expectBits(second.data(), again.normal([600]).data().slice(0, 9));
  });

  test('builds no plan for another seed, call or range', () => {
    const draw = (random, high) => {
      random.uniform([5], { high }).data();
      random.normal([5], { std: high }).data();
      random.integers([5], { high }).data();
      random.permutation(5).data();
    };
    const random = rng(1);
    draw(random, 10);
    expect(costOf(() => [draw(random, 11), draw(rng(2), 12)]).plansBuilt).toBe(0);
  });

  test('makes scalars, empty tensors and symbolic shapes', () => {
    expect(rng(1).uniform([]).item()).toBe(uniformAt({ seed: 1n, call: 0n }, 0, 'f64'));
    expect(rng(1).normal([2, 0]).toArray()).toEqual([[], []]);
    const x = slot([dim('n')], 'f64');
    const noisy = x.add(rng(1).uniform(x.shape)).intoSkeleton([x]);
    expectBits(noisy.run([tensor([0, 0, 0])]).data(), rng(1).uniform([3]).data());
  });

  test('refuses to be called while compile traces', () => {
    const random = rng(1);
    const { code, message } = errorOf(() => compile((x) => x.add(random.normal([])))(tensor(1)));
    expect([code, message]).toEqual(['InvalidArgument', expect.stringMatching(/^normal: /)]);
    expect(random.normal([]).item()).toBe(rng(1).normal([]).item());
  });

  test.each([
    ...[undefined, '1', -1, 0.5, NaN, 2n ** 64n].map((seed) => () => rng(seed)),
    () => rng(1).uniform('3'),
    () => rng(1).uniform([1], { low: 1 }),
    () => rng(1).uniform([1], { high: NaN }),
    () => rng(1).uniform([1], { low: -1e308, high: 1e308 }),
    () => rng(1).uniform([1], { high: 1e5, dtype: 'f16' }),
    () => rng(1).uniform([1], { low: 1.0001, high: 1.0002, dtype: 'f16' }),
    () => rng(1).uniform([1], { max: 2 }),
    () => rng(1).normal([1], { std: -1 }),
    () => rng(1).normal([1], { mean: Infinity }),
    () => rng(1).integers([1]),
    () => rng(1).integers([1], { high: 0 }),
    () => rng(1).integers([1], { high: 2.5 }),
    () => rng(1).integers([1], { high: 257, dtype: 'u8' }),
    () => rng(1).integers([1], { low: -1, high: 2, dtype: 'u8' }),
    () => rng(1).integers([1], { high: 2n ** 64n + 1n, dtype: 'u64' }),
    () => rng(1).permutation(-1),
  ])('refuses %s', (call) => expect(codeOf(call)).toBe('InvalidArgument'));

  test('refuses a dtype of the wrong kind', () => {
    expect(codeOf(() => rng(1).uniform([1], { dtype: 'i32' }))).toBe('UnsupportedDType');
    expect(codeOf(() => rng(1).integers([1], { high: 2, dtype: 'f32' }))).toBe('UnsupportedDType');
  });
});
