import {
  arange,
  BakedPromise,
  concat,
  dim,
  intoSkeleton,
  materialize,
  ones,
  scope,
  SkeletonPromise,
  SkeletonSlot,
  slot,
  stats,
  tensor,
} from 'lazuli';
import { expectBits } from './support/compare.mjs';
import { costOf, opsOf, startEngine } from './support/engine.mjs';
import { codeOf, errorOf } from './support/errors.mjs';
import { Random } from './support/random.mjs';

await startEngine();
const n = dim('n');
const [a, b] = [slot([n], 'f64'), slot([n], 'f64')];
const read = (tensors) => tensors.map((result) => result.toArray());

test('a slot beneath any operand makes a SkeletonPromise, which cannot run or be read', () => {
  const [x, s] = [tensor([1, 2]), tensor([1, 2]).toSlot()];
  expect(s).toBeInstanceOf(SkeletonSlot);
  for (const value of [
    s.neg(),
    x.add(s),
    x.greater(1).where(0, s),
    concat([x, s]),
    x.take(s.cast('i32')),
    x.matmul(s),
    ...s.maxWithIndices(),
  ]) {
    expect(value).toBeInstanceOf(SkeletonPromise);
    for (const method of ['materialize', 'materializeAsync', 'data', 'toArray', 'item', 'cache'])
      expect(codeOf(() => value[method]())).toBe('InvalidArgument');
    expect(codeOf(() => materialize([value]))).toBe('InvalidArgument');
  }
});

test('one plan serves every size, and matches the lazy result', () => {
  const random = new Random(1);
  const w = random.whole('f32', [20, 30]);
  const build = (x) => {
    const scores = concat([x, x.flip(0)])
      .matmul(w)
      .relu();
    return [
      scores.softmax(),
      scores.argtopk(3),
      scores.sum(0),
      scores.reshape([-1, 10]).cumsum(0),
      x.matmul(x.transpose()).mean(),
    ];
  };
  const rows = slot([n, 20], 'f32');
  const skeleton = intoSkeleton(build(rows), [rows]);
  for (const count of [3, 0, 1, 2, 67, 1031, 4, 5, 6, 7, 3]) {
    const x = random.whole('f32', [count, 20]);
    let results;
    expect(costOf(() => (results = skeleton.run([x]))).plansBuilt).toBe(0);
    materialize(build(x)).forEach((expected, i) => {
      expect(results[i].shape).toEqual(expected.shape);
      expectBits(results[i].data(), expected.data(), `output ${i} at ${count}`);
    });
  }
});

test('run takes any strides without planning, and promises too', () => {
  const skeleton = a.sub(b).intoSkeleton([a, b]);
  const inputs = materialize([tensor([1, 2, 3]).flip(0), tensor(1).broadcast([3])]);
  expect(costOf(() => expect(skeleton.run(inputs).toArray()).toEqual([2, 1, 0])).plansBuilt).toBe(
    0,
  );
  expect(skeleton.run([arange(2).add(5), arange(3).materialize().slice('1:')]).toArray()).toEqual([
    4, 4,
  ]);
});

test('runs leave no scratch behind, and do not touch their inputs or earlier results', () => {
  const skeleton = a.cumsum().flip(0).add(1).intoSkeleton([a]);
  const x = tensor([1, 2]);
  const first = skeleton.run([x]);
  const { liveBytes } = stats();
  for (let i = 0; i < 10; i++) scope(() => void skeleton.run([tensor([i, i])]));
  expect(stats().liveBytes).toBe(liveBytes);
  expect(read([x, first])).toEqual([
    [1, 2],
    [4, 2],
  ]);
});

test('a slot may be unused, and an output repeated, a slot or a constant', async () => {
  const doubled = a.mul(2);
  const skeleton = intoSkeleton(
    [doubled, doubled, a, a.slice('1:'), tensor([7]), arange(2)],
    [b, a],
  );
  const inputs = [tensor([0, 0]), tensor([9, 1, 2]).slice('1:')];
  const expected = [[2, 4], [2, 4], [1, 2], [2], [7], [0, 1]];
  expect(read(skeleton.run(inputs))).toEqual(expected);
  expect(read(await skeleton.runAsync(inputs))).toEqual(expected);
  expect(read(skeleton.compose(inputs))).toEqual(expected);
});

