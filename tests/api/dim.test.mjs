import { arange, concat, dim, ones, SkeletonPromise, slot, tensor, zeros } from 'lazuli';
import { startEngine } from './support/engine.mjs';
import { codeOf } from './support/errors.mjs';
import { Random } from './support/random.mjs';

await startEngine();
const [n, m] = [dim('n'), dim('m')];

test('random expressions evaluate as integers do', () => {
  const random = new Random(1);
  const floor = (a, b) => Math.floor(a / b);
  const operations = {
    add: (a, b) => a + b,
    sub: (a, b) => a - b,
    mul: (a, b) => a * b,
    floorDiv: floor,
    ceilDiv: (a, b) => Math.ceil(a / b),
    mod: (a, b) => a - b * floor(a, b),
  };
  for (let round = 0; round < 400; round++) {
    const sizes = { n: random.below(30), m: random.below(30) };
    const terms = [
      [n, sizes.n],
      [m, sizes.m],
    ];
    for (let step = 0; step < 5; step++) {
      const [name, constant] = [random.pick(Object.keys(operations)), 1 + random.below(6)];
      const [left, right] = [
        terms.at(-1),
        /Div|mod/.test(name) || random.below(2)
          ? [constant, constant]
          : random.pick(terms.slice(0, 4)),
      ];
      terms.push([left[0][name](right[0]), operations[name](left[1], right[1]) + 0]);
    }
    const [size, expected] = terms.at(-1);
    expect([String(size), size.evaluate(sizes)]).toEqual([String(size), expected]);
  }
});

test('equal polynomials are the same size', () => {
  expect(dim('n')).toBe(n);
  expect(n.add(m).mul(n.sub(m))).toBe(n.mul(n).sub(m.mul(m)));
  expect(n.mul(4).add(2).floorDiv(2)).toBe(n.mul(2).add(1));
  expect(n.sub(n).evaluate()).toBe(0);
  expect(String(n.mul(2).add(1))).toMatch(/^2.?n \+ 1$/);
});

test('bad arguments', () => {
  for (const call of [
    () => dim(''),
    () => dim(3),
    () => n.add(0.5),
    () => n.add('1'),
    () => n.floorDiv(m),
    () => n.evaluate({}),
    () => n.evaluate({ n: 1.5 }),
  ]) {
    expect(codeOf(call)).toBe('InvalidArgument');
  }
  expect(codeOf(() => n.mod(0))).toBe('DivisionByZero');
  expect(
    codeOf(() =>
      n
        .mul(n)
        .mul(n)
        .evaluate({ n: 2 ** 30 }),
    ),
  ).toBe('LimitExceeded');
});

test('sizes flow through operations', () => {
  const x = slot([n, 6], 'f32');
  expect(x.size).toBe(n.mul(6));
  expect(x.reshape([-1, 2]).shape).toEqual([n.mul(3), 2]);
  expect(concat([x, slot([m, 6], 'f32')]).shape).toEqual([n.add(m), 6]);
  expect(x.slice('1:').shape).toEqual([n.sub(1), 6]);
  expect(x.slice('::2').shape[0]).toBe(n.ceilDiv(2));
  expect(x.matmul(x.transpose()).shape).toEqual([n, n]);
  expect(x.sum(0).shape).toEqual([6]);
  expect(x.slidingWindow(3, { axis: 0 }).shape).toEqual([n.sub(2), 6, 3]);
  expect(x.transpose().strides).toEqual([1, 6]);
});

test('a symbol never broadcasts as 1', () => {
  expect(codeOf(() => slot([n], 'f64').add(ones([3])))).toBe('CannotBroadcast');
  expect(codeOf(() => slot([n], 'f64').add(slot([m], 'f64')))).toBe('CannotBroadcast');
  expect(codeOf(() => slot([2, n], 'f64').matmul(slot([m, 2], 'f64')))).toBe('CannotMatMul');
});

test('a size may be a shape, a scalar or an element', () => {
  const x = slot([n], 'f32');
  const run = (value) =>
    value
      .intoSkeleton([x])
      .run([ones([3], { dtype: 'f32' })])
      .toArray();
  expect(tensor([n, 3])).toBeInstanceOf(SkeletonPromise);
  expect(run(tensor([[n, 4]]))).toEqual([[3n, 4n]]);
  expect(run(x.mul(n.add(1)))).toEqual([4, 4, 4]);
  expect(run(zeros([n.sub(1)]))).toEqual([0, 0]);
  expect(run(arange(n).take(n.sub(1)))).toBe(2);
});

test.each([
  [(x) => x.slice(':5'), 5],
  [(x) => x.slice('-5:'), 5],
  [(x) => x.slice('2:'), 2],
  [(x) => x.slice(3), 4],
  [(x) => x.slice(-2).add(1), 2],
  [(x) => x.topk(4), 4],
  [(x) => x.slidingWindow(4).sum(), 4],
  [(x) => x.withSlice([2], 0), 3],
  [(x) => x.max(), 1],
  [(x) => x.argmin(), 1],
  [(x) => x.reshape([-1, 2]), 2],
  [(x) => x.squeeze(0), 1],
  [(x) => zeros([x.shape[0].sub(3)]), 3],
])('%s needs a size of %i, which is checked at run', (build, least) => {
  const x = slot([n], 'f64');
  const skeleton = build(x).intoSkeleton([x]);
  expect(skeleton.run([ones([least])]).dtype).toBe(build(x).dtype);
  expect(codeOf(() => skeleton.run([ones([least - 1])]))).toBe('SlotMismatch');
  expect(codeOf(() => skeleton.compose([ones([least - 1])]).materialize())).toBe('SlotMismatch');
});

test('a size that its dtype cannot hold is refused at run', () => {
  const x = slot([n], 'u8');
  const skeleton = x.add(n).max().intoSkeleton([x]);
  expect(skeleton.run([zeros([255], { dtype: 'u8' })]).item()).toBe(255);
  expect(codeOf(() => skeleton.run([zeros([256], { dtype: 'u8' })]))).toBe('SlotMismatch');
});
