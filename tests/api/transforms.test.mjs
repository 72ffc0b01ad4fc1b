// vmap, jvp, jacobian and hessian. Each operation's rule is tested beside its gradient, and in the
// conformance cases.
import * as lazuli from 'lazuli';
import { expectClose, expectValues } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { codeOf, errorOf } from './support/errors.mjs';
import { Random } from './support/random.mjs';

await startEngine();
const { arange, compile, complex, dim, grad, hessian, iterate, jacobian, jvp, linalg } = lazuli;
const { materialize, ones, rng, slot, stack, tensor, vmap, zeros } = lazuli;
const random = new Random(16);

const looped = (fn, ...batches) =>
  stack(batches[0].unstack().map((_, at) => fn(...batches.map((x) => x.slice(at)))));

describe('vmap', () => {
  test('takes and gives trees, along any axis, beside arguments that it leaves alone', () => {
    const affine = vmap(({ x }, scale, rows) => ({ y: [x.mul(scale).add(rows.get('b'))], n: 7 }), {
      inAxes: [1, null, 0],
    });
    const x = arange(6).reshape([2, 3]);
    const { y, n } = affine({ x }, 10, new Map([['b', tensor([1, 2, 3])]]));
    expect(y[0].toArray()).toEqual([[1, 31], [12, 42], [23, 53]]); // prettier-ignore
    expect(n.toArray()).toEqual([7, 7, 7]);
  });

  test('nests, and has as many steps for any batch', () => {
    const distance = (a, b) => a.sub(b).abs().sum();
    const pairs = vmap(vmap(distance, { inAxes: [null, 0] }), { inAxes: [0, null] });
    const points = tensor([0, 0, 1, 2, 5, 5], { shape: [3, 2] });
    expect(pairs(points, points).toArray()).toEqual([[0, 3, 10], [3, 0, 7], [10, 7, 0]]); // prettier-ignore
    const stepsFor = (count) => pairs(ones([count, 2]), points).explain().steps.length;
    expect(stepsFor(500)).toBe(stepsFor(3));
  });

  test('works in compile, around it, over a symbolic batch and over none', () => {
    const unit = (v) => v.div(v.abs().max()).sort();
    const x = random.uniform('f64', [4, 5]);
    const expected = looped(unit, x).data();
    const batch = slot([dim('n'), 5], 'f64');
    expectValues(compile(vmap(unit))(x).data(), expected);
    expectValues(vmap(compile(unit))(x).data(), expected);
    expectValues(vmap(unit)(batch).intoSkeleton([batch]).run([x]).data(), expected);
    expect(vmap(unit)(zeros([0, 5])).materialize().shape).toEqual([0, 5]);
  });

  test('keeps the examples of integer operations apart', () => {
    const indices = tensor([0, 2, 2, 1, 1, 1, 0, 0, 2], { shape: [3, 3], dtype: 'i32' });
    const sorted = tensor([0, 1, 2, -5, 0.5, NaN, 1, 1, 1], { shape: [3, 3] });
    for (const fn of [
      (i) => i.bincount(3),
      (i, x) => i.bincount(3, { weights: x }),
      (i, x) => x.searchSorted(i),
      (i, x) => x.searchSorted(x.flip(), { side: 'right' }),
      (i, x) => x.take(i),
      (i, x) => x.withAt([i], x, { combine: 'add' }),
      (i) => i.bitcast('u8').slice('::4'),
    ])
      expectValues(vmap(fn)(indices, sorted).data(), looped(fn, indices, sorted).data(), `${fn}`);
    for (const stray of [-1, 3]) {
      const counts = vmap((i) => i.bincount(3))(indices.withSlice([1, 1], stray));
      expect(codeOf(() => counts.data())).toBe('IndexOutOfBounds');
    }
  });

  test('gives each example its own random numbers, unless they were drawn outside', () => {
    const generator = rng(1);
    const outside = generator.uniform([2]);
    const inLoop = (x) => iterate(() => generator.uniform([2]), x, { count: 2 }).state;
    const draws = vmap((x) => [generator.uniform([2]), inLoop(x), outside])(zeros([50, 2]));
    expect(draws.map((each) => new Set(each.data()).size)).toEqual([100, 100, 2]);
  });

  test('maps a loop with its history', () => {
    const grow = (rate) =>
      iterate(
        ({ x, t }) => ({ x: x.mul(rate), t: t.add(1) }),
        { x: 1, t: 0 },
        {
          count: 3,
          record: (state) => state,
        },
      );
    const { state, history, steps } = materialize(vmap(grow)(tensor([2, 3])));
    expect([state.x, history.x, history.t, steps].map((each) => each.toArray())).toEqual([
      [8, 27],
      [[2, 4, 8], [3, 9, 27]], // prettier-ignore
      [[1, 2, 3], [1, 2, 3]], // prettier-ignore
      [3, 3],
    ]);
  });

  test('stops each example of a loop at its own step', () => {
    const collatz = (start) =>
      iterate((n) => n.mod(2).equal(0).where(n.div(2), n.mul(3).add(1)), start, {
        until: (n) => n.equal(1),
        count: 100,
      });
    const { state, steps } = vmap(collatz)(tensor([1, 6, 27, 7]));
    expect([state.toArray(), steps.toArray()]).toEqual([[1, 1, 53, 1], [0, 8, 100, 16]]); // prettier-ignore
    const doubled = (count) => iterate((x) => x.mul(2), 1, { count }).state;
    expect(vmap(doubled)(tensor([0, 3, 1], { dtype: 'i32' })).toArray()).toEqual([1, 8, 2]);
  });

  test('takes no step past the end of an example, where it would fail', () => {
    const total = (row, start) =>
      iterate(([at, sum]) => [at.add(1), sum.add(row.take(at))], [start, 0], {
        until: ([at]) => at.equal(3),
      }).state[1];
    const starts = tensor([3, 0, 2], { dtype: 'i32' });
    expect(vmap(total)(arange(9, { dtype: 'f64' }).reshape([3, 3]), starts).toArray()).toEqual([
      0, 12, 8,
    ]);
  });

  test.each([
    [() => vmap((x) => x)(tensor(1)), 'AxesOutOfBounds', 'argument 0, of f64[], has no axis 0'],
    [() => vmap((x) => x)(ones([2]), ones([3])), 'CannotBroadcast', 'argument 1 has 3 examples'],
    [() => vmap((x) => x)(ones([2]), 5), 'InvalidArgument', 'give null for it in inAxes'],
    [() => vmap((x) => x, { inAxes: [0, 0] })(ones([2])), 'InvalidArgument', 'for 1 arguments'],
    [() => vmap((x) => x, { inAxes: [null] })(ones([2])), 'InvalidArgument', 'no examples'],
    [() => vmap((x) => x, { inAxes: 'a' }), 'InvalidArgument', 'inAxes'],
    [() => vmap(() => undefined)(ones([2])), 'InvalidArgument', "function's result"],
    [() => vmap((x) => x.item())(ones([2])), 'InvalidArgument', 'needs values at once'],
  ])('refuses %s', (call, code, text) => {
    expect(errorOf(call)).toMatchObject({ code, message: expect.stringContaining(text) });
  });
});

