// The order in which a value's axes lie in memory.
//
// ONNX has channels first, and convolutions want them last. A transposed value remembers what it
// views, and operators that do not care for the order work on that, so the transposes cancel.
import { counting, withRank, type Term } from '../../ops/composite.js';

interface Order {
  stored: Term;
  /** The value is `stored.transpose(axes)`. */
  axes: readonly number[];
}

const orders = new WeakMap<Term, Order>();

export const orderOf = (x: Term): Order => orders.get(x) ?? { stored: x, axes: counting(x.rank) };

export const inverse = (axes: readonly number[]): number[] =>
  axes.map((_, axis) => axes.indexOf(axis));

export function permuted(x: Term, wanted: readonly number[]): Term {
  const { stored, axes: own } = orderOf(x);
  const axes = wanted.map((axis) => own[axis]);
  if (axes.length === x.rank && axes.every((axis, at) => axis === at)) return stored;
  const y = stored.transpose(axes);
  orders.set(y, { stored, axes });
  return y;
}

export const lastTwoSwapped = (x: Term): Term =>
  permuted(x, counting(x.rank - 2).concat(x.rank - 1, x.rank - 2));
export const channelsLast = (x: Term): Term => permuted(x, [0, ...counting(x.rank).slice(2), 1]);
export const channelsFirst = (x: Term): Term =>
  permuted(x, [0, x.rank - 1, ...counting(x.rank).slice(1, -1)]);

/**
 * Applies `make`, which keeps the rank, in the stored order of the fullest of `operands`. It gets
 * each axis's place in that order.
 */
export function inStoredOrder(
  operands: Term[],
  make: (operands: Term[], places: readonly number[]) => Term,
): Term {
  const fullness = (x: Term): number =>
    x.shape.filter((size) => size !== 1).length + (orders.has(x) ? 0.5 : 0);
  const rank = Math.max(...operands.map((x) => x.rank));
  const leader = orders.get(operands.reduce((a, b) => (fullness(b) > fullness(a) ? b : a)));
  if (leader?.axes.length !== rank) return make(operands, counting(rank));
  const toStored = inverse(leader.axes);
  const stored = operands.map((x) => (x.rank === 0 ? x : permuted(withRank(x, rank), toStored)));
  return permuted(make(stored, leader.axes), leader.axes);
}
