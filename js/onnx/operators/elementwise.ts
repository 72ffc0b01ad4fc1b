// Arithmetic, logic and casts.
import { dtypeInfo, type DType } from '../../base/dtype.js';
import { as, type Term } from '../../ops/composite.js';
import {
  arrayOf,
  isFloat,
  Known,
  numberIn,
  tensorOf,
  type Datum,
  type Given,
} from '../values/data.js';
import { folded, FOLDS, type Fold } from '../values/folding.js';
import { inStoredOrder } from '../values/orders.js';
import { noteStep } from '../values/scores.js';
import { isEqual } from '../values/sizes.js';
import {
  DTYPE,
  NUMBER,
  oneOf,
  required,
  TEXT,
  type Attributes,
  type Declared,
} from './attributes.js';
import { onTensors, operator, type Operator } from './operator.js';

/** An operator on one tensor, whose dtype it keeps. */
export const mapping = <D extends Declared>(
  attributes: D,
  map: (x: Term, attributes: Attributes<D>) => Term,
): Operator =>
  operator(
    attributes,
    ([x], values) =>
      inStoredOrder([tensorOf(x)], ([stored]) => as(map(stored, values), stored.dtype)),
    { inputs: 1 },
  );

type Combine = (...operands: Term[]) => Term;

/** Applies an operation that broadcasts. `name` finds its fold, and tells `noteStep` what it is. */
export function combined(name: string, inputs: readonly Given[], combine: Combine): Datum {
  const fold = (FOLDS as Record<string, Fold | undefined>)[name];
  const isRounded = /div|mod/.test(name) && isFloat(arrayOf(inputs[0]));
  const known = fold && !isRounded && folded(inputs, fold);
  if (known) return known;
  const y = inStoredOrder(inputs.map(tensorOf), (operands) => combine(...operands));
  noteStep(name, y, inputs);
  return y;
}

const taking = (count: number, name: string, combine: Combine): Operator =>
  operator(
    {},
    (inputs) =>
      combined(
        name,
        Array.from({ length: count }, (_, at) => inputs[at]),
        combine,
      ),
    { inputs: count },
  );

type Method = 'add';
const methods = (count: number, names: Record<string, string>): Record<string, Operator> =>
  Object.fromEntries(
    Object.entries(names).map(([name, method]) => [
      name,
      taking(count, method, (x, y) => x[method as Method](y)),
    ]),
  );

const variadic =
  (name: 'add' | 'maximum' | 'minimum') =>
  (inputs: Given[]): Given =>
    inputs.reduce((a, b) => combined(name, [a, b], (x, y) => x[name](y)));

/** The remainder with the sign of the dividend. */
function fmod(a: Term, b: Term): Term {
  if (isFloat(a)) return a.abs().mod(b.abs()).copySign(a);
  const rest = a.mod(b);
  return rest
    .notEqual(0)
    .and(a.less(0).xor(b.less(0)))
    .where(rest.sub(b), rest);
}

function power([base, exponent]: Given[]): Datum {
  const number = numberIn(exponent);
  const { dtype } = arrayOf(base);
  return combined('pow', [base, exponent], (x, y) => {
    if (!isFloat(x)) return as(isFloat(y) ? as(x, 'f64').pow(y) : x.pow(as(y, dtype)), dtype);
    return x.pow(number !== undefined && y.rank <= x.rank ? number : as(y, dtype));
  });
}

function cast(datum: Given, dtype: DType): Given {
  const x = arrayOf(datum);
  if (x.dtype === dtype) return x;
  const known =
    x instanceof Known &&
    folded([x], (size) => (dtype === 'bool' ? !isEqual(size, 0) : size), dtype);
  return known || inStoredOrder([tensorOf(x)], ([stored]) => stored.cast(dtype));
}

function shifted(x: Term, counts: Term, direction: string): Term {
  const y = direction === 'LEFT' ? x.shiftLeft(counts) : x.shiftRight(counts);
  return dtypeInfo(x.dtype).kind === 'uint'
    ? counts.less(8 * dtypeInfo(x.dtype).bytes).where(y, 0)
    : y;
}

