// What `grad` counts as a path, what it gives where no derivative exists, and what it plans.
import {
  compile,
  dim,
  grad,
  intoSkeleton,
  materialize,
  scalar,
  slot,
  stack,
  tensor,
  zeros,
} from 'lazuli';
import { gradientsOf } from './support/differences.mjs';
import { opsOf, startEngine } from './support/engine.mjs';
import { codeOf, errorOf } from './support/errors.mjs';
import { Random } from './support/random.mjs';

await startEngine();
const random = new Random(62);

describe('each value has its own gradient', () => {
  test.each([
    ['toPromise', (x) => x.toPromise()],
    ['cast', (x) => x.cast('f64')],
    ['bitcast', (x) => x.bitcast('f64')],
    ['asContiguous', (x) => x.asContiguous()],
    ['reshape', (x) => x.reshape([2])],
    ['slice', (x) => x.slice(null)],
    ['pad', (x) => x.pad(0, { mode: 'edge' })],
    ['compose', (x) => ((s) => s.intoSkeleton([s]).compose([x]))(x.toSlot())],
  ])('even from a %s that changes nothing', (_, same) => {
    const x = tensor([1, 2]);
    const y = same(x);
    expect(gradientsOf(y.mul(10).add(x), [x, y])).toEqual([
      [11, 11],
      [10, 10],
    ]);
  });

  test('views of one base do not share theirs', () => {
    const base = tensor([1, 2, 3, 4]);
    const [head, twin] = [base.slice([0, 3]), base.slice([0, 3])];
    const result = head
      .flip(0)
      .slice([0, 2])
      .sum()
      .add(twin.sum().mul(10))
      .add(base.sum().mul(100));
    expect(gradientsOf(result, [head, twin, base])).toEqual([
      [0, 1, 1],
      [10, 10, 10],
      [110, 111, 111, 100],
    ]);
  });

  test('a broadcast or a window has one for each of its elements', () => {
    const base = tensor([1, 2, 3]);
    const [rows, windows] = [base.broadcast([2, 3]), base.slidingWindow(2)];
    expect(gradientsOf(rows.slice(1), [rows])).toEqual([
      [
        [0, 0, 0],
        [1, 1, 1],
      ],
    ]);
    expect(gradientsOf(windows.transpose().slice(0), [windows])).toEqual([
      [
        [1, 0],
        [1, 0],
      ],
    ]);
    const shared = tensor([[1], [2]]).broadcast([2, 2, 1]);
    const batch = tensor([[[1, 2]], [[3, 4]]]);
    expect(gradientsOf(batch.matmul(shared), [shared])).toEqual([
      [
        [[1], [2]],
        [[3], [4]],
      ],
    ]);
  });

  test('a value may be listed twice, or lie beneath another', () => {
    const x = tensor(3);
    const y = x.mul(x);
    expect(gradientsOf(y.mul(2), [x, y, x])).toEqual([12, 2, 12]);
    expect(gradientsOf(x, [x])).toEqual([1]);
    expect(grad(x, [])).toEqual([]);
  });
});

describe('a path ends', () => {
  test.each([
    ['stopGradient', (x) => x.stopGradient()],
    ['stopGradient between views', (x) => x.flip(0).stopGradient().flip(0)],
    ['a second handle', (x) => x.materialize()],
    ['a materialized view', (x) => x.flip(0).flip(0).materialize()],
    ['a root beside others', (x) => materialize([x, x.add(1)])[0]],
    ['a snapshot', (x) => x.toPromise().cache().snapshot()],
    ['a compiled result, marked', (x) => compile((y) => y)(x).stopGradient()],
    ['a compiled result, materialized', (x) => compile((y) => y)(x).materialize()],
  ])('at %s', (_, end) => {
    const x = tensor([2, 3]);
    expect(gradientsOf(x.mul(end(x)), [x])).toEqual([[2, 3]]);
    expect(errorOf(() => grad(end(x).sum(), [x])).message).toMatch(
      /^grad: .* value 0, of f64\[2\]/,
    );
  });

  test('between the results of one run', () => {
    const y = tensor([2, 3]).add(1);
    const [a, b, c] = materialize([y, y, y.flip(0)]);
    expect(gradientsOf(a.add(b.mul(2)).add(c.mul(4)), [a, b, c])).toEqual([
      [1, 1],
      [2, 2],
      [4, 4],
    ]);
  });

  test('with zeros, at integers', () => {
    const x = tensor([1.5, -2.5]);
    expect(gradientsOf(x.greater(0).cast('f64').add(x.argmax()), [x])).toEqual([[0, 0]]);
  });
});

