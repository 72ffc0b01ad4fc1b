// Recognises attention that an exporter has written out.
//
// Each step from `q kᵀ` on builds its promise as usual, and notes what that is made of. If a product
// with the values follows the softmax, it uses the notes, and nothing runs the promises.
import { attend, hiding } from '../../nn/attention.js';
import type { Term } from '../../ops/composite.js';
import { isFloat, numberIn, tensorOf, type Given } from './data.js';
import { lastTwoSwapped } from './orders.js';

interface Scores {
  q: Term;
  turnedKeys: Term;
  scale: number;
  bias?: Term;
  stage: 'scores' | 'weights' | 'isNaN';
}

const notes = new WeakMap<object, Scores>();
/** Values that are another times a number. */
const multiples = new WeakMap<object, [Term, number]>();

function noted(x: Given, stage: Scores['stage']): Scores | undefined {
  const found = x && notes.get(x);
  return found?.stage === stage ? found : undefined;
}

const hasShapeOf = (y: Term, x: Given): boolean =>
  y.rank === (x as Term).rank && y.shape.every((size, axis) => size === (x as Term).shape[axis]);

// A score that is added to this leaves it as it is.
const SWAMPING = -1e30;

/** Notes that `y` is the result of an elementwise operation, or of a softmax along the last axis. */
export function noteStep(operation: string, y: Term, inputs: readonly Given[]): void {
  const [a, b] =
    operation !== 'div' && numberIn(inputs[0]) !== undefined ? [inputs[1], inputs[0]] : inputs;
  const factor =
    operation === 'mul' ? numberIn(b) : operation === 'div' ? 1 / (numberIn(b) ?? NaN) : NaN;
  if (factor && Number.isFinite(factor) && isFloat(y) && y.rank > 2 && hasShapeOf(y, a))
    multiples.set(y, [tensorOf(a), factor]);

  const at = inputs.findIndex((input) => noted(input, 'scores') && hasShapeOf(y, input));
  const scores = noted(inputs[at], 'scores');
  const biased = (bias: Term): unknown =>
    notes.set(y, { ...(scores as Scores), bias: scores?.bias?.add(bias) ?? bias });
  if (!scores) {
    // PyTorch zeroes the rows that see no key, which `attend` does too.
    const weights = noted(inputs.at(-1), 'weights');
    const isTest =
      weights && noted(inputs[0], 'isNaN')?.q === weights.q && numberIn(inputs[1]) === 0;
    if (weights && operation === 'isNaN') notes.set(y, { ...weights, stage: 'isNaN' });
    if (isTest && operation === 'where') notes.set(y, weights);
  } else if (operation === 'softmax') {
    notes.set(y, { ...scores, stage: 'weights' });
  } else if (multiples.has(y) && !scores.bias) {
    notes.set(y, { ...scores, scale: scores.scale * (factor as number) });
  } else if (operation === 'add') {
    biased(tensorOf(inputs[1 - at]));
  } else if (operation === 'where' && at > 0 && (numberIn(inputs[3 - at]) ?? 0) < SWAMPING) {
    const isSeen = at === 1 ? tensorOf(inputs[0]) : tensorOf(inputs[0]).not();
    biased(hiding(isSeen).maximum(numberIn(inputs[3 - at]) as number));
  }
}

/** `a.matmul(b)`, where `b` is no weight. */
export function productOrAttention(a: Term, b: Term): Term {
  const weights = noted(a, 'weights');
  const y = a.matmul(b);
  if (weights && b.rank > 1 && y.dtype === a.dtype)
    return attend(weights.q, lastTwoSwapped(weights.turnedKeys), b, weights);
  if (a.rank > 2 && b.rank > 2 && isFloat(y)) {
    const [[q, first], [turnedKeys, second]] = [a, b].map(
      (x) => multiples.get(x) ?? ([x, 1] as const),
    );
    notes.set(y, { q, turnedKeys, scale: first * second, stage: 'scores' });
  }
  return y;
}
