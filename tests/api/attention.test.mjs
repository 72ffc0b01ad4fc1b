import {
  compile,
  dim,
  full,
  grad,
  jvp,
  materialize,
  scalar,
  slot,
  stats,
  tensor,
  vmap,
  zeros,
} from 'lazuli';
import { attention } from 'lazuli/nn';
import { startEngine } from './support/engine.mjs';
import { codeOf } from './support/errors.mjs';
import { Random } from './support/random.mjs';

await startEngine();

/** With all the scores stored, in f64. `isSeen` and `bias` take an example, a query and a key. */
function written(q, k, v, isSeen, bias = () => 0) {
  const [batch, heads, queries, width] = q.shape;
  const range = (count, make) => Array.from({ length: count }, (_, at) => make(at));
  const table = (entry) =>
    tensor(range(batch, (b) => [range(queries, (i) => range(k.shape[2], (j) => entry(b, i, j)))]));
  const [keys, values] = [k, v].map((x) => x.cast('f64').repeat(heads / x.shape[1], 1));
  const scores = q.cast('f64').matmul(keys.swapAxes(2, 3)).div(Math.sqrt(width)).add(table(bias));
  const weights = table(isSeen).where(scores.exp(), 0);
  return weights.div(weights.sum(-1, { keepDims: true }).maximum(1e-300)).matmul(values);
}

function expectNear(actual, expected, error) {
  expect(actual.shape).toEqual(expected.shape);
  expect(actual.sub(expected).maxAbs().item()).toBeLessThan(error);
}

test.each(Array.from({ length: 40 }, (_, seed) => seed))(
  'attention and its gradients, seed %d',
  (seed) => {
    const random = new Random(seed);
    const dtype = random.pick(['f32', 'f32', 'f32', 'f64', 'f16']);
    const [queries, keys] = [random.pick([1, 1, 2, 7, 97, 150]), random.pick([1, 3, 16, 133, 301])];
    const [shared, sharers] = [random.pick([1, 2]), random.pick([1, 3])];
    const width = random.pick([1, 5, 16]);
    const q = random.uniform(dtype, [2, queries, shared * sharers, width]).swapAxes(1, 2);
    const k = random.uniform(dtype, [2, shared, keys, width]);
    const v = random.uniform(dtype, [2, shared, keys, random.pick([1, 6, 24])]);
    const causal = random.pick([false, true]);
    const lengths = random.pick([
      [keys, keys],
      [random.below(keys + 1), random.below(keys + 1)],
    ]);
    const [sees, adds] = [(b, i, j) => (b + j) % 3 > 0, (b, i, j) => ((i + j) % 5) / 4 - 0.5];
    const maskOf = (entry, batch, rows, options) =>
      tensor(
        Array.from({ length: batch * rows * keys }, (_, at) =>
          entry(Math.floor(at / keys / rows), Math.floor(at / keys) % rows, at % keys),
        ),
        { shape: [batch, 1, rows, keys], ...options },
      );
    const kind = keys > 1 ? random.pick(['none', 'bool', 'i64', 'f64', 'added']) : 'none';
    const mask =
      { none: undefined, added: maskOf(adds, 1, queries) }[kind] ??
      (kind === 'none' ? undefined : maskOf(sees, 2, 1, { dtype: kind }));
    const isSeen = (b, i, j) =>
      j < lengths[b] - (causal ? queries - 1 - i : 0) &&
      (['none', 'added'].includes(kind) || sees(b, i, j));

    const actual = attention(q, k, v, { causal, mask, length: lengths });
    const expected = written(q, k, v, isSeen, kind === 'added' ? adds : undefined);
    const error = { f16: 2e-3, f32: 2e-6, f64: 1e-14 }[dtype];
    expect(actual.dtype).toBe(dtype);
    expectNear(actual, expected, error);
    const weights = random.uniform(dtype, actual.shape);
    const [ours, theirs] = [actual, expected].map((y) =>
      materialize(grad(y.mul(weights).sum(), [q, k, v])),
    );
    ours.forEach((each, at) =>
      expectNear(each, theirs[at], 10 * error * (1 + theirs[at].maxAbs().item())),
    );
  },
);

const random = new Random(99);
const [q, k, v] = [5, 9, 9].map((tokens) => random.uniform('f32', [1, 2, tokens, 8]));

test('what lies past the length, or behind the mask, does not count', () => {
  const expected = written(q, k, v, (b, i, j) => j < 4);
  const spoilt = (x) => x.withSlice([null, null, '4:'], NaN);
  const run = compile((keys, values, length) => attention(q, keys, values, { length }));
  expectNear(run(spoilt(k), spoilt(v), scalar(4)), expected, 1e-6);
  expectNear(attention(q, spoilt(k), v, { mask: [1, 1, 1, 1, 0, 0, 0, 0, 0] }), expected, 1e-6);
  for (const length of [-1, 10])
    expect(codeOf(() => run(k, v, scalar(length)))).toBe('IndexOutOfBounds');
  expect(
    attention(q, k.slice(null, null, ':0'), v.slice(null, null, ':0'))
      .maxAbs()
      .item(),
  ).toBe(0);
});

test('large scores do not overflow, and a NaN shows', () => {
  const values = tensor([[1], [2]], { dtype: 'f32' });
  expect(attention(full([1, 1], 1e18, { dtype: 'f32' }), values, values).toArray()).toEqual([[2]]);
  expect(attention(values.mul(NaN), values, values).toArray()).toEqual([[NaN], [NaN]]);
});

test('it takes symbolic lengths, vmap and jvp', () => {
  const expected = written(q, k, v, (b, i, j) => j <= i + 4);
  const causal = (...operands) => attention(...operands, { causal: true });
  const slots = ['n', 'm', 'm'].map((name) => slot([1, 2, dim(name), 8], 'f32'));
  expectNear(
    causal(...slots)
      .intoSkeleton(slots)
      .run([q, k, v]),
    expected,
    1e-6,
  );
  expectNear(vmap(causal)(q, k, v), expected, 1e-6);
  const [, tangent] = jvp((x) => causal(x, k, v), [q], [q]);
  const moved = (step) => written(q.cast('f64').mul(1 + step), k, v, (b, i, j) => j <= i + 4);
  expectNear(tangent, moved(1e-6).sub(moved(-1e-6)).div(2e-6), 1e-5);
});

test('shapes that do not fit are refused', () => {
  const of = (...shape) => zeros(shape, { dtype: 'f32' });
  for (const bad of [
    () => attention(q, of(1, 2, 9, 7), v),
    () => attention(q, k, of(1, 2, 8, 8)),
    () => attention(of(1, 3, 5, 8), k, v),
    () => attention(q, k, v, { mask: of(4, 9) }),
    () => attention(q, k, v, { length: [1, 2, 3] }),
  ])
    expect(codeOf(bad)).toBe('CannotBroadcast');
});

test('neither direction stores all the scores', () => {
  const long = random.uniform('f32', [4096, 4]);
  const before = stats().peakBytes;
  materialize(grad(attention(long, long, long).square().sum(), [long]));
  expect(stats().peakBytes - before).toBeLessThan(4096 * 4096);
});
