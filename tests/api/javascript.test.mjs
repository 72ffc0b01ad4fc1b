// How values meet JavaScript's operators, JSON, iteration and loose calling rules.
import * as lazuli from 'lazuli';
import * as io from 'lazuli/io';
import { costOf, startEngine } from './support/engine.mjs';
import { codeOf, errorOf } from './support/errors.mjs';

await startEngine();
const { dim, fft, linalg, rng, slot, tensor } = lazuli;

const x = tensor([1, 2, 3]);
const matrix = tensor([
  [1, 2],
  [3, 4],
]);

describe('an operator', () => {
  test.each([
    () => x.sum() > 1,
    () => x * 2,
    () => x + x,
    () => -x.toSlot(),
    () => x == 1,
    () => Number(x.sum().cache()),
    () => Math.sqrt(x.sum()),
    () => [x.max(), x.min()].sort((a, b) => a - b),
  ])('%s is refused, naming item()', (use) => {
    expect(errorOf(use)).toMatchObject({
      code: 'InvalidArgument',
      message: expect.stringMatching(/mul\(\).*item\(\)/),
    });
  });

  test('on a size is refused, naming its methods', () => {
    expect(errorOf(() => dim('n') - 1).message).toMatch(/sub\(\)/);
    expect(codeOf(() => slot([dim('n')], 'f32').shape[0] > 1)).toBe('InvalidArgument');
  });

  test('leaves templates and String() to print', () => {
    expect([`${x}`, String(x)]).toEqual([x.toString(), x.toString()]);
    expect(`${x}`).toContain('[1, 2, 3]');
    expect(`${dim('n')}`).toBe('n');
  });
});

test('JSON holds the values', () => {
  expect(JSON.stringify({ x, twice: matrix.mul(2), any: x.greater(2).any() })).toBe(
    '{"x":[1,2,3],"twice":[[2,4],[6,8]],"any":true}',
  );
  expect(JSON.stringify(tensor([7n, 2n ** 53n + 1n]))).toBe('[7,"9007199254740993"]');
  expect(codeOf(() => JSON.stringify(x.toSlot()))).toBe('InvalidArgument');
});

describe('iteration', () => {
  test('gives the elements of a vector', () => {
    expect(Float32Array.from(x)).toEqual(Float32Array.of(1, 2, 3));
    expect(new Float64Array(x.mul(2))).toEqual(Float64Array.of(2, 4, 6));
    expect([...x.greater(1)]).toEqual([false, true, true]);
    expect([...tensor([0.5], { dtype: 'f16' }), ...tensor([1n])]).toEqual([0.5, 1n]);
  });

  test('gives the rows of a matrix, and computes a promise once', () => {
    expect([...matrix].map((row) => row.toArray())).toEqual(matrix.toArray());
    const rows = [...matrix.matmul(matrix)];
    const read = () =>
      expect(rows.map((row) => row.toArray())).toEqual([
        [7, 10],
        [15, 22],
      ]);
    expect(costOf(read).cpuSteps).toBe(0);
    expect(codeOf(() => Float32Array.from(matrix))).toBe('InvalidArgument');
  });

  test('works inside compile, and needs a first axis', () => {
    const swap = lazuli.compile(([a, b]) => lazuli.stack([b, a]));
    expect(swap(tensor([1, 2])).toArray()).toEqual([2, 1]);
    expect(codeOf(() => [...tensor(1)])).toBe('InvalidArgument');
    expect(codeOf(() => [...slot([dim('n')], 'f32')])).toBe('InvalidArgument');
  });
});

describe('a surplus argument', () => {
  test.each([
    () => x.floor(2),
    () => x.log(2),
    () => matrix.flip(0, 1),
    () => x.softmax(0, { dtype: 'f32' }),
    () => linalg.det(lazuli.eye(2), { upper: true }),
    () => lazuli.zeros([2], { dtype: 'f32' }, 3),
    () => lazuli.arange(0, 4, 1, 2),
  ])('is refused in %s', (call) => {
    expect(codeOf(call)).toBe('InvalidArgument');
  });

  function* methodsOf(owner) {
    for (let at = owner; at && at !== Object.prototype; at = Object.getPrototypeOf(at)) {
      for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(at)))
        if (typeof value === 'function' && /^[a-z]/.test(name)) yield name;
    }
  }

  // These take any number of indices, are called by the language, or are not public.
  const EXEMPT = [
    'slice',
    'at',
    'get',
    'toJSON',
    'constructor',
    'einsum',
    'broadcastShapes',
    'resultType',
    'derive',
    'derivePair',
  ];
  const input = x.toSlot();
  const valueMethods = Object.getPrototypeOf(lazuli.SkeletonPromise.prototype);

  test.each(
    Object.entries({
      lazuli,
      io,
      linalg,
      fft,
      tensor: x,
      promise: x.neg(),
      cache: x.neg().cache(),
      slot: input,
      skeleton: input.neg().intoSkeleton([input]),
      dim: dim('n'),
      rng: rng(1),
    }),
  )('is refused by every call of %s', async (_, owner) => {
    // A slot has the methods that read only in order to refuse them.
    const isRefused = (name) => owner === input && name in x.neg() && !(name in valueMethods);
    const names = [...methodsOf(owner)].filter(
      (name) => !EXEMPT.includes(name) && !isRefused(name),
    );
    expect(names.length).toBeGreaterThan(1);
    for (const name of names) {
      const call = async () => owner[name](...Array(6).fill(undefined), 'extra');
      await expect(call()).rejects.toMatchObject({
        code: 'InvalidArgument',
        message: expect.stringMatching(`${name}: takes .* argument 7 is 'extra'`),
      });
    }
  });

  test('is not seen in what map passes, or in undefined', () => {
    expect([1, 2].map(lazuli.scalar).map((number) => number.item())).toEqual([1, 2]);
    expect(x.neg(undefined).toArray()).toEqual([-1, -2, -3]);
  });
});

describe('a plain list takes its dtype as a scalar does', () => {
  const BIG = 2n ** 62n;

  test('in searchSorted', () => {
    const sorted = tensor([BIG, BIG + 1n, BIG + 2n], { dtype: 'u64' });
    expect(sorted.searchSorted([BIG + 2n]).toArray()).toEqual([2]);
    expect(sorted.searchSorted(tensor([BIG + 2n, -1n])).toArray()).toEqual([2, 0]);
    const tenths = tensor([0.1, 0.2, 0.3], { dtype: 'f32' });
    expect(tenths.searchSorted([0.2], { side: 'right' }).toArray()).toEqual([2]);
    const bytes = tensor([1, 2, 3], { dtype: 'u8' });
    expect(bytes.searchSorted([-1, 1.5, 300]).toArray()).toEqual([0, 1, 3]);
  });

  test('in histogram', () => {
    const values = tensor([BIG, BIG + 1n, BIG + 1n], { dtype: 'u64' });
    expect(values.histogram([BIG, BIG + 1n, BIG + 2n]).toArray()).toEqual([1, 2]);
  });
});
