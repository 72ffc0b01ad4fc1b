// Searches, quantiles and masks at the sizes where they change method, against plain JavaScript.
import { arange, concat, dim, full, grad, linspace, slot, tensor, zeros } from 'lazuli';
import { expectBits, expectValues } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { Random } from './support/random.mjs';

await startEngine();
const { Math, Number } = globalThis;

describe.each(['f32', 'f64', 'i32', 'u32', 'i64', 'u64'])('%s', (dtype) => {
  const random = new Random(1);
  const isFloat = dtype.startsWith('f');

  test('many searches are exact at and beside each element, however those are spaced', () => {
    const vectors = {
      even: linspace(0.1, 977.7, 50).cast(dtype),
      uneven: random.uniform(dtype, [50], 0, 1000),
      geometric: linspace(0, 20, 50).exp().cast(dtype),
      tied: random.whole(dtype, [50]),
      constant: full([50], 5, { dtype }),
      wide: random.bits(dtype, [50]),
      special: random.awkward(dtype, [50]),
      // Too close together for f64 to tell apart, if they are 64-bit integers.
      crowded: arange(50)
        .cast(dtype)
        .add(dtype.endsWith('64') ? 2 ** 60 : 2 ** 30),
    };
    const isLess = (a, b) => a < b || (Number.isNaN(b) && !Number.isNaN(a));
    for (const [name, vector] of Object.entries(vectors)) {
      const sorted = vector.sort().materialize();
      const bits = sorted.bitcast(dtype.replace(/^./, 'u'));
      const beside = [bits.sub(1), bits.add(1)].map((each) => each.bitcast(dtype));
      const values = concat([
        sorted,
        ...beside,
        random.uniform(dtype, [300], 0, 1000),
        random.awkward(dtype, [51]),
      ]);
      const elements = [...sorted.data()];
      const counts = (test) =>
        Array.from(values.data(), (value) => elements.filter((each) => test(each, value)).length);
      expectValues(sorted.searchSorted(values).data(), counts(isLess), name);
      expectValues(
        sorted.searchSorted(values, { side: 'right' }).data(),
        counts((a, b) => !isLess(b, a)),
        name,
      );
    }
  });

  test.each([33, 200, 3001, 140_001])(
    'quantiles of rows of %d are the sorted elements',
    (length) => {
      const rising = arange(length).cast(dtype);
      const rows = [
        random.uniform(dtype, [length], 0, 1e6),
        random.whole(dtype, [length], 0, 2),
        isFloat ? random.bits('i32', [length]).cast(dtype) : random.bits(dtype, [length]),
        full([length], 7, { dtype }),
        rising,
        rising.minimum(rising.flip()),
      ];
      const x = concat(rows).reshape([-1, length]).materialize();
      // With these, each position is a whole number.
      const fractions = length % 2 === 1 ? [1, 0.125, 0, 0.5, 0.5, 0.75] : [1, 0];
      const [quantiles, medians] = [
        x.quantile(fractions, 1).transpose().toArray(),
        x.transpose().median(0).data(),
      ];
      rows.forEach((row, i) => {
        const sorted = row.data().slice().sort();
        const at = (rank) => Number(sorted[rank]);
        expectValues(
          quantiles[i],
          fractions.map((q) => at(q * (length - 1))),
          `row ${i}`,
        );
        const middle = (at((length - 1) >> 1) + at(length >> 1)) / 2;
        expect(medians[i]).toBe(dtype === 'f32' ? Math.fround(middle) : middle);
      });
    },
  );
});

test.each([101, 2001, 140_001])(
  'a median of %d sees a NaN, keeps -0, and has a gradient',
  (length) => {
    const order = new Random(2).shuffled(arange(length).data());
    const x = tensor(order);
    const rows = concat([x, x.withSlice([7], NaN), full([length], -0), zeros([length])]).reshape([
      4, -1,
    ]);
    expectBits(rows.median(1).data(), [(length - 1) / 2, NaN, -0, 0]);

    const gradientOf = (loss) => grad(loss, [x])[0].data();
    expectValues(
      gradientOf(x.median()),
      order.map((value) => Number(value === (length - 1) / 2)),
    );
    const between = gradientOf(x.quantile(10.25 / (length - 1)));
    const shares = order.map((value) => ({ 10: 0.75, 11: 0.25 })[value] ?? 0);
    expect(tensor(between).sub(tensor(shares)).maxAbs().item()).toBeLessThan(1e-12);
  },
);

test('a median takes any number of elements in a skeleton, even none', () => {
  const input = slot([2, dim('n')], 'i32');
  const skeleton = input.median(1).intoSkeleton([input]);
  for (const n of [0, 1, 2, 100]) {
    const x = arange(2 * n, { dtype: 'i32' })
      .reshape([2, n])
      .materialize();
    expectValues(skeleton.run([x]).data(), n === 0 ? [NaN, NaN] : [(n - 1) / 2, (3 * n - 1) / 2]);
  }
});

test('any, all, nonzero and logic see each bool of a long mask, and none beyond it', () => {
  const length = 200_003;
  for (const at of [0, 1, 33, 65_537, length - 2, length - 1]) {
    const whole = arange(length).equal(at).materialize();
    const [mask, opposite] = [whole, whole.not().materialize()].map((x) => x.slice('1:-1'));
    const isInside = at > 0 && at < length - 1;
    expect([mask.any().item(), opposite.all().item()]).toEqual([isInside, !isInside]);
    expectValues(mask.nonzero().data(), isInside ? [at - 1] : []);
    const logic = mask.xor(opposite).and(mask.flip().or(false)).materialize();
    expectValues(logic.nonzero().data(), isInside ? [length - 2 - at] : []);
  }
});
