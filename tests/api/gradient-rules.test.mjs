// Each operation's first and second derivatives, against finite differences.
import { concat, dim, einsum, grad, intoSkeleton, linalg, slot, stack, tensor } from 'lazuli';
import { expectValues } from './support/compare.mjs';
import { expectDerivatives, gradientsOf } from './support/differences.mjs';
import { startEngine } from './support/engine.mjs';
import { Random } from './support/random.mjs';

await startEngine();
const random = new Random(61);

function checkAll(shapes, functions) {
  for (const fn of functions)
    expectDerivatives(
      random,
      fn,
      shapes.map((shape) => random.uniform('f64', shape, 0.2, 0.8)),
    );
}

test('functions of one value', () => {
  const names = 'neg abs sign exp expm1 log log2 log10 log1p sqrt sin cos tan asin acos atan sinh cosh tanh erf sigmoid floor ceil round trunc'; // prettier-ignore
  checkAll(
    [[5]],
    names.split(' ').map((name) => (x) => x[name]()),
  );
  checkAll([[9]], [(x) => x.sub(0.5).abs(), (x) => x.sub(0.5).relu(), (x) => x.clamp(0.4, 0.6)]);
  checkAll(
    [[5]],
    [2, 3, 4, -1, 0, 2.5].map((power) => (x) => x.pow(power)),
  );
});

test('functions of two values, which broadcast', () => {
  const names = 'add sub mul div floorDiv mod pow maximum minimum atan2'.split(' ');
  checkAll(
    [
      [2, 1, 3],
      [4, 1],
    ],
    [...names.map((name) => (a, b) => a[name](b)), (a, b) => a.less(b).where(a, b.exp())],
  );
});

const AXIS_RULES = [
  ...'sum prod mean max min maxAbs logSumExp variance std'
    .split(' ')
    .flatMap((name) => [(x) => x[name](1), (x) => x[name]([0, 2], { keepDims: true })]),
  ...'cumsum cumprod cummax cummin softmax logSoftmax sort'
    .split(' ')
    .flatMap((name) => [(x) => x[name](), (x) => x[name](0)]),
  (x) => x.sort(1, { descending: true }),
  (x) => x.topk(2),
  (x) => x.topkWithIndices(2, 0)[0],
  (x) => x.quantile([0.3, 0.5], 2),
  (x) => x.nanMean(0),
];

const LAYOUT_RULES = [
  (x) => x.transpose([2, 0, 1]).reshape([-1]),
  (x) => x.flip([0, 2]).slice('1:', -1, '::-2'),
  (x) =>
    x
      .unsqueeze(0)
      .broadcast([2, ...x.shape])
      .slice(1, '::2'),
  (x) => x.slidingWindow(3).slidingWindow(2, { axis: 0 }),
  (x) => x.slidingWindow(2, { step: 3 }),
  (x) => x.slidingWindow(3, { step: 2 }).transpose(),
  (x) =>
    x.pad(
      [
        [0, 1],
        [2, 0],
        [1, 1],
      ],
      { value: 3 },
    ),
  (x) => x.pad(2, { mode: 'symmetric' }),
  (x) => x.tile([2, 1, 2]),
  (x) => concat([x, x.slice(null, '1:').exp(), x], 1),
  (x) => stack([x.slice(0), x.slice(2), x.slice(1), x.slice(1)]),
  (x) => stack([0, 1, 2, 3, 4].map((t) => x.slice('...', t).mul(t))),
  (x) => stack([0, 1, 2].map((t) => x.slice('...', [t, t + 2]).mul(t))),
  (x) => x.withSlice([1, '::-2'], x.slice(0, 0).exp()),
  (x) =>
    x.take(
      [
        [1, -1],
        [1, 0],
      ],
      1,
    ),
  (x) => x.takeAlong(x.argsort(1).slice(null, [0, 2]).tile([2, 1]), 1),
];

test('reductions, scans and sorts', () => checkAll([[3, 4, 5]], AXIS_RULES));
test('layouts and indexing', () => checkAll([[3, 4, 5]], LAYOUT_RULES));

test('symbolic sizes give the same gradients as plain ones', () => {
  const x = random.uniform('f64', [3, 4, 5]);
  const placeholder = slot([dim('a'), dim('b'), dim('c')], 'f64');
  for (const fn of [...AXIS_RULES, ...LAYOUT_RULES]) {
    const gradientAt = (value) => grad(fn(value).sin().sum(), [value])[0];
    const skeleton = gradientAt(placeholder).intoSkeleton([placeholder]);
    const expected = gradientAt(x);
    for (const actual of [skeleton.run([x]), skeleton.compose([x])])
      expect([`${fn}`, actual.sub(expected).maxAbs().item() < 1e-14]).toEqual([`${fn}`, true]);
  }
});

test('values of rank 0, and empty parts', () => {
  const spec = {
    updateWindowDims: [],
    insertedWindowDims: [0],
    scatterDimsToOperandDims: [0],
    indexVectorDim: 0,
  };
  const nothing = (x) => x.broadcast([0, 3]).reshape([0]);
  checkAll(
    [[3], []],
    [
      (x, s) => x.take(-1).mul(s.prod().max()),
      (x, s) => x.scatter(1, s, spec),
      (x, s) => x.withSlice([2], s.pad(0)),
      (x, s) =>
        concat([nothing(x), x, nothing(x)])
          .mul(s)
          .add(nothing(x).prod()),
      (x, s) => x.slidingWindow(3).mul(s.flip(null).transpose()),
    ],
  );
});

test('linear algebra of a strided value', () => {
  const x = random.uniform('f64', [4, 4]).transpose().materialize();
  for (const fn of [(a) => linalg.det(a), (a) => linalg.svd(a)[1]])
    expectDerivatives(random, fn, [x]);
});