describe('refusals', () => {
  test('a cache, before and after it has run', () => {
    const x = tensor([1, 2]);
    const cached = x.exp().cache();
    for (let run = 0; run < 2; run++, cached.materialize()) {
      expect(errorOf(() => grad(cached.mul(x).sum(), [x])).message).toMatch(/cache\(\)/);
      expect(gradientsOf(cached.stopGradient().mul(0).add(x), [x])).toEqual([[1, 1]]);
    }
  });

  test('bitcast, by name', () => {
    const x = tensor([1, 2]);
    for (const y of [x.bitcast('i64').bitcast('f64'), x.bitcast('f32')])
      expect(errorOf(() => grad(y.sum(), [x])).message).toBe('grad: bitcast has no gradient');
  });

  test('a value that a skeleton has frozen a result of', () => {
    const [w, x] = [
      tensor([
        [1, 2],
        [3, 4],
      ]),
      slot([2, 2], 'f64'),
    ];
    const composed = (y) => y.intoSkeleton([x]).compose([zeros([2, 2]).add(1)]);
    expect(gradientsOf(composed(x.matmul(w)), [w])).toEqual([
      [
        [2, 2],
        [2, 2],
      ],
    ]);
    expect(errorOf(() => grad(composed(x.matmul(w.exp()).add(w)).sum(), [w])).message).toMatch(
      /already computed/,
    );
  });

  test('bad arguments', () => {
    const x = tensor([1, 2]);
    for (const call of [
      () => grad(x, [x]),
      () => grad(x.argmax(), [x]),
      () => grad(1, [x]),
      () => grad(x.sum(), { x, rate: 1 }),
      () => grad(x.sum(), [1]),
    ])
      expect(codeOf(call)).toBe('InvalidArgument');
  });

  test('an index out of range, though the loss itself never runs', () => {
    const x = tensor([1, 2]);
    expect(codeOf(() => gradientsOf(x.take([2]), [x]))).toBe('IndexOutOfBounds');
  });
});

test.each([
  ['relu at 0', [-1, 0, 2], (x) => x.relu(), [0, 0, 1]],
  ['abs at 0', [-1, 0, 2], (x) => x.abs(), [-1, 0, 1]],
  ['a tied maximum', [-1, 0, 2], (x) => x.maximum(0), [0, 0.5, 1]],
  ['a softplus at 0', [0], (x) => x.maximum(0).add(x.abs().neg().exp().log1p()), [0.5]],
  ['a tied max', [3, 1, 3], (x) => x.max(), [0.5, 0, 0.5]],
  ['the max of a NaN', [3, NaN], (x) => x.max(), [0, 1]],
  ['a tied cummax', [3, 1, 3], (x) => x.cummax(), [2, 0, 1]],
  ['the std of equal values', [2, 2], (x) => x.std(), [0, 0]],
  ['a distance of 0', [0, 0], (x) => x.pow(2).sum().sqrt(), [0, 0]],
  ['sqrt at 0', [0], (x) => x.sqrt(), [Infinity]],
  ['a masked sqrt', [-1, 0, 4], (x) => x.greater(0).where(x.sqrt(), 0), [0, 0, 0.25]],
  ['a masked log', [0, 1], (x) => x.greater(0).where(x.mul(x.log()), 0), [0, 1]],
  ['a masked NaN', [NaN, 0], (x) => x.isNaN().where(0, x.tanh().exp()), [0, 1]],
  ['an unmasked NaN', [NaN, 0], (x) => x.exp(), [NaN, 1]],
  ['a log that is sliced away', [0, 2], (x) => x.log().slice(1), [0, 0.5]],
  ['a power of 0', [0], (x) => x.pow(0), [0]],
  ['0 to a power', [2], (x) => zeros([1]).pow(x), [0]],
  ['a large logSumExp', [1e4, 1e4, -Infinity], (x) => x.logSumExp(), [0.5, 0.5, 0]],
  ['a masked softmax', [1e4, 1e4, -Infinity], (x) => x.softmax().slice(0), [0.25, -0.25, 0]],
  ['a masked logSoftmax', [7, 7, -Infinity], (x) => x.logSoftmax().slice(0), [0.5, -0.5, 0]],
  ['nothing', [], (x) => x.exp(), []],
])('%s', (_, values, fn, expected) => {
  const x = tensor(values);
  expect(gradientsOf(fn(x), [x])[0].map((value) => value + 0)).toEqual(expected);
});

