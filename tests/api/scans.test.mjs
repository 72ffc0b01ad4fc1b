// Long and wide scans against plain loops.
import { expectValues } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { Random } from './support/random.mjs';
import { mapLanes, wrapperFor } from './support/reference.mjs';

await startEngine();

const running = (combine) => (lane) => {
  const totals = [lane[0]];
  for (let i = 1; i < lane.length; i++) totals.push(combine(totals[i - 1], lane[i]));
  return totals;
};

describe.each([
  [[270_001], 0],
  [[2, 70_001], 1],
  [[3001, 7], 1],
  [[30_011, 3], 0],
  [[3, 40_009], 0],
  [[5, 131, 67], 1],
])('%j along axis %i', (shape, axis) => {
  const random = new Random(1);
  const check = (name, x, combine) =>
    expectValues(
      x[name](axis).data(),
      mapLanes(x.data(), shape, axis, running(combine)),
      `${name} of ${x.dtype}`,
    );

  test('sums and products', () => {
    const wrap = wrapperFor('i64');
    for (const dtype of ['f32', 'f64'])
      check('cumsum', random.whole(dtype, shape), (a, b) => a + b);
    check('cumsum', random.bits('bool', shape), (a, b) => a + b);
    check('cumprod', random.from('f32', shape, [1, -1]), (a, b) => a * b);
    check('cumprod', random.from('i64', shape, [3, -5, 7]), (a, b) => wrap(a * b));
  });

  test('extremes, which keep a NaN', () => {
    for (const x of [
      random.uniform('f32', shape),
      ...['f32', 'f64', 'i16', 'u32', 'u64'].map((dtype) => random.bits(dtype, shape)),
    ]) {
      check('cummax', x, (a, b) => (a !== a || a >= b ? a : b));
      check('cummin', x, (a, b) => (a !== a || a <= b ? a : b));
    }
  });
});
