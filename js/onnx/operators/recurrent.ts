// Recurrent layers, each direction as one loop in the engine.
import { as, fail, filled, minus, stacked, type Term } from '../../ops/composite.js';
import { fixed } from '../values/sizes.js';
import { elu, hardSigmoid, leakyRelu, softplus, softsign, thresholdedRelu } from './activations.js';
import { NUMBER, NUMBERS, oneOf, someOf, type Attributes } from './attributes.js';
import { scanned } from './control.js';
import { onTensors, type Operator } from './operator.js';
import { widened } from './reductions.js';

type Activation = (x: Term) => Term;

/** Each function, with the defaults of the parameters that it takes. */
const FUNCTIONS: Record<string, [(x: Term, alpha: number, beta: number) => Term, ...number[]]> = {
  relu: [(x) => x.relu()],
  tanh: [(x) => x.tanh()],
  sigmoid: [(x) => x.sigmoid()],
  softsign: [softsign],
  softplus: [softplus],
  elu: [elu, 1],
  leakyrelu: [leakyRelu, 0.01],
  thresholdedrelu: [thresholdedRelu, 1],
  hardsigmoid: [hardSigmoid, 0.2, 0.5],
  affine: [(x, alpha, beta) => x.mul(alpha).add(beta), 1, 0],
  scaledtanh: [(x, alpha, beta) => x.mul(beta).tanh().mul(alpha), 1, 1],
};

const LAYER = {
  activation_alpha: NUMBERS,
  activation_beta: NUMBERS,
  activations: someOf(Object.keys(FUNCTIONS)),
  clip: NUMBER,
  direction: oneOf('forward', 'reverse', 'bidirectional'),
  hidden_size: NUMBER,
  layout: oneOf(0, 1),
};
type Layer = Attributes<typeof LAYER> & { linear_before_reset?: number };

function activationsOf(names: string[], how: Layer): Activation[] {
  const lists = [[...(how.activation_alpha ?? [])], [...(how.activation_beta ?? [])]];
  return names.map((name) => {
    const [apply, ...defaults] = FUNCTIONS[name];
    const [alpha, beta] = defaults.map((fallback, at) => lists[at].shift() ?? fallback);
    return (x) => apply(x, alpha, beta);
  });
}

interface Direction {
  /** `[hidden, gates * hidden]`. */
  weights: Term;
  bias: Term;
  peepholes?: Term[];
  /** The activations, of which a gate's input is clipped first. */
  functions: Activation[];
  gate: (number: number, x: Term) => Term;
  how: Layer;
}

/** Gives the next states, from the input's share of the gates. */
type Cell = (input: Term, states: Term[], direction: Direction) => Term[];

const simpleCell: Cell = (input, [hidden], { weights, bias, gate }) => [
  gate(0, input.add(hidden.matmul(weights)).add(bias)),
];

const gatedCell: Cell = (input, [hidden], { weights, bias, gate, how }) => {
  const cut = [2 * fixed(hidden.shape[1])];
  const [[gates, candidate], [gateWeights, ownWeights], [gateBias, ownBias]] = [
    input,
    weights,
    bias,
  ].map((x) => x.split(cut, -1));
  const [update, reset] = gate(0, gates.add(hidden.matmul(gateWeights)).add(gateBias)).split(2, -1);
  const carried = how.linear_before_reset
    ? hidden.matmul(ownWeights).add(ownBias).mul(reset)
    : hidden.mul(reset).matmul(ownWeights).add(ownBias);
  const fresh = gate(1, candidate.add(carried));
  return [hidden.sub(fresh).mul(update).add(fresh)];
};

const memoryCell: Cell = (
  input,
  [hidden, memory],
  { weights, bias, peepholes, gate, functions },
) => {
  const parts = input.add(hidden.matmul(weights)).add(bias).split(4, -1);
  const opened = (at: number, seen: Term): Term =>
    gate(0, peepholes ? parts[at].add(peepholes[at].mul(seen)) : parts[at]);
  const next = opened(2, memory)
    .mul(memory)
    .add(opened(0, memory).mul(gate(1, parts[3])));
  return [opened(1, next).mul(functions[2](next)), next];
};

function layer(
  cell: Cell,
  defaults: string[],
  stateCount: number,
  inputs: Term[],
  how: Layer,
): Term[] {
  const [given, inputWeights, hiddenWeights, biases, lengths, ...rest] = inputs.map(
    (x) => x && widened(x),
  );
  const timeFirst = (x: Term): Term => (how.layout ? x.swapAxes(0, 1) : x);
  const x = timeFirst(given);
  const [steps, batch] = x.shape;
  const directions =
    how.direction === 'bidirectional' ? [false, true] : [how.direction === 'reverse'];
  const all = activationsOf(how.activations ?? directions.flatMap(() => defaults), how);
  if (all.length < directions.length * defaults.length) fail('it has too few activations');
  const results = directions.map((isReversed, at) => {
    const functions = all.slice(at * defaults.length);
    const [inputBias, bias] =
      biases?.slice(at).split(2) ?? [0, 1].map(() => filled([hiddenWeights.shape[1]], 0, x.dtype));
    const gate = (number: number, sum: Term): Term =>
      functions[number](how.clip === undefined ? sum : sum.clamp(-how.clip, how.clip));
    const peepholes = rest[stateCount]?.slice(at).split(3);
    const direction = {
      weights: hiddenWeights.slice(at).transpose(),
      bias,
      peepholes,
      functions,
      gate,
      how,
    };
    const projected = x.matmul(inputWeights.slice(at).transpose()).add(inputBias);
    const initial = Array.from({ length: stateCount }, (_, state) =>
      rest[state]
        ? timeFirst(rest[state]).slice(at)
        : filled([batch, hiddenWeights.shape[2]], 0, x.dtype),
    );
    const own = scanned(initial, steps, (states, step) => {
      const time = isReversed ? step.neg().add(minus(steps, 1)) : step;
      const next = cell(projected.take(time), states, direction);
      if (!lengths) return [...next, next[0]];
      const isLive = time.less(lengths).unsqueeze(1);
      return [
        ...next.map((state, place) => isLive.where(state, states[place])),
        isLive.where(next[0], 0),
      ];
    });
    const history = own.pop() as Term;
    return [isReversed ? history.flip(0) : history, ...own];
  });
  const [history, ...last] = results[0].map((_, at) =>
    as(
      stacked(
        results.map((own) => own[at]),
        at === 0 ? 1 : 0,
      ),
      inputs[0].dtype,
    ),
  );
  return [how.layout ? history.moveAxis(2, 0) : history, ...last.map(timeFirst)];
}

export const RECURRENT: Record<string, Operator> = {
  RNN: onTensors(3, LAYER, (inputs, how) => layer(simpleCell, ['tanh'], 1, inputs, how), {
    outputs: 2,
  }),
  GRU: onTensors(
    3,
    { ...LAYER, linear_before_reset: 0 },
    (inputs, how) => layer(gatedCell, ['sigmoid', 'tanh'], 1, inputs, how),
    { outputs: 2 },
  ),
  LSTM: onTensors(
    3,
    { ...LAYER, input_forget: oneOf(0) },
    (inputs, how) => layer(memoryCell, ['sigmoid', 'tanh', 'tanh'], 2, inputs, how),
    { outputs: 3 },
  ),
};