describe('jvp', () => {
  test('takes trees and numbers, and holds what the function captures still', () => {
    const x = tensor([1, 2]);
    const [value, slope] = jvp(
      ({ a }, b) => ({ product: a.mul(b).mul(x), place: a.argmax() }),
      [{ a: x }, 3],
      [{ a: tensor([1, 0]) }, 10],
    );
    expect([value.product.toArray(), slope.product.toArray()]).toEqual([[3, 12], [13, 40]]); // prettier-ignore
    expect([value.place.item(), slope.place.item()]).toEqual([1, 0]);
  });

  test('passes through a loop that has a test', () => {
    const root = (a) =>
      iterate((x) => x.add(a.div(x)).div(2), a, {
        until: (x) => x.mul(x).sub(a).abs().less(1e-14),
      }).state;
    expectClose(stack(jvp(root, [9], [1])).data(), [3, 1 / 6], 1e-13);
  });

  test('nests, and has a gradient', () => {
    const slopeOf = (fn) => (x) => jvp(fn, [x], [1])[1];
    const [x, cube] = [tensor(2), (t) => t.pow(3)];
    expect(slopeOf(slopeOf(cube))(x).item()).toBe(12);
    expect(grad(slopeOf(cube)(x), [x])[0].item()).toBe(12);
    const first = (t) =>
      stack([t, t.mul(0)])
        .softmax()
        .slice(0);
    const s = 1 / (1 + Math.exp(-2));
    expectClose(grad(slopeOf(first)(x), [x])[0].data(), [s * (1 - s) * (1 - 2 * s)], 1e-13);
  });

  test('follows complex values', () => {
    const z = complex(tensor([1, 2]), tensor([3, -1]));
    const direction = complex(tensor([0, 1]), tensor([1, 0]));
    const [, slope] = jvp((w) => w.prod(), [z], [direction]);
    expect(slope.item()).toEqual({ re: 2, im: 5 });
  });

  test('gives the slope of eigenvalues and singular values', () => {
    const m = tensor([2, 0, 0, 5], { shape: [2, 2] });
    const direction = tensor([1, 7, 7, 3], { shape: [2, 2] });
    for (const [fn, expected] of [
      [(a) => linalg.eigh(a)[0], [1, 3]],
      [(a) => linalg.eig(a)[0].real().sort(), [1, 3]],
      [(a) => linalg.svd(a)[1], [3, 1]],
    ])
      expectClose(jvp(fn, [m], [direction])[1].data(), expected, 1e-13, `${fn}`);
  });

  test.each([
    [() => jvp((x) => x, ones([2]), ones([2])), 'InvalidArgument', 'one for each argument'],
    [() => jvp((x) => x, [ones([2])], [ones([3])]), 'InvalidArgument', 'tangents[0] is f64[3]'],
    [() => jvp((x) => x, [ones([2])], []), 'InvalidArgument', 'is nothing'],
    [() => jvp((x) => x, [1n], [1n]), 'UnsupportedDType', 'only floats'],
    [() => jvp((x) => x.bitcast('i64').bitcast('f64'), [1], [1]), 'InvalidArgument', 'bitcast'],
  ])('refuses %s', (call, code, text) => {
    expect(errorOf(call)).toMatchObject({ code, message: expect.stringContaining(text) });
  });
});

