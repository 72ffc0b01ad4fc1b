// Operators that make a tensor from a few numbers.
import type { DType } from '../../base/dtype.js';
import { countOf } from '../../io/elements.js';
import {
  as,
  ceilDiv,
  fail,
  filled,
  iota,
  lanesOf,
  minus,
  plus,
  times,
  type Term,
} from '../../ops/composite.js';
import { eye } from '../../ops/creation.js';
import type { Rng } from '../../ops/random.js';
import type { Size } from '../../values/dim.js';
import {
  arrayOf,
  isFloat,
  isSmall,
  Known,
  numbersIn,
  sizesIn,
  tensorOf,
  type Datum,
  type Given,
} from '../values/data.js';
import { fixed, larger } from '../values/sizes.js';
import {
  DTYPE,
  NUMBER,
  NUMBERS,
  required,
  TENSOR,
  type Attributes,
  type Declared,
} from './attributes.js';
import { axisIn, onTensors, operator, type Operator } from './operator.js';

function range([from, to, by]: Given[]): Datum {
  const { dtype } = arrayOf(from);
  const [[start], [stop], [step]] = [sizesIn(from), sizesIn(to), numbersIn(by)];
  if (step === 0) fail('the step is 0');
  const isWhole = [start, stop, step].every(
    (size) => typeof size !== 'number' || Number.isInteger(size),
  );
  const count = larger(
    isWhole ? ceilDiv(minus(stop, start), step) : Math.ceil((fixed(stop) - fixed(start)) / step),
    0,
  );
  if (isFloat({ dtype })) return iota(count, 'f64').mul(step).add(start).cast(dtype);
  if (typeof count !== 'number' || !isSmall(dtype, count))
    return iota(count, dtype).mul(step).add(start);
  return new Known(
    dtype,
    [count],
    Array.from({ length: count }, (_, at) => plus(start, times(at, step))),
  );
}

function randomOperators<D extends Declared>(
  name: string,
  parameters: D,
  draw: (random: Rng, shape: readonly Size[], dtype: DType, parameters: Attributes<D>) => Term,
): Record<string, Operator> {
  const common = { dtype: DTYPE, seed: NUMBER };
  const make = (declared: typeof common & { shape?: typeof NUMBERS }): Operator =>
    operator(
      { ...parameters, ...declared },
      ([like], values, call) => {
        const { shape, dtype, seed } = values as { shape?: number[]; dtype?: DType; seed?: number };
        const type = dtype ?? (like ? arrayOf(like).dtype : 'f32');
        return as(
          draw(call.random(seed), shape ?? arrayOf(like).shape, lanesOf(type), values),
          type,
        );
      },
      { isImpure: true },
    );
  return { [name]: make({ ...common, shape: required(NUMBERS) }), [`${name}Like`]: make(common) };
}

export const CREATION: Record<string, Operator> = {
  ConstantOfShape: operator({ value: TENSOR }, ([sizes], { value }) => {
    const [shape, one] = [sizesIn(sizes), value ? arrayOf(value.datum) : new Known('f32', [], [0])];
    const isFew =
      shape.every((size) => typeof size === 'number' && size >= 0) &&
      isSmall(one.dtype, countOf(shape as number[]));
    if (one instanceof Known && isFew)
      return one.picked(shape as number[], () => one.shape.map(() => 0));
    return filled(shape, tensorOf(one).reshape([]), one.dtype);
  }),
  Range: operator({ stash_type: 1 }, range),
  EyeLike: onTensors(
    1,
    { dtype: DTYPE, k: 0 },
    ([x], { dtype = x.dtype, k }) => eye(x.shape[0], { columns: x.shape[1], k, dtype }) as Term,
  ),
  OneHot: operator({ axis: -1 }, ([given, depth, pair], { axis }) => {
    const [indices, values] = [as(tensorOf(given), 'i64'), tensorOf(pair)];
    const count = Math.trunc(numbersIn(depth)[0]);
    const isOn = indices
      .less(0)
      .where(indices.add(count), indices)
      .unsqueeze(-1)
      .equal(iota(count, 'i64'));
    return isOn.where(values.slice(1), values.slice(0)).moveAxis(-1, axisIn(isOn.rank, axis));
  }),
  Trilu: operator({ upper: 1 }, ([given, k], { upper }) => {
    const x = tensorOf(given);
    const [rows, columns] = x.shape.slice(-2).map((size) => iota(size, 'i64'));
    const above = columns.sub(rows.unsqueeze(1));
    return above[upper ? 'greaterEqual' : 'lessEqual'](k ? tensorOf(k).reshape([]) : 0).where(
      x,
      filled([], 0, x.dtype),
    );
  }),
  ...randomOperators(
    'RandomNormal',
    { mean: 0, scale: 1 },
    (random, shape, dtype, { mean, scale }) =>
      random.normal(shape, { mean, std: Math.abs(scale), dtype: dtype as 'f32' }) as Term,
  ),
  ...randomOperators(
    'RandomUniform',
    { low: 0, high: 1 },
    (random, shape, dtype, { low, high }) =>
      random.uniform(shape, { low, high, dtype: dtype as 'f32' }) as Term,
  ),
};