test('what has no slot beneath it runs once', () => {
  const cached = arange(3).cumsum().cache();
  const skeleton = a.add(cached.sum()).add(arange(5).sort().max()).intoSkeleton([a]);
  expect(costOf(() => expect(skeleton.run([tensor([1])]).item()).toBe(9)).cpuSteps).toBe(1);
});

test('sizes are solved from the inputs', () => {
  const [odd, grid] = [slot([n.mul(2).add(1)], 'f64'), slot([n.mul(dim('m'))], 'f64')];
  const skeleton = tensor([n, dim('m')]).intoSkeleton([grid, odd]);
  expect(skeleton.run([ones([12]), ones([7])]).toArray()).toEqual([3n, 4n]);
  expect(codeOf(() => skeleton.run([ones([12]), ones([6])]))).toBe('SlotMismatch');
  expect(codeOf(() => skeleton.run([ones([13]), ones([7])]))).toBe('SlotMismatch');
});

test('wrong slots and inputs are refused', () => {
  const skeleton = a.add(b).intoSkeleton([a, b]);
  const x = ones([2]);
  for (const method of ['run', 'compose']) {
    expect(codeOf(() => skeleton[method]([x]))).toBe('IncorrectSlotAmount');
    expect(codeOf(() => skeleton[method]([x, x.cast('f32')]))).toBe('SlotMismatch');
    expect(codeOf(() => skeleton[method]([x, ones([2, 1])]))).toBe('SlotMismatch');
    expect(errorOf(() => skeleton[method]([x, ones([3])]))).toMatchObject({
      code: 'SlotMismatch',
      message: expect.stringMatching(/\[3\].*n = 2/),
    });
    expect(codeOf(() => skeleton[method]([x, 1]))).toBe('InvalidArgument');
    expect(codeOf(() => skeleton[method](x))).toBe('InvalidArgument');
  }
  expect(codeOf(() => skeleton.run([a, b]))).toBe('InvalidArgument');
  expect(codeOf(() => a.add(b).intoSkeleton([a]))).toBe('SlotMismatch');
  expect(codeOf(() => a.add(dim('m')).intoSkeleton([a]))).toBe('SlotMismatch');
  expect(codeOf(() => a.neg().intoSkeleton([a, a]))).toBe('SlotMismatch');
  expect(codeOf(() => a.neg().intoSkeleton([a.neg()]))).toBe('InvalidArgument');
});

describe('compose', () => {
  const affine = a.mul(2).add(b).intoSkeleton([a, b]);

  test('gives a BakedPromise that fuses with the graph around it', () => {
    const x = tensor([1, 2]);
    const baked = affine.compose([x.neg(), x]);
    expect(baked).toBeInstanceOf(BakedPromise);
    expect(opsOf(baked.sum())).toEqual([['neg', 'mul', 'add', 'sum']]);
    expect(baked.cache().toArray()).toEqual([-1, -2]);
  });

  test('over slots gives a SkeletonPromise, even with sizes in terms of its own symbols', () => {
    const doubled = concat([a, b]);
    const nested = affine.compose([doubled, affine.compose([doubled, doubled])]);
    expect(nested).toBeInstanceOf(SkeletonPromise);
    expect(nested.shape).toEqual([n.mul(2)]);
    expect(
      nested
        .intoSkeleton([a, b])
        .run([tensor([1]), tensor([2])])
        .toArray(),
    ).toEqual([5, 10]);
  });

  test('over an unused slot still gives a SkeletonPromise', () => {
    const unused = slot([], 'f64');
    const composed = a
      .neg()
      .intoSkeleton([a, unused])
      .compose([tensor([1]), unused]);
    expect(composed).toBeInstanceOf(SkeletonPromise);
    expect(
      composed
        .intoSkeleton([unused])
        .run([tensor(0)])
        .toArray(),
    ).toEqual([-1]);
  });

  test('views of a slot see a strided operand in its own order', () => {
    const grid = slot([n, dim('m')], 'f64');
    const skeleton = intoSkeleton(
      [grid.view([-1]).slice('1:'), grid.transpose().add(0), grid.mean(0)],
      [grid],
    );
    const strided = tensor([
      [1, 2],
      [3, 4],
      [5, 6],
    ]).transpose();
    expect(read(skeleton.compose([strided]))).toEqual([
      [3, 5, 2, 4, 6],
      [
        [1, 2],
        [3, 4],
        [5, 6],
      ],
      [1.5, 3.5, 5.5],
    ]);
  });
});