describe('jacobian and hessian', () => {
  test("give Rosenbrock's Hessian", () => {
    const p = tensor([1, 1]);
    const [x, y] = p.unstack();
    const loss = x.sub(1).square().add(y.sub(x.square()).square().mul(100));
    expect(hessian(loss, p).toArray()).toEqual([[802, -400], [-400, 200]]); // prettier-ignore
  });

  test('give zeros where nothing depends', () => {
    const x = tensor([1, 2], { dtype: 'f32' });
    expect(hessian(x.sum(), x).toArray()).toEqual([[0, 0], [0, 0]]); // prettier-ignore
    const unrelated = jacobian(ones([3]), x).materialize();
    expect([unrelated.dtype, unrelated.shape, unrelated.any().item()]).toEqual([
      'f32',
      [3, 2],
      false,
    ]);
  });

  test('keep an infinite slope in its own element', () => {
    const x = tensor([0, 4]);
    const expected = [Infinity, 0, 0, 0.25];
    expectValues(jacobian(x.sqrt(), x).data(), expected);
    expectValues(jacobian(x.sqrt().tile([3]), x).data(), [expected, expected, expected].flat());
  });

  test('need no square of the residuals, in fitting a curve', () => {
    const t = arange(200_000, { dtype: 'f64' });
    for (const p of [tensor([2, 3]), tensor([0, 2, 3]).slice('1:')]) {
      const line = t.mul(p.slice(0)).add(p.slice(1).square());
      expect(jacobian(line, p).slice(-1).toArray()).toEqual([199_999, 6]);
    }
  });

  test('are in a strided value alone, and not in the others that share its data', () => {
    const base = tensor([1, 2, 3, 4]);
    const x = base.slice('::2');
    const y = x.flip().mul(base.slice(':2')).tile([3]);
    expect(jacobian(y, x).slice(':2').toArray()).toEqual([[0, 1], [2, 0]]); // prettier-ignore
  });

  test('refuse what grad does', () => {
    const x = tensor([1, 2]);
    expect(codeOf(() => jacobian(x.cast('i32'), x))).toBe('UnsupportedDType');
    expect(codeOf(() => hessian(x, x))).toBe('InvalidArgument');
    expect(codeOf(() => jacobian(compile((t) => t.exp())(x), x))).toBe('InvalidArgument');
  });
});