test('random chains of views', () => {
  const steps = [
    (x) => x.transpose(random.shuffled([...x.shape.keys()])),
    (x) => x.flip(random.below(x.rank)),
    (x) => x.slice(random.pick(['::2', '::-1', '-1:', '::-3'])),
    (x) => x.reshape([1, -1]),
    (x) => x.broadcast([2, ...x.shape]),
    (x) => x.slidingWindow(Math.min(2, x.shape.at(-1)), { step: random.pick([1, 2]) }),
  ];
  for (let round = 0; round < 60; round++) {
    const chain = [
      tensor(
        Float64Array.from({ length: 24 }, (_, i) => i),
        { shape: [2, 3, 4] },
      ),
    ];
    for (let i = 0; i < 5; i++) chain.push(random.pick(steps)(chain.at(-1)));
    // Each element names its place in the base, so its weight belongs there.
    const weights = random.whole('f64', chain.at(-1).shape);
    const gradients = grad(chain.at(-1).mul(weights).sum(), chain);
    const totals = (places, terms) => {
      const [sums, values] = [new Float64Array(24), terms.data()];
      places.data().forEach((place, i) => (sums[place] += values[i]));
      return sums;
    };
    chain.forEach((view, i) =>
      expectValues(totals(view, gradients[i]), totals(chain.at(-1), weights)),
    );
  }
});

test('products with zeros', () => {
  const x = tensor([[2, 0, 3, 0.5], [0, 1.5, 0, 2], [1, 2, 0.5, 0]]); // prettier-ignore
  for (const fn of [(y) => y.prod(1), (y) => y.prod(), (y) => y.cumprod(), (y) => y.cumprod(0)])
    expectDerivatives(random, fn, [x]);
  const tiny = tensor([1e-200, 1e-200, 3]);
  expect(gradientsOf(tiny.prod(), [tiny])).toEqual([[3e-200, 3e-200, 0]]);
});

test('gather reaches its clamped indices', () => {
  const spec = {
    offsetDims: [0, 2],
    collapsedSliceDims: [1],
    startIndexMap: [2, 1],
    indexVectorDim: 1,
    sliceSizes: [2, 1, 3],
  };
  checkAll([[3, 4, 5]], [(x) => x.gather([[0, 1], [9, -4], [1, 1], [-2, 7]], spec)]); // prettier-ignore
});

test.each(['set', 'add', 'mul', 'min', 'max'])(
  'scatter by %s, with collisions and drops',
  (combine) => {
    const spec = {
      updateWindowDims: [0],
      insertedWindowDims: [0],
      scatterDimsToOperandDims: [0, 1],
      indexVectorDim: 1,
    };
    const indices = [[0, 0], [0, 1], [2, 3], [5, 0], [1, -1], [0, 1]]; // prettier-ignore
    const fn = (x, updates) => x.scatter(indices, updates, spec, { combine });
    checkAll(
      [
        [3, 4],
        [2, 6],
      ],
      [fn],
    );
    if (combine !== 'mul') return;
    for (let round = 0; round < 4; round++)
      expectDerivatives(random, fn, [
        random.from('f64', [3, 4], [0, 0.7, 1.2]),
        random.from('f64', [2, 6], [0, 0.6]),
      ]);
  },
);

test('products and einsum', () => {
  checkAll(
    [
      [2, 3, 4],
      [4, 3],
    ],
    [
      (a, b) => a.matmul(b),
      (a, b) => b.matmul(a),
      (a, b) => a.slice(0).transpose().matmul(b.transpose()),
      (a, b) => a.matmul(b.slice(null, 0)),
      (a, b) => einsum('bij,ji->bi', a, b),
      (a, b) => einsum('bii,ki->kb', a.slice('...', '1:'), b),
    ],
  );
});

test('convolutions and pools', () => {
  for (let round = 0; round < 16; round++) {
    const pair = (options) => [random.pick(options), random.pick(options)];
    const [groups, channels, outputs] = [random.pick([1, 2, 3]), ...pair([1, 2])];
    const options = {
      stride: pair([1, 2, 3, 4]),
      dilation: pair([1, 2]),
      padding: random.pick(['same', 'valid', [3, [0, 1]]]),
      groups,
    };
    checkAll(
      [
        [random.pick([1, 2]), ...pair([5, 6, 8]), channels * groups],
        [...pair([1, 2, 3]), channels, outputs * groups],
      ],
      [(x, kernel) => x.conv2d(kernel, options)],
    );
  }
  checkAll(
    [[2, 5, 6, 3]],
    ['maxPool2d', 'avgPool2d'].flatMap((name) => [
      (x) => x[name](2),
      (x) => x[name](3, { stride: 2, padding: 'same' }),
    ]),
  );
});

test('a convolution of symbolic sizes has first and second derivatives', () => {
  const inputs = [random.whole('f64', [2, 7, 6, 2]), random.whole('f64', [3, 3, 2, 3])];
  const slots = [slot([dim('n'), dim('h'), dim('w'), 2], 'f64'), inputs[1].toSlot()];
  const derivatives = ([x, kernel]) => {
    const y = x.conv2d(kernel, { stride: [2, 1], dilation: [1, 2], padding: 'same' });
    const first = grad(y.pow(2).sum(), [x, kernel]);
    return [...first, ...grad(first[0].pow(2).sum().add(first[1].pow(2).sum()), [x, kernel])];
  };
  const actual = intoSkeleton(derivatives(slots), slots).run(inputs);
  derivatives(inputs).forEach((expected, i) => expectValues(actual[i].data(), expected.data()));
});

test('a weighted bincount', () => {
  checkAll([[4]], [(weights) => tensor([2, 0, 2, 1], { dtype: 'i32' }).bincount(3, { weights })]);
});