// These matter only to floats of 8 bits.
const ROUNDING = { saturate: 1, round_mode: TEXT };

const SAME_NAMES =
  'Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Floor Log Reciprocal Relu Round Sigmoid Sign Sin Sinh Sqrt Tan Tanh';

export const ELEMENTWISE: Record<string, Operator> = {
  ...Object.fromEntries(
    SAME_NAMES.split(' ').map((name) => [
      name,
      mapping({}, (x) => x[name.toLowerCase() as 'abs']()),
    ]),
  ),
  ...methods(1, { Neg: 'neg', Not: 'not', IsNaN: 'isNaN' }),
  ...methods(2, {
    Add: 'add',
    Sub: 'sub',
    Mul: 'mul',
    And: 'and',
    Or: 'or',
    Xor: 'xor',
    Equal: 'equal',
    Less: 'less',
    Greater: 'greater',
    LessOrEqual: 'lessEqual',
    GreaterOrEqual: 'greaterEqual',
  }),
  BitwiseNot: mapping({}, (x) => x.not()),
  BitwiseAnd: taking(2, '', (x, y) => x.and(y)),
  BitwiseOr: taking(2, '', (x, y) => x.or(y)),
  BitwiseXor: taking(2, '', (x, y) => x.xor(y)),
  BitShift: operator({ direction: required(oneOf('LEFT', 'RIGHT')) }, ([a, b], { direction }) =>
    combined('', [a, b], (x, y) => shifted(x, y, direction)),
  ),
  Div: taking(2, 'div', (x, y) => (isFloat(x) ? x.div(y) : x.sub(fmod(x, y)).floorDiv(y))),
  Mod: operator({ fmod: 0 }, ([a, b], how) =>
    combined('mod', [a, b], how.fmod ? fmod : (x, y) => x.mod(y)),
  ),
  Pow: operator({}, power),
  Sum: operator({}, variadic('add')),
  Max: operator({}, variadic('maximum')),
  Min: operator({}, variadic('minimum')),
  Mean: operator({}, (inputs) => tensorOf(variadic('add')(inputs)).div(inputs.length)),
  Where: taking(3, 'where', (condition, x, y) => condition.where(x, y)),
  PRelu: onTensors(2, {}, ([input, slopes], _, { opset }) => {
    // Before opset 7, a vector of slopes was for the channels.
    const aligned =
      opset < 7 && slopes.rank === 1
        ? slopes.reshape([-1, ...input.shape.slice(2).fill(1)])
        : slopes;
    return combined('', [input, aligned], (x, slope) => x.less(0).where(x.mul(slope), x));
  }),
  Clip: operator({ min: NUMBER, max: NUMBER }, ([x, low, high], { min, max }) =>
    inStoredOrder([tensorOf(x)], ([stored]) => {
      const [least, most] = [low, high].map((bound) => bound && tensorOf(bound).reshape([]));
      const raised =
        (least ?? min) === undefined ? stored : stored.maximum(least ?? (min as number));
      return (most ?? max) === undefined ? raised : raised.minimum(most ?? (max as number));
    }),
  ),
  IsInf: operator({ detect_negative: 1, detect_positive: 1 }, ([given], how) => {
    const x = tensorOf(given);
    return x.isInf().and(x.less(0).where(how.detect_negative !== 0, how.detect_positive !== 0));
  }),
  Cast: operator({ to: required(DTYPE), ...ROUNDING }, ([x], { to }) => cast(x, to)),
  CastLike: operator(ROUNDING, ([x, like]) => cast(x, arrayOf(like).dtype)),
  BitCast: operator({ to: required(DTYPE) }, ([x], { to }) =>
    to === 'bool' ? tensorOf(x).bitcast('u8').cast(to) : tensorOf(x).bitcast(to),
  ),
};
