// Gathers and scatters.
import { along, as, fail, iota, withRank, type Term } from '../../ops/composite.js';
import type { Index } from '../../ops/advanced-indexing.js';
import {
  arrayOf,
  isSmall,
  Known,
  numberIn,
  tensorOf,
  type Datum,
  type Given,
} from '../values/data.js';
import { isEqual } from '../values/sizes.js';
import { oneOf } from './attributes.js';
import { axisIn, onTensors, operator, type Operator } from './operator.js';

/** The positions along one axis of `x`, which broadcast to its shape. */
const positionsAlong = (x: Term, axis: number): Term =>
  iota(x.shape[axis], 'i64').reshape(x.shape.map((size, at) => (at === axis ? size : 1)));

function gather([data, chosen]: Given[], given: number): Datum {
  const [x, indices] = [arrayOf(data), arrayOf(chosen)];
  const axis = axisIn(x.rank, given);
  if (
    x instanceof Known &&
    indices instanceof Known &&
    x.rank === 1 &&
    isSmall(x.dtype, indices.entries.length)
  ) {
    const entries = indices.entries.map((at) =>
      typeof at === 'number' ? x.entries.at(at) : undefined,
    );
    if (entries.every((entry) => entry !== undefined))
      return new Known(x.dtype, indices.shape, entries);
  }
  const only = indices.rank === 0 ? numberIn(indices) : undefined;
  return only === undefined
    ? tensorOf(x).take(tensorOf(indices), axis)
    : along(tensorOf(x), axis, only);
}

/** An index for each axis, which is `indices` on one and the position on the others. */
const indicesAlong = (indices: Term, axis: number): Index[] =>
  indices.shape.map((_, at) =>
    at === axisIn(indices.rank, axis) ? indices : positionsAlong(indices, at),
  );

const REDUCTION = oneOf('none', 'add', 'mul', 'max', 'min');
const combining = (reduction: ReturnType<typeof REDUCTION>) => ({
  combine: reduction === 'none' ? ('set' as const) : reduction,
});

const scatterElements = onTensors(
  3,
  { axis: 0, reduction: REDUCTION },
  ([x, indices, updates], { axis, reduction }) =>
    x.withAt(indicesAlong(indices, axis), updates, combining(reduction)) as Term,
);

/** Puts each example's `update` into its `cache`, from its own position on. */
export function written(
  cache: Term,
  update: Term,
  starts: Term,
  axis: number,
  wraps = false,
): Term {
  const [from, into] = [update, cache].map((x) => x.moveAxis(axis, 1));
  const places = as(starts, 'i64').reshape([-1, 1]).add(iota(from.shape[1], 'i64'));
  const examples = iota(from.shape[0]).unsqueeze(1);
  return (
    into.withAt([examples, wraps ? places.mod(into.shape[1]) : places], from) as Term
  ).moveAxis(1, axis);
}

export const INDEXING: Record<string, Operator> = {
  Gather: operator({ axis: 0 }, (inputs, { axis }) => gather(inputs, axis)),
  GatherElements: onTensors(2, { axis: 0 }, ([x, indices], how) => {
    const axis = axisIn(x.rank, how.axis);
    return x
      .slice(...indices.shape.map((size, at) => (at === axis ? null : ([0, size] as const))))
      .takeAlong(indices, axis);
  }),
  GatherND: onTensors(2, { batch_dims: 0 }, ([x, indices], { batch_dims }) => {
    const components = indices.unstack(-1) as Term[];
    const examples = x.shape
      .slice(0, batch_dims)
      .map((_, axis) => positionsAlong(components[0], axis));
    return x.at(...examples, ...components) as Term;
  }),
  Scatter: scatterElements,
  ScatterElements: scatterElements,
  ScatterND: onTensors(
    3,
    { reduction: REDUCTION },
    ([x, indices, updates], { reduction }) =>
      x.withAt(indices.unstack(-1), updates, combining(reduction)) as Term,
  ),
  TensorScatter: onTensors(
    2,
    { axis: -2, mode: oneOf('linear', 'circular') },
    ([cache, update, starts], { axis, mode }) =>
      written(cache, update, starts ?? iota(1), axisIn(cache.rank, axis), mode === 'circular'),
  ),
  ReverseSequence: onTensors(
    2,
    { batch_axis: oneOf(1, 0), time_axis: oneOf(0, 1) },
    ([x, lengths], { batch_axis, time_axis }) => {
      if (!isEqual(lengths.size, x.shape[batch_axis])) fail('it needs a length for each example');
      const ends = withRank(lengths, x.rank).moveAxis(-1, batch_axis);
      const times = positionsAlong(x, time_axis);
      return x.takeAlong(
        times.less(ends).where(ends.sub(times).sub(1), times).broadcast(x.shape),
        time_axis,
      );
    },
  ),
};
