// Random graphs, large enough for generated loops, threads and bands of rows. Fused, each must give
// the bits that it gives one operation at a time.
import { arange, concat, materialize, scope, tensor } from 'lazuli';
import { expectBits } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { Random, sizeOf } from './support/random.mjs';

await startEngine();

const GRAPHS = Number(process.env.LAZULI_GRAPHS ?? 120);
const DTYPES = ['f32', 'f32', 'f32', 'f64', 'f64', 'f16', 'i32', 'i64', 'u8'];
// On each side of the sizes at which the executor changes its method.
const SIZES = [1, 2, 2, 3, 3, 4, 5, 9, 16, 23, 24, 31, 64, 127, 130, 257, 700, 2049, 4100, 70_001];
const [FEWEST, MOST] = [270_000, 540_000];

const noise = new Random(1).uniform('f64', [8 * MOST], -4, 4).materialize();

function randomShape(random) {
  const shape = Array.from({ length: 1 + random.below(4) }, () => random.pick(SIZES));
  if (sizeOf(shape) > MOST) return randomShape(random);
  shape[random.below(shape.length)] *= Math.ceil(FEWEST / sizeOf(shape));
  return shape;
}

/** Stored data in one of several layouts. */
function leaf(random, dtype, shape) {
  const stored = (sizes) => {
    const first = random.below(1000);
    return noise
      .slice([first, first + sizeOf(sizes)])
      .reshape(sizes)
      .cast(dtype)
      .materialize();
  };
  const axis = random.below(shape.length);
  switch (random.below(8)) {
    case 0:
      return stored(shape.with(axis, shape[axis] + 1)).slice(...shape.map((size) => [0, size]));
    case 1:
      return stored(shape).flip(axis);
    case 2:
      return stored(shape.toReversed()).transpose();
    default:
      return stored(shape);
  }
}

/** `settle` is given every value as it is made. */
function buildGraph(seed, settle) {
  const random = new Random(seed);
  const dtype = random.pick(DTYPES);
  const values = [leaf(random, dtype, randomShape(random))];
  // Reductions share a pass over rows only if they mostly agree on the axis.
  const usualAxis = random.below(12);
  const axisOf = (x) => (random.below(5) ? usualAxis % x.rank : random.below(x.rank));
  const axesOf = (x) => [...x.shape.keys()].filter(() => random.below(2));
  const beside = (x) =>
    leaf(
      random,
      dtype,
      x.shape.map((size) => random.pick([1, size])),
    );
  const earlier = (x) => random.pick(values.filter(({ shape }) => `${shape}` === `${x.shape}`));
  const combine = (x, y) => x[random.pick(['add', 'sub', 'mul', 'maximum'])](y);
  const reduce = (x, options) =>
    x[random.pick(['sum', 'mean', 'max', 'min'])](
      random.pick([axisOf, axisOf, axesOf])(x),
      options,
    );
  const lessReduced = (x, y) => x.sub(settle(settle(reduce(y, { keepDims: true })).cast(dtype)));

  const fusing = [
    (x) => combine(x, beside(x)),
    (x) => combine(beside(x), x),
    (x) => combine(x, earlier(x)),
    (x) => combine(x, 3),
    (x) => combine(x, settle(arange(x.shape.at(-1)).cast(dtype))),
    (x) => x[random.pick(['abs', 'sign', 'tanh', 'sigmoid', 'sin'])](),
    (x) => settle(x.less(beside(x))).where(x, 1),
    (x) => x.cast(random.pick(DTYPES)),
    (x) => lessReduced(x, x),
    (x) => lessReduced(x, earlier(x)),
    (x) => lessReduced(x, settle(x.mul(x))),
    (x) => x.softmax(axisOf(x)),
  ];
  const breaking = [
    (x) => x.transpose(random.shuffled(x.shape.keys())),
    (x) => x.reshape(random.shuffled(x.shape)),
    (x) => x.flip(axisOf(x)),
    (x) => x.cumsum(axisOf(x)),
    (x) => (x.shape[0] > 1 ? concat([x.slice('1:'), x.slice(':1')]) : x),
    (x) =>
      x.shape.at(-1) > 64 ? x : x.matmul(leaf(random, dtype, [x.shape.at(-1), x.shape.at(-1)])),
  ];
  const endings = [
    (x) => x,
    (x) => reduce(x),
    (x) => reduce(x),
    (x) => x.argmax(axisOf(x)),
    (x) => x.argtopk(1, axisOf(x)),
  ];
  const allowed = random.below(2) ? fusing : [...fusing, ...breaking];
  for (let left = 2 + random.below(7); left > 0; left--)
    values.push(settle(random.pick(allowed)(values.at(-1))));
  const roots = random.below(4) ? [values.at(-1)] : [values.at(-1), random.pick(values)];
  return materialize(roots.map((root) => random.pick(endings)(root)));
}

test('fusion never changes a bit', () => {
  for (let seed = 0; seed < GRAPHS; seed++) {
    scope(() => {
      const fused = buildGraph(seed, (value) => value);
      const stepwise = buildGraph(seed, (value) => value.materialize());
      fused.forEach((root, i) => expectBits(root.data(), stepwise[i].data(), `graph ${seed}`));
    });
  }
});

test.each([1, 15, 5000, 300_001])('logic on %d stored flags', (length) => {
  const flags = (period) =>
    Uint8Array.from({ length: length + 1 }, (_, at) => Number(at % period === 0));
  const [a, b, c] = [2, 3, 5].map(flags);
  const [x, y, z] = [a, b, c].map((each) => tensor(each, { dtype: 'bool' }).slice('1:'));
  const expected = a.map((flag, at) => ((flag & b[at]) | (c[at] ^ 1)) ^ flag).subarray(1);
  expect(Buffer.from(x.and(y).or(z.not()).xor(x).data()).equals(expected)).toBe(true);
});
