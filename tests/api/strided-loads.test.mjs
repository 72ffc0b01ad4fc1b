// Copies and fused loads through every kind of stride, across tile and block boundaries.
import { concat, scope } from 'lazuli';
import { expectBits, expectValues } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { Random } from './support/random.mjs';
import { pickAt, positions, stridesOf } from './support/reference.mjs';

await startEngine();

const SHAPES = [
  [67, 131],
  [259, 263],
  [4099, 3],
  [2, 5003],
  [16, 64],
  [5, 66, 35],
  [130, 3, 70],
  [3, 4, 5, 6, 7],
  [70_001],
];

/** A random view of `x`, and where its elements lie in `x`. */
function randomView(random, x) {
  const order = random.shuffled(x.shape.keys());
  const axes = order.map((axis) => {
    const [size, stride, step] = [
      x.shape[axis],
      stridesOf(x.shape)[axis],
      random.pick([1, 1, 1, 1, -1, 2, -3]),
    ];
    const skipped = random.below(2);
    const start = step > 0 ? skipped : size - 1 - skipped;
    return {
      range: [start, null, step],
      size: Math.ceil((size - skipped) / Math.abs(step)),
      stride: stride * step,
      offset: start * stride,
    };
  });
  let view = x.transpose(order).slice(...axes.map(({ range }) => range));
  if (random.below(3) === 0) {
    const at = random.below(axes.length + 1);
    axes.splice(at, 0, { size: random.pick([2, 5]), stride: 0, offset: 0 });
    view = view.unsqueeze(at).broadcast(axes.map(({ size }) => size));
  }
  const offset = axes.reduce((total, axis) => total + axis.offset, 0);
  return {
    view,
    places: positions(
      axes.map(({ size }) => size),
      axes.map(({ stride }) => stride),
      offset,
    ),
  };
}

test.each(['bool', 'i8', 'u16', 'f16', 'f32', 'i32', 'f64', 'u64', 'u128'])(
  'views of %s',
  (dtype) => {
    const random = new Random(1);
    for (const shape of dtype === 'u128' ? SHAPES.filter(([first]) => first < 200) : SHAPES) {
      scope(() => {
        const x = random.bits(dtype, shape);
        const data = x.data();
        for (let round = 0; round < 4; round++) {
          const { view, places } = randomView(random, x);
          const [expected, label] = [pickAt(data, places), `[${view.shape}] by [${view.strides}]`];
          expectBits(view.data(), expected, `reading ${label}`);
          expectBits(view.mul(true).data(), expected, `loading ${label}`);
          expectBits(
            concat([view, view], -1)
              .slice('...', [view.shape.at(-1), null])
              .data(),
            expected,
            `joining ${label}`,
          );
        }
      });
    }
  },
);

test.each([
  [1, 1],
  [3, 70],
  [67, 131],
  [515, 517],
  [20_011, 2],
  [2, 20_011],
])('one pass over straight, transposed, row and column inputs, at [%i, %i]', (rows, columns) => {
  const random = new Random(2);
  for (const [dtype, other] of [
    ['f32', 'f32'],
    ['f64', 'u8'],
    ['i32', 'i16'],
  ]) {
    const inputs = [
      random.whole(dtype, [rows, columns]),
      random.whole(other, [columns, rows], 0, 99),
      random.whole(dtype, [columns]),
      random.whole(other, [rows, 1]),
    ];
    const [a, b, row, column] = inputs.map((input) => input.data());
    const expected = a.map((value, at) => {
      const j = at % columns;
      const i = (at - j) / columns;
      return (value + b[j * rows + i]) * row[j] - column[i];
    });
    expectValues(
      inputs[0].add(inputs[1].transpose()).mul(inputs[2]).sub(inputs[3]).data(),
      expected,
      dtype,
    );
  }
});

test('a result that reuses a buffer does not overwrite what it has yet to read', () => {
  const side = 301;
  const x = new Random(3).whole('i32', [side, side], -99, 99);
  const data = x.data();
  const stored = x.cummax(0).cummin(0).mul(0).add(x);
  const mirrored = pickAt(data, positions([side, side], [1, side]));
  expectValues(
    stored.sub(stored.transpose()).data(),
    data.map((value, i) => value - mirrored[i]),
  );
  expectValues(
    stored.sub(stored.slice(0)).data(),
    data.map((value, i) => value - data[i % side]),
  );
  expectValues(stored.flip().add(1).data(), data.map((value) => value + 1).reverse());
});

// These reductions reorder the axes, which makes a plain read of an earlier result a transposed one.
test.each([
  [[40, 2049, 2], 1],
  [[9, 3, 700, 5], 2],
  [
    [30, 40, 3, 50],
    [1, 3],
  ],
])('%j reduced along %j, after another reduction of the same rows', (shape, axes) => {
  const x = new Random(9).uniform('f32', shape).materialize();
  const scaled = x.mul(3).abs();
  const shifted = scaled.sub(scaled.mean(axes, { keepDims: true })).abs();
  const stored = shifted.materialize();
  for (const name of Array.isArray(axes) ? ['sum', 'max'] : ['sum', 'argmax', 'argmin'])
    expectBits(shifted[name](axes).data(), stored[name](axes).data(), name);
});
