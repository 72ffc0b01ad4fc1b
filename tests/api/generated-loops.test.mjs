// A plan that has done 2^18 elements of work switches to generated loops, which must give the
// interpreter's bits. A long input repeats a short one, which the interpreter runs.
import { jest } from '@jest/globals';
import { concat, scope, full } from 'lazuli';
import { expectBits } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { FLOATS, Random } from './support/random.mjs';

await startEngine();

const PERIOD = 1031;
const REPEATS = 255;

const COMPARISONS = ['equal', 'notEqual', 'less', 'lessEqual'];
const ARITHMETIC = ['add', 'sub', 'mul', 'maximum', 'minimum', 'neg', 'abs'];
const opcodesOf = (dtype) => [
  ...ARITHMETIC,
  ...COMPARISONS,
  ...(FLOATS.includes(dtype)
    ? ['div', 'sqrt', 'floor', 'ceil', 'round', 'trunc', 'exp', 'tanh', 'sigmoid', 'erf']
    : ['and', 'or', 'xor', 'not']),
];

function inputs(random, dtype) {
  const mixed = () =>
    concat([
      random.awkward(dtype, [600]),
      random.bits(dtype, [200]),
      random.uniform(dtype, [231], -9, 9),
    ]);
  const short = [mixed().materialize(), mixed().materialize()];
  return [short, short.map((x) => x.tile([REPEATS]).materialize())];
}

function expectRepeats(long, short, label) {
  expectBits(long.data(), short.tile([long.size / short.size]).data(), label);
}

describe.each(['f32', 'f64', 'i32', 'u32', 'i64', 'u64', 'f16', 'i8', 'u16'])('%s', (dtype) => {
  const [short, long] = inputs(new Random(1), dtype);

  test('each opcode', () => {
    for (const opcode of opcodesOf(dtype)) {
      // One operation alone is not worth a loop.
      const build = (x, y) => {
        const result = x.neg()[opcode](...(x[opcode].length > 0 && opcode !== 'round' ? [y] : []));
        return COMPARISONS.includes(opcode) ? result.where(x, y) : result.neg();
      };
      scope(() => expectRepeats(build(...long), build(...short), opcode));
    }
  });

  test('scalars, broadcast rows and columns, and a reduction', () => {
    const build = (x, row) =>
      x
        .mul(3)
        .maximum(row)
        .sub(x.slice(null, [5, 6]))
        .minimum(2)
        .add(x);
    const few = build(short[0].view([1, PERIOD]), short[1]);
    const many = build(long[0].view([REPEATS, PERIOD]), short[1]);
    expectRepeats(many, few);
    expectRepeats(many.equal(2).sum(1), few.equal(2).sum(1));
  });

  test('values that are used again after an interpreted operation', () => {
    const build = (x, y) => {
      const [sum, isLess] = [x.add(y).mul(x), x.less(y)];
      const between = sum.sign().sub(sum).mul(y);
      return isLess.where(between, sum.cast('f64').mul(2).add(1).cast(dtype)).add(isLess.not());
    };
    expectRepeats(build(...long), build(...short));
  });
});

describe.each(['f32', 'f64'])('float functions of %s', (dtype) => {
  const [short, long] = inputs(new Random(3), dtype);

  test('several in one pass, with operands that are used again', () => {
    const build = (x, y) =>
      x.mul(12).exp().sub(y).tanh().mul(x).erf().add(y.sigmoid()).exp().mul(12);
    expectRepeats(build(...long), build(...short));
  });

  test.each(['softmax', 'logSoftmax', 'logSumExp'])('%s, which reads ahead', (operation) => {
    const row = new Random(4).uniform(dtype, [1, PERIOD], -60, 60).materialize();
    const rows = row.tile([REPEATS, 1]).materialize();
    expectBits(rows[operation](1).data(), row[operation](1).reshape([-1]).tile([REPEATS]).data());
  });
});

