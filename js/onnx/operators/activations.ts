// Activation functions.
import { gelu } from '../../nn/layers.js';
import { as, fail, iota, lanesOf, regrouped, times, type Term } from '../../ops/composite.js';
import { numbersIn, tensorOf, type Given } from '../values/data.js';
import { inStoredOrder } from '../values/orders.js';
import { noteStep } from '../values/scores.js';
import { NUMBER, oneOf, type Attributes, type Declared } from './attributes.js';
import { mapping } from './elementwise.js';
import { axisIn, onTensors, operator, type Operator } from './operator.js';

/** Narrow floats are rounded once, at the end. */
const formula = <D extends Declared>(
  attributes: D,
  map: (x: Term, attributes: Attributes<D>) => Term,
): Operator => mapping(attributes, (x, values) => map(as(x, lanesOf(x.dtype)), values));

export const softplus = (x: Term): Term => x.abs().neg().exp().log1p().add(x.relu());
export const softsign = (x: Term): Term => x.div(x.abs().add(1));
export const elu = (x: Term, alpha: number): Term => x.less(0).where(x.expm1().mul(alpha), x);
export const leakyRelu = (x: Term, alpha: number): Term => x.less(0).where(x.mul(alpha), x);
export const thresholdedRelu = (x: Term, alpha: number): Term => x.greater(alpha).where(x, 0);
export const hardSigmoid = (x: Term, alpha: number, beta: number): Term =>
  x.mul(alpha).add(beta).clamp(0, 1);
const swish = (x: Term, { alpha }: { alpha: number }): Term => x.mul(x.mul(alpha).sigmoid());

/** Before opset 13, these took all the axes from `axis` on as one. */
const alongAxis = (name: string, map: (x: Term, axis: number) => Term): Operator =>
  onTensors(1, { axis: NUMBER }, ([x], given, { opset }) => {
    const axis = axisIn(x.rank, given.axis ?? (opset < 13 ? Math.min(1, x.rank - 1) : -1));
    if (axis === x.rank - 1) {
      const y = map(x, axis);
      noteStep(name, y, [x]);
      return y;
    }
    if (opset >= 13) return inStoredOrder([x], ([stored], places) => map(stored, places[axis]));
    return map(regrouped(x, axis, x.rank, x.shape.slice(axis).reduce(times)), axis).reshape(
      x.shape,
    );
  });

function dropout([x, ratio, isTraining]: Given[], wantsMask: boolean): Given[] {
  if (isTraining && numbersIn(isTraining)[0] && numbersIn(ratio ?? [0.5])[0] > 0)
    fail('dropout in training mode is not supported', 'UnsupportedOperator');
  return [x, wantsMask ? tensorOf(x).isNaN().or(true) : undefined];
}

const biasedGelu = (approximate: boolean): Operator =>
  onTensors(1, {}, ([x, bias]) => gelu(bias ? x.add(bias) : x, { approximate }));

export const ACTIVATIONS: Record<string, Operator> = {
  Celu: formula({ alpha: 1 }, (x, { alpha }) =>
    x.less(0).where(x.div(alpha).expm1().mul(alpha), x),
  ),
  Elu: formula({ alpha: 1 }, (x, { alpha }) => elu(x, alpha)),
  Selu: formula({ alpha: 1.6732632423543772, gamma: 1.0507009873554805 }, (x, { alpha, gamma }) =>
    elu(x, alpha).mul(gamma),
  ),
  LeakyRelu: formula({ alpha: 0.01 }, (x, { alpha }) => leakyRelu(x, alpha)),
  ThresholdedRelu: formula({ alpha: 1 }, (x, { alpha }) => thresholdedRelu(x, alpha)),
  HardSigmoid: formula({ alpha: 0.2, beta: 0.5 }, (x, { alpha, beta }) =>
    hardSigmoid(x, alpha, beta),
  ),
  HardSwish: formula({}, (x) => x.mul(hardSigmoid(x, 1 / 6, 0.5))),
  Softplus: formula({}, softplus),
  Softsign: formula({}, softsign),
  Mish: formula({}, (x) => x.mul(softplus(x).tanh())),
  Swish: formula({ alpha: 1 }, swish),
  Shrink: mapping({ bias: 0, lambd: 0.5 }, (x, { bias, lambd }) =>
    x.less(-lambd).where(x.add(bias), x.greater(lambd).where(x.sub(bias), 0)),
  ),
  Gelu: mapping({ approximate: oneOf('none', 'tanh') }, (x, { approximate }) =>
    gelu(x, { approximate: approximate === 'tanh' }),
  ),
  Softmax: alongAxis('softmax', (x, axis) => x.softmax(axis)),
  LogSoftmax: alongAxis('', (x, axis) => x.logSoftmax(axis)),
  Hardmax: alongAxis('', (x, axis) => {
    const places = iota(x.shape[axis]).reshape(x.shape.map((size, at) => (at === axis ? size : 1)));
    return x.argmax(axis, { keepDims: true }).equal(places).cast(x.dtype);
  }),
  Dropout: operator(
    { ratio: NUMBER, seed: NUMBER, is_test: oneOf(1) },
    (inputs, _, { wants }) => dropout(inputs, wants[1]),
    { outputs: 2 },
  ),
  'com.microsoft.Gelu': biasedGelu(false),
  'com.microsoft.BiasGelu': biasedGelu(false),
  'com.microsoft.FastGelu': biasedGelu(true),
  'com.microsoft.QuickGelu': formula({ alpha: 1.702 }, swish),
};
