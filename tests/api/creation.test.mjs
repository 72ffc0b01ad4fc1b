import { runInNewContext } from 'node:vm';
import {
  arange,
  eye,
  fromBytes,
  full,
  linspace,
  ones,
  Tensor,
  tensor,
  TensorPromise,
  zeros,
} from 'lazuli';
import { costOf, startEngine } from './support/engine.mjs';
import { codeOf, errorOf } from './support/errors.mjs';

await startEngine();

const ARRAYS = {
  Int8Array: 'i8',
  Int16Array: 'i16',
  Int32Array: 'i32',
  BigInt64Array: 'i64',
  Uint8Array: 'u8',
  Uint8ClampedArray: 'u8',
  Uint16Array: 'u16',
  Uint32Array: 'u32',
  BigUint64Array: 'u64',
  Float32Array: 'f32',
  Float64Array: 'f64',
};

describe('tensor', () => {
  test.each([
    [1.5, 'f64', []],
    [[[1, 2, 3]], 'f64', [1, 3]],
    [[1n, -2n], 'i64', [2]],
    [[true, false], 'bool', [2]],
    [[], 'f64', [0]],
    [[[], []], 'f64', [2, 0]],
  ])('takes %p as %s', (values, dtype, shape) => {
    const x = tensor(values);
    expect(x).toBeInstanceOf(Tensor);
    expect([x.dtype, x.shape, x.toArray()]).toEqual([dtype, shape, values]);
  });

  test.each(Object.entries(ARRAYS))('takes a %s as %s, from any realm', (name, dtype) => {
    const values = name.startsWith('Big') ? [1n, 2n, 3n] : [1, 2, 3];
    for (const Type of [globalThis[name], runInNewContext(name)]) {
      const x = tensor(Type.from(values).subarray(1));
      expect([x.dtype, x.toArray()]).toEqual([dtype, values.slice(1)]);
    }
  });

  test('takes Buffers, shared memory, rows of typed arrays and foreign arrays and options', () => {
    expect(tensor(Buffer.from('abc').subarray(1)).toArray()).toEqual([98, 99]);
    expect(tensor(new Int16Array(new SharedArrayBuffer(4)).fill(7)).toArray()).toEqual([7, 7]);
    expect(tensor([Float32Array.of(1), Float32Array.of(2)])).toMatchObject({
      dtype: 'f32',
      shape: [2, 1],
    });
    expect(tensor(...runInNewContext("[[[1], [2]], { dtype: 'u8' }]")).toArray()).toEqual([
      [1],
      [2],
    ]);
  });

  test('copies', () => {
    const values = Float32Array.of(1, 2);
    const x = tensor(values);
    values[0] = 9;
    expect(x.toArray()).toEqual([1, 2]);
  });

  test('takes a shape and a dtype', () => {
    expect(tensor([1, 2, 3, 4], { shape: [-1, 2], dtype: 'i64' }).toArray()).toEqual([
      [1n, 2n],
      [3n, 4n],
    ]);
    expect(tensor(Uint8Array.of(0, 200), { dtype: 'bool' }).toArray()).toEqual([false, true]);
    expect(tensor([0.1, 65520, 2049], { dtype: 'f16' }).toArray()).toEqual([
      0.0999755859375,
      Infinity,
      2048,
    ]);
    expect(tensor(2n ** 128n - 1n, { dtype: 'u128' }).item()).toBe(2n ** 128n - 1n);
    expect(tensor([], { shape: [3, 0, 2] }).shape).toEqual([3, 0, 2]);
  });

  const holed = [1, 2, 3];
  delete holed[1];
  test.each([
    [[[1, 2], [3]], '[1]'],
    [[[1], [[2]]], '[1][0]'],
    [[[1], 2], '[1]'],
    [holed, '[1]'],
    [[[1, '2']], '[0][1]'],
    [[1, 2, null], '[2]'],
  ])('refuses %j, naming position %s', (values, position) => {
    const { code, message } = errorOf(() => tensor(values));
    expect([code, message]).toEqual(['InvalidArgument', expect.stringContaining(position)]);
  });

  test.each([
    [300, 'u8'],
    [-1, 'u64'],
    [0.5, 'i32'],
    [NaN, 'i8'],
    [2n ** 63n, 'i64'],
    [2 ** 63, 'i64'],
    [2n ** 128n, 'u128'],
  ])('refuses %p as %s', (value, dtype) => {
    expect(codeOf(() => tensor([value], { dtype }))).toBe('InvalidArgument');
  });

  test('refuses an array that contains itself', () => {
    const cycle = [];
    cycle.push(cycle);
    expect(codeOf(() => tensor(cycle))).toBe('LimitExceeded');
  });
});

test('fromBytes reads little-endian bytes at any alignment', () => {
  const bytes = Uint8Array.of(9, 1, 2, 0, 0x3c);
  expect(fromBytes(bytes.subarray(1), 'u16', [2]).toArray()).toEqual([0x201, 0x3c00]);
  expect(fromBytes(new DataView(bytes.buffer, 3), 'f16', []).item()).toBe(1);
  expect(fromBytes(bytes.buffer, 'bool', [5]).sum().item()).toBe(4);
  expect(codeOf(() => fromBytes(bytes, 'u16', [2]))).toBe('InvalidArgument');
  expect(codeOf(() => fromBytes(bytes, 'u8', [4]))).toBe('InvalidViewShape');
  expect(codeOf(() => fromBytes([1], 'u8', [1]))).toBe('InvalidArgument');
});

test('tensors made from a rule are f64 promises, and take no memory', () => {
  const cost = costOf(() => {
    for (const x of [
      zeros([1e9]),
      ones([1e9]),
      full([1e9], 2),
      arange(1e9),
      linspace(0, 1, 1e9),
      eye(3e4),
    ]) {
      expect(x).toBeInstanceOf(TensorPromise);
      expect([x.dtype, x.isContiguous]).toEqual(['f64', true]);
    }
  });
  expect(cost).toMatchObject({ liveBytes: 0, cpuSteps: 0 });
});

test('rank reaches 16, and a stored result stays below 2^31 elements', () => {
  const shape = Array(16).fill(2);
  expect(ones(shape).transpose().add(1).sum().item()).toBe(2 ** 17);
  expect(codeOf(() => ones([...shape, 1]))).toBe('LimitExceeded');
  expect(
    ones([1])
      .broadcast([2 ** 20, 2 ** 20])
      .slice(5, 7)
      .item(),
  ).toBe(1);
  expect(
    codeOf(() =>
      ones([1], { dtype: 'u8' })
        .broadcast([2 ** 16, 2 ** 15])
        .add(1)
        .materialize(),
    ),
  ).toBe('LimitExceeded');
  expect(
    codeOf(() =>
      tensor([1], { dtype: 'u8' })
        .broadcast([2 ** 16, 2 ** 15])
        .data(),
    ),
  ).toBe('LimitExceeded');
});