describe.each(['f32', 'f64'])('rows of %s', (dtype) => {
  const random = new Random(5);
  const stored = (...shape) => random.uniform(dtype, shape, -3, 3).materialize();
  const LENGTHS = [24, 25, 26, 27, 127, 128, 131, 256, 257, 270, 1021, 4096, 4097, 70_003];
  const rowsFor = (length) => 3 * Math.ceil(2 ** 18 / length / 3);
  // With every operand stored at full size, nothing is read row by row.
  const spread = (operand, like) => operand.broadcast(like.shape).asContiguous().materialize();

  test.each(LENGTHS)('%i long, beside each kind of broadcast', (length) =>
    scope(() => {
      const rows = rowsFor(length) / 3;
      const x = stored(3, rows, length + 2).slice(null, null, [1, length + 1]);
      const operands = [stored(length), stored(3, rows, 1), stored(3, 1, length), stored(3, 1, 1)];
      const build = (a, [b, c, d, e]) => a.mul(b).sub(c).tanh().add(d).mul(e);
      const whole = operands.map((operand) => spread(operand, x));
      expectBits(build(x, operands).data(), build(spread(x, x), whole).data());
    }),
  );

  test.each(LENGTHS)('%i long, summed as they are made', (length) =>
    scope(() => {
      const x = stored(3, rowsFor(length) / 3, length);
      const column = stored(...x.shape.slice(0, 2), 1);
      const fromBits = x.bitcast(dtype.replace('f', 'i')).add(1).bitcast(dtype);
      for (const terms of [x.mul(x), x.sub(column).exp(), x.abs().mul(-0), fromBits]) {
        for (const axes of [2, [1, 2], null])
          expectBits(terms.sum(axes).data(), terms.materialize().sum(axes).data(), `axes ${axes}`);
      }
    }),
  );
});

// With the reduced axes last, the reducer does the work.
test.each(['f32', 'f64', 'f16', 'i32', 'u8', 'bool'])(
  'a few rows of %s, reduced in one pass',
  (dtype) => {
    const random = new Random(6);
    for (const [down, across] of [
      [1, 2],
      [3, 1],
      [2, 2],
      [1, 7],
      [3, 3],
      [13, 1],
      [4, 4],
    ]) {
      scope(() => {
        const x = random.uniform('f64', [5, down, 2, across, 29], -3, 3).cast(dtype).materialize();
        const last = x.transpose([0, 2, 4, 1, 3]).asContiguous().materialize();
        for (const name of ['sum', 'prod', 'max', 'min', 'mean', 'any']) {
          for (const before of [(v) => v, (v) => v.mul(v)])
            expectBits(before(x)[name]([1, 3]).data(), before(last)[name]([3, 4]).data(), name);
        }
      });
    }
  },
);

test('a small plan gives the same bits before and after it turns hot', async () => {
  const [[x, y]] = inputs(new Random(2), 'f32');
  const value = x.mul(y).add(x).abs().sqrt().maximum(y).sub(0.25);
  const instances = jest.spyOn(WebAssembly, 'Instance');
  const cold = value.data();
  expect(instances).not.toHaveBeenCalled();
  // A synchronous run of so small a graph would come from a tape.
  for (let i = 0; i < 2 * REPEATS; i++) (await value.materializeAsync()).dispose();
  expect(instances).toHaveBeenCalled();
  expectBits((await value.materializeAsync()).data(), cold);
  instances.mockRestore();
});

test.each(['f64', 'i64', 'u64'])(
  'comparisons of %s choose rightly in a generated loop',
  (dtype) => {
    const random = new Random(4);
    const [x, y] = [0, 1].map(() =>
      dtype === 'f64' ? random.awkward(dtype, [300_001]) : random.bits(dtype, [300_001]),
    );
    const [a, b] = [x.data(), y.data()];
    const isBelow = () => x.less(y);
    const cases = [
      [isBelow().where(x, y), (p, q) => (p < q ? p : q)],
      [
        x
          .lessEqual(y)
          .xor(x.notEqual(x).or(y.equal(0)))
          .where(y, 7),
        (p, q) => (p <= q !== (p !== p || q == 0) ? q : 7),
      ],
      // A comparison that leaves the loop, and one that meets a stored mask.
      [isBelow().where(x, y).less(x), (p, q) => Number(q < p)],
      [isBelow().and(y.greater(1).materialize()).where(x, 3), (p, q) => (p < q && q > 1 ? p : 3)],
      [
        isBelow()
          .cast(dtype)
          .add(isBelow().where(full([], 1, { dtype }), x)),
        (p, q) => (p < q ? 2 : p),
      ],
    ];
    for (const [value, expected] of cases) {
      const isRight = (got, at) =>
        got == expected(a[at], b[at]) || (got !== got && Number.isNaN(expected(a[at], b[at])));
      expect(value.data().every(isRight)).toBe(true);
    }
  },
);
