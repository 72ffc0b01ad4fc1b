// A slice of a computed value computes only what it keeps, with the bits that the whole would have.
import { arange, compile, concat, eye, grad, materialize, scope, tensor } from 'lazuli';
import { expectBits } from './support/compare.mjs';
import { costOf, opsOf, startEngine } from './support/engine.mjs';
import { codeOf } from './support/errors.mjs';
import { Random } from './support/random.mjs';

await startEngine();
const shapesOf = (value) => value.explain().steps.map((step) => step.shape.join('x'));

function randomRange(random, size) {
  const start = random.below(size);
  const stop = start + 1 + random.below(Math.min(size - start, 1 + (size >> 2)));
  return random.pick([
    null,
    null,
    start,
    [start, stop],
    [start, stop],
    [start, null, 3],
    [start, null, -2],
    '::-1',
    [0, stop],
  ]);
}

const slice = (random, x) => x.slice(...x.shape.map((size) => randomRange(random, size)));

// Each takes a value of rank 1 or more, and draws all that it needs before it sees one.
const OPERATIONS = [
  (x) => x.tanh(),
  (x) => x.mul(x).add(1),
  (x, random) => x.add(random.uniform(x.dtype, x.shape.slice(random.below(x.rank)))),
  (x) => x.add(arange(x.size, { dtype: x.dtype }).reshape(x.shape)),
  (x) => x.mul(arange(x.shape.at(-1), { dtype: x.dtype })),
  (x, random) => x.softmax(random.below(x.rank)),
  (x, random) => x.sum(random.below(x.rank), { keepDims: true }),
  (x, random) => x.argmax(random.below(x.rank), { keepDims: true }).cast(x.dtype),
  (x, random) => x.transpose(random.shuffled([...x.shape.keys()])),
  (x, random) => x.flip(random.below(x.rank)),
  (x) =>
    x
      .broadcast([2, ...x.shape])
      .sin()
      .sum(0),
  (x, random) => x.reshape(random.shuffled(x.shape)),
  (x) => x.reshape([-1]),
  (x) => x.slidingWindow(Math.min(2, x.shape.at(-1))).sum(-1),
  (x, random) => x.matmul(random.uniform(x.dtype, [x.shape.at(-1), random.pick([1, 3, 21])])),
  (x, random) =>
    x.matmul(
      random
        .uniform(x.dtype, [19, x.shape.at(-1)])
        .exp()
        .transpose(),
    ),
  (x, random) => x.matmul(random.uniform(x.dtype, [x.shape.at(-1), 17]).packed()),
  (x, random) => random.uniform(x.dtype, [random.pick([1, 9]), x.shape.at(-2) ?? x.size]).matmul(x),
  (x, random) => concat([x, x.exp()], random.below(x.rank)),
  (x, random) =>
    x.pad(
      x.shape.map(() =>
        random.pick([
          [0, 0],
          [1, 2],
        ]),
      ),
    ),
  (x) => x.withSlice([0], 1),
  (x, random) => x.sort(-1, { descending: random.below(2) === 0 }),
  (x, random) => slice(random, x),
  (x, random) => slice(random, x),
];

test('random chains have the bits that they have when each value is stored whole', () => {
  const rounds = Number(process.env.LAZULI_GRAPHS ?? 600);
  for (let seed = 0; seed < rounds; seed++) {
    scope(() => {
      const [lazy, stored] = [(x) => x, (x) => x.materialize()].map((settle) => {
        const random = new Random(seed + 1);
        const shape = Array.from({ length: 1 + random.below(3) }, () =>
          random.pick([1, 2, 5, 12, 37]),
        );
        let x = random.uniform(random.pick(['f32', 'f64']), shape);
        for (let left = 1 + random.below(5); left > 0; left--) {
          x = settle(random.pick(OPERATIONS)(x, random));
          if (x.rank === 0) x = x.unsqueeze(0);
        }
        return slice(random, x);
      });
      expectBits(lazy.data(), stored.data(), `seed ${seed}`);
    });
  }
});

test('only the kept part is computed', () => {
  const random = new Random(1);
  const [x, w] = [random.uniform('f32', [100, 60]), random.uniform('f32', [60, 40])];
  expect(shapesOf(x.exp().add(x.slice(0)).slice([3, 5], '::6'))).toEqual(['2x10']);
  expect(shapesOf(x.softmax().slice(7))).toEqual(['1x60']);
  expect(shapesOf(x.mul(x).sum(1).slice(':4'))).toEqual(['4']);
  expect(shapesOf(x.tanh().matmul(w).relu().slice(-1))).toEqual(['1x60', '1x40']);
  expect(shapesOf(x.matmul(w.exp()).slice(null, [2, 5]))).toEqual(['60x3', '100x3']);
  expect(shapesOf(concat([x.exp(), x], 1).slice(3))).toEqual(['1x120']);
  expect(opsOf(x.sort().slice(null, ':3'))).toEqual([['topk']]);
  expect(opsOf(x.sort().slice(null, '1:4'))).toEqual([['sort']]);
  expect(arange(2e9).mul(2).slice(-2).item()).toBe(4e9 - 4);
  expect(eye(40_000).slice(39_998, '-3:').toArray()).toEqual([0, 1, 0]);
});

test('a value that is wanted whole, or in several parts, is computed once and whole', () => {
  const y = new Random(2).uniform('f32', [100, 60]).exp();
  expect(shapesOf(y.slice(0).add(y.sum(0)))[0]).toBe('100x60');
  expect(shapesOf(y.slice('1:').sub(y.slice(':-1')))).toEqual(['100x60', '99x60']);
  const [part, whole] = materialize([y.slice(5), y]);
  expectBits(part.data(), whole.slice(5).data());
  const cached = y.cache();
  cached.slice(0).materialize();
  expectBits(cached.getCache().data(), whole.data());
});

test('one plan serves every offset, also where a flat slice wraps round a row', () => {
  const x = arange(48).reshape([8, 6]).materialize();
  const y = x.add(x.slice(0));
  const expected = y.data();
  const rows = compile((z) => z.add(z.slice(0)).slice([2, 4], 1));
  expect(rows(x).toArray()).toEqual([expected[13], expected[19]]);
  const { plansBuilt } = costOf(() => {
    for (let at = 0; at < 44; at++) {
      expectBits(
        y
          .reshape([-1])
          .slice([at, at + 3])
          .data(),
        expected.slice(at, at + 3),
      );
      expect(y.slice(Math.floor(at / 6), at % 6).item()).toBe(expected[at]);
    }
  });
  expect(plansBuilt).toBe(2);
});

test('a slice hides no error, and changes no gradient', () => {
  const x = tensor([1, 2, 3, 4], { dtype: 'i32' });
  expect(codeOf(() => x.take([0, 1, 2, 9]).neg().slice(0).item())).toBe('IndexOutOfBounds');
  expect(codeOf(() => x.pow(x.neg().add(2)).slice(0).item())).toBe('InvalidArgument');
  const y = tensor([1, 2, 3, 4]);
  expect(grad(y.mul(y).slice(2), [y])[0].toArray()).toEqual([0, 0, 6, 0]);
});
