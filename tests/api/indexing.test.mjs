// Gathers and scatters that are large enough for block copies, index batches and threads.
import { arange, stats, tensor, zeros } from 'lazuli';
import { expectBits, expectValues } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { codeOf, errorOf } from './support/errors.mjs';
import { Random, sizeOf } from './support/random.mjs';
import { lanesOf, pickAt, positions } from './support/reference.mjs';

await startEngine();
const { min, max } = Math;

const COMBINE = { set: (_, b) => b, add: (a, b) => a + b, mul: (a, b) => a * b, min, max };

describe.each(['u8', 'f16', 'f32', 'i64', 'u128'])('of %s', (dtype) => {
  const random = new Random(1);

  test.each([
    [[1009], 0, 70_001],
    [[301, 257], 0, 300],
    [[301, 257], 1, 259],
    [[5, 67, 3], 1, 1031],
    [[3, 20_011], 0, 4],
  ])('take from %j along axis %i', (shape, axis, count) => {
    const x = random.bits(dtype, shape);
    const indices = random.whole(
      random.pick(['i16', 'i32', 'i64']),
      [count],
      -shape[axis],
      shape[axis] - 1,
    );
    const inner = sizeOf(shape.slice(axis + 1));
    const places = [];
    for (let start = 0; start < x.size; start += shape[axis] * inner) {
      for (const index of indices.data()) {
        const first = start + ((Number(index) + shape[axis]) % shape[axis]) * inner;
        for (let i = 0; i < inner; i++) places.push(first + i);
      }
    }
    const expected = pickAt(x.data(), places);
    expectBits(x.take(indices, axis).data(), expected);
    expectBits(
      x
        .transpose()
        .asContiguous()
        .transpose()
        .take(indices.flip().asContiguous().flip(), axis)
        .data(),
      expected,
      'strided',
    );
  });

  test.each([0, 1])('takeAlong axis %i', (axis) => {
    const shape = [263, 259];
    const [x, indices] = [random.bits(dtype, shape), random.whole('u16', shape, 0, 258)];
    const { starts, steps } = lanesOf(shape, [axis]);
    const [chosen, places] = [indices.data(), new Int32Array(x.size)];
    for (const start of starts)
      for (const step of steps) places[start + step] = start + steps[chosen[start + step]];
    expectBits(x.takeAlong(indices, axis).data(), pickAt(x.data(), places));
  });

  test('gather clamps each window inside', () => {
    const [x, corners] = [random.bits(dtype, [70, 90]), random.whole('i32', [601, 2], -9, 99)];
    const spec = {
      offsetDims: [1, 2],
      collapsedSliceDims: [],
      startIndexMap: [0, 1],
      indexVectorDim: 1,
      sliceSizes: [5, 23],
    };
    const places = corners
      .toArray()
      .flatMap(([row, column]) => [
        ...positions([5, 23], [90, 1], 90 * min(max(row, 0), 65) + min(max(column, 0), 67)),
      ]);
    expectBits(x.gather(corners, spec).data(), pickAt(x.data(), places));
  });
});

describe.each(Object.entries(COMBINE))('scatter by %s', (combine, apply) => {
  test.each([
    ['f32', 70_001, 1, 1],
    ['f64', 700, 1, 131],
    ['i8', 601, 5, 23],
    ['i32', 9, 3, 9001],
  ])('%s, %i windows of [%i, %i], in order and clipped', (dtype, count, height, width) => {
    const random = new Random(2);
    const shape = [40, width + 7];
    const [x, corners] = [
      random.whole(dtype, shape),
      random
        .whole('i64', [count, 2], -4, 41)
        .sub(tensor([0n, 2n]))
        .minimum(tensor([41n, 9n])),
    ];
    const updates =
      combine === 'mul'
        ? random.from(dtype, [count, height, width], [1, -1])
        : random.whole(dtype, [count, height, width], -99, 99);
    const [expected, values] = [x.data(), updates.data()];
    let next = 0;
    for (const [top, left] of corners.cast('i32').toArray()) {
      for (let row = top; row < top + height; row++) {
        for (let column = left; column < left + width; column++, next++) {
          if (row < 0 || row >= shape[0] || column < 0 || column >= shape[1]) continue;
          expected[row * shape[1] + column] = apply(
            expected[row * shape[1] + column],
            values[next],
          );
        }
      }
    }
    const spec = {
      updateWindowDims: [1, 2],
      insertedWindowDims: [],
      scatterDimsToOperandDims: [0, 1],
      indexVectorDim: 1,
    };
    const before = x.data();
    expectValues(x.scatter(corners, updates, spec, { combine }).data(), expected);
    expectValues(x.data(), before, 'the operand');
  });
});

test('one bad index among many fails the run, names itself and leaks nothing', () => {
  const indices = new Int32Array(300_000);
  indices[299_000] = 12_345;
  const taken = arange(10).take(indices).add(1);
  const { liveBytes } = stats();
  expect(errorOf(() => taken.materialize())).toMatchObject({
    code: 'IndexOutOfBounds',
    message: expect.stringMatching('12345'),
  });
  expect(stats().liveBytes).toBe(liveBytes);
  expect(arange(10).take([3]).toArray()).toEqual([3]);
});

test('indices may be plain arrays, typed arrays or one number', () => {
  const x = tensor([10, 20, 30]);
  expect(
    x
      .take([
        [0, -1],
        [1, 1],
      ])
      .toArray(),
  ).toEqual([
    [10, 30],
    [20, 20],
  ]);
  expect(x.take(Uint8Array.of(2)).toArray()).toEqual([30]);
  expect(x.take([2n]).toArray()).toEqual([30]);
  expect(x.take(-2).toArray()).toBe(20);
  expect(x.take([]).toArray()).toEqual([]);
  expect(codeOf(() => x.take([0.5]))).toBe('InvalidArgument');
  expect(codeOf(() => zeros([0]).take([0]).materialize())).toBe('IndexOutOfBounds');
});

test('a broken spec is named', () => {
  const spec = {
    offsetDims: [1],
    collapsedSliceDims: [0],
    startIndexMap: [0],
    indexVectorDim: 1,
    sliceSizes: [1, 3],
  };
  for (const [field, value] of Object.entries({
    offsetDims: [2],
    collapsedSliceDims: [5],
    startIndexMap: [0, 1],
    indexVectorDim: 4,
    sliceSizes: [1, 4],
  })) {
    expect(errorOf(() => zeros([2, 3]).gather([0], { ...spec, [field]: value }))).toMatchObject({
      code: 'InvalidSpec',
      message: expect.stringMatching(field),
    });
  }
});