test('higher derivatives, also where the first is 0', () => {
  const x = tensor(1);
  let y = x.sqrt().sub(1).pow(2);
  const derivatives = [1, 2, 3].map(() => ([y] = grad(y, [x]))[0].item());
  expect(derivatives).toEqual([0, 0.5, -0.75]);
});

test('a gradient is row-major, in the dtype of its value', () => {
  const [a, b] = [random.whole('f16', [2, 3]), random.whole('f32', [4, 3]).transpose()];
  const gradients = grad(a.matmul(b).cast('f64').sum(), [a, b]);
  expect(gradients.map((g) => [g.dtype, g.isContiguous])).toEqual([
    ['f16', true],
    ['f32', true],
  ]);
  expect(gradients[0].slice(0).toArray()).toEqual(b.sum(1).toArray());
  expect(gradients[1].slice(null, 0).toArray()).toEqual(a.sum(0).toArray());
});

test('inside compile, with a scalar argument', () => {
  const step = compile((w, scale) => grad(w.mul(scale).pow(2).sum(), [w, scale]));
  const results = step(tensor([1, 2], { dtype: 'f32' }), scalar(3));
  expect(results.map((g) => [g.dtype, g.toArray()])).toEqual([
    ['f32', [18, 36]],
    ['f64', 30],
  ]);
});

test('through compose, to operands that are views', () => {
  const rows = slot([dim('n'), 2], 'f64');
  const skeleton = intoSkeleton(
    [rows.transpose().slice(0).mul(rows.stopGradient().slice(null, 1))],
    [rows],
  );
  const base = tensor([
    [1, 2],
    [3, 4],
    [5, 6],
  ]);
  const [tail, turned] = [base.slice('1:'), base.slice('1:').transpose()];
  expect(gradientsOf(skeleton.compose([tail])[0], [tail, base])).toEqual([
    [
      [4, 0],
      [6, 0],
    ],
    [
      [0, 0],
      [4, 0],
      [6, 0],
    ],
  ]);
  expect(gradientsOf(skeleton.compose([turned])[0], [turned])).toEqual([
    [
      [5, 0],
      [6, 0],
    ],
  ]);
});

test('a chain deeper than any stack', () => {
  const x = tensor([1, 2]);
  let y = x;
  for (let i = 0; i < 20_000; i++) y = y.flip(0).neg();
  expect(gradientsOf(y.slice(0), [x])).toEqual([[1, 0]]);
});

describe('plans', () => {
  const [x, g] = [random.uniform('f32', [2, 8, 16]), random.uniform('f32', [2, 8, 4])];

  test.each([
    ['plain', [16, 4], (w) => w],
    ['transposed', [4, 16], (w) => w.transpose()],
  ])('each gradient of a product by a %s matrix is one product', (_, shape, arrange) => {
    const w = random.uniform('f32', shape);
    const y = x.matmul(arrange(w));
    for (const gradient of grad(y.mul(g).sum(), [x, w])) {
      const steps = opsOf(gradient);
      expect(steps.slice(1)).toEqual([['matmul']]);
    }
  });

  test('slices along an axis share one array of zeros', () => {
    const loss = stack([0, 1, 2, 3, 4, 5].map((t) => x.slice(null, t).exp())).sum();
    expect(opsOf(grad(loss, [x])[0]).filter((ops) => ops.includes('assemble'))).toHaveLength(1);
  });
});
