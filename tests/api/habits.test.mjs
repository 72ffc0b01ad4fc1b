// Calls that are written as they would be for NumPy, or for JavaScript's arrays.
import * as lazuli from 'lazuli';
import { startEngine } from './support/engine.mjs';
import { codeOf, errorOf } from './support/errors.mjs';

await startEngine();
const { compile, concat, einsum, fft, linalg, rng, slot, stack, tensor, zeros } = lazuli;

const as = (dtype) => tensor([1, 2], { dtype });
const [floats, bytes, flags] = [as('f32'), as('u8'), tensor([true, false])];

describe('an array stands for an operand', () => {
  // prettier-ignore
  test.each([
    [() => floats.add([0.5, 1]), 'f32', [1.5, 3]],
    [() => floats.add(Float64Array.of(0.5, 1)), 'f64', [1.5, 3]],
    [() => bytes.mul([[1], [2]]), 'u8', [[1, 2], [2, 4]]],
    [() => bytes.mul([1, 0.25]), 'f64', [1, 0.5]],
    [() => bytes.div([400, -1]), 'f64', [0.0025, -2]],
    [() => bytes.less([300, -1]), 'bool', [true, false]],
    [() => as('i64').add([2n ** 62n, 1]), 'i64', [2n ** 62n + 1n, 3n]],
    [() => flags.and([true, true]), 'bool', [true, false]],
    [() => flags.add([1, 2]), 'i32', [2, 2]],
    [() => flags.where([7, 8], floats), 'f32', [7, 2]],
    [() => flags.where([7, 8], 0), 'f64', [7, 0]],
    [() => floats.clamp([2, 0], [3, 1]), 'f32', [2, 1]],
    [() => floats.matmul([3, 4]), 'f32', 11],
    [() => bytes.matmul([200, 200]), 'f64', 600],
    [() => bytes.convolve([-1, 200]), 'f64', [-1, 198, 400]],
    [() => einsum('i,i', [3, 4], floats), 'f32', 11],
    [() => concat([[0], floats]), 'f32', [0, 1, 2]],
    [() => stack([[1], [2]]), 'f64', [[1], [2]]],
    [() => bytes.withSlice([':'], [5, 6]), 'u8', [5, 6]],
    [() => bytes.pad(1, { value: [9] }), 'u8', [9, 1, 2, 9]],
    [() => lazuli.full([2, 2], [1, 2], { dtype: 'i8' }), 'i8', [[1, 2], [1, 2]]],
    [() => linalg.solve([[2, 0], [0, 4]], [2, 2]), 'f64', [1, 0.5]],
    [() => linalg.norm([[3, 4]], [0, 1]), 'f64', 5],
    [() => fft.irfft(fft.rfft([1, 2])), 'f64', [1, 2]],
    [() => compile((x) => x.sub([1, 1]))(floats), 'f32', [0, 1]],
  ])('in %s', (call, dtype, values) => {
    expect([call().dtype, call().toArray()]).toEqual([dtype, values]);
  });

  test('and is refused where a scalar would be', () => {
    expect(errorOf(() => bytes.add([300, 1])).message).toMatch(/^add: .*300, which u8 cannot hold/);
    expect(codeOf(() => floats.add([[1], 2]))).toBe('InvalidArgument');
    expect(codeOf(() => floats.add([floats]))).toBe('InvalidArgument');
  });

  test('and is copied when the operation is built', () => {
    const list = [1, 1];
    const sum = floats.add(list);
    list[0] = 9;
    expect(sum.toArray()).toEqual([2, 3]);
  });
});

test('a number stands for a shape of rank 1', () => {
  const made = [
    zeros(2),
    lazuli.full(2, 1),
    slot(2, 'f32'),
    rng(1).normal(2),
    tensor([[1], [2]], { shape: -1 }),
    lazuli.fromBytes(new Uint8Array(2), 'u8', 2),
    zeros([1, 2]).reshape(-1),
    zeros([1, 2]).view(2),
    tensor(1).broadcast(2),
  ];
  for (const x of made) expect(x.shape).toEqual([2]);
});

describe('an error says what to write', () => {
  const matrix = zeros([4, 2]);

  test.each([
    [() => zeros(5).slice(1, 3), 'slice([1, 3])'],
    [() => matrix.slice(1, 3), 'slice([1, 3])'],
    [() => matrix.transpose(1, 0), 'transpose([1, 0])'],
    [() => matrix.reshape(2, -1), 'reshape([2, -1])'],
    [() => zeros(2, 3), 'zeros([2, 3])'],
    [() => floats.corrcoef(floats), '{ y, rowVar }'],
  ])('for %s', (call, advice) => {
    expect(errorOf(call).message).toContain(advice);
  });

  test.each(['get', 'item', 'data', 'toArray', 'materialize', 'cache', 'allClose', 'uniqueAll'])(
    'for %s inside compile',
    (name) => {
      const given = { get: [0], allClose: [0] }[name] ?? [];
      expect(errorOf(() => compile((y) => y[name](...given))(floats))).toMatchObject({
        code: 'InvalidArgument',
        message: expect.stringMatching(`^${name}: .*compiled function`),
      });
    },
  );
});
