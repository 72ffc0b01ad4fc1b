import { arange, tensor, zeros } from 'lazuli';
import { startEngine } from './support/engine.mjs';
import { codeOf } from './support/errors.mjs';

await startEngine();

test.each([
  ['bool', Uint8Array, true],
  ['i8', Int8Array, 1],
  ['i16', Int16Array, 1],
  ['i32', Int32Array, 1],
  ['i64', BigInt64Array, 1n],
  ['u8', Uint8Array, 1],
  ['u16', Uint16Array, 1],
  ['u32', Uint32Array, 1],
  ['u64', BigUint64Array, 1n],
  ['f16', Float32Array, 1],
  ['f32', Float32Array, 1],
  ['f64', Float64Array, 1],
  ['u128', Array, 1n],
])('the reads of %s', (dtype, Type, one) => {
  const x = tensor([[1]], { dtype });
  expect(x.data()).toEqual(Type.of(dtype === 'bool' ? 1 : one));
  expect([x.toArray(), x.item(), x.get(0, -1)]).toEqual([[[one]], one, one]);
  expect(zeros([0], { dtype }).data()).toEqual(Type.of());
});

test("data and bytes are row-major, and the caller's own", () => {
  const x = tensor(
    [
      [1, 2],
      [3, 258],
    ],
    { dtype: 'u16' },
  );
  expect([...x.transpose().data()]).toEqual([1, 3, 2, 258]);
  expect([...x.slice(1).bytes()]).toEqual([3, 0, 2, 1]);
  for (const copy of [x.data(), x.bytes()]) {
    expect(copy.buffer).toBeInstanceOf(ArrayBuffer);
    expect(copy.buffer.byteLength).toBe(8);
    copy.fill(0);
  }
  expect(x.get(1, 1)).toBe(258);
});

test('a copy outlives the growth of the heap', () => {
  const data = tensor([1, 2]).data();
  expect(
    arange(2 ** 23)
      .materialize()
      .get(-1),
  ).toBe(2 ** 23 - 1);
  expect([...data]).toEqual([1, 2]);
});

test('rank 0 and empty tensors read as others do', () => {
  expect([tensor(3).toArray(), tensor(3).get(), [...tensor(3).data()]]).toEqual([3, 3, [3]]);
  expect(zeros([2, 0, 3]).toArray()).toEqual([[], []]);
});

test('item needs one element, and get one index in range for each axis', () => {
  const x = arange(6).reshape([2, 3]);
  expect(x.get(-1, 1)).toBe(4);
  expect(codeOf(() => x.item())).toBe('InvalidArgument');
  expect(codeOf(() => x.get(0))).toBe('InvalidArgument');
  expect(codeOf(() => x.get(0, 0.5))).toBe('InvalidArgument');
  expect(codeOf(() => x.get(0, '1:'))).toBe('InvalidArgument');
  expect(codeOf(() => x.get(0, 3))).toBe('IndexOutOfBounds');
  expect(codeOf(() => x.get(0, 0, 0))).toBe('AxesOutOfBounds');
});

test("toArray refuses what JavaScript's heap could not hold", () => {
  expect(
    codeOf(() =>
      tensor(0)
        .broadcast([2 ** 30])
        .toArray(),
    ),
  ).toBe('LimitExceeded');
  expect(codeOf(() => zeros([2 ** 30, 0]).toArray())).toBe('LimitExceeded');
});
