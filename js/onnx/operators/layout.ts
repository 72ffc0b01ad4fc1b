// Operators that move elements. Those that exporters use on shapes work on `Known` values too.
import { countOf } from '../../io/elements.js';
import {
  along,
  ceilDiv,
  counting,
  fail,
  floorDiv,
  joined,
  minus,
  plus,
  times,
  type Term,
} from '../../ops/composite.js';
import { broadcastShapes } from '../../ops/grids.js';
import type { Range } from '../../ops/layout.js';
import type { Size } from '../../values/dim.js';
import {
  arrayOf,
  isSmall,
  Known,
  numbersIn,
  sizesIn,
  tensorOf,
  type Datum,
  type Given,
} from '../values/data.js';
import { channelsFirst, channelsLast, inStoredOrder, inverse, permuted } from '../values/orders.js';
import { fixed, isAtLeast, isEqual, larger, smaller } from '../values/sizes.js';
import { NUMBER, NUMBERS, oneOf, required } from './attributes.js';
import { axisIn, onTensors, operator, type Operator } from './operator.js';

const arePlain = (sizes: readonly Size[]): sizes is number[] =>
  sizes.every((size) => typeof size === 'number');

function reshaped(x: Term | Known, shape: readonly Size[]): Datum {
  if (x instanceof Known && arePlain(shape)) {
    const sizes = shape.map((size) => (size === -1 ? x.entries.length / -countOf(shape) : size));
    if (sizes.every((size) => size >= 0 && size % 1 === 0) && countOf(sizes) === x.entries.length)
      return new Known(x.dtype, sizes, x.entries);
  }
  // The same object, since what is known of a value goes by its identity.
  const isSame = shape.length === x.rank && shape.every((size, axis) => size === x.shape[axis]);
  return isSame ? x : tensorOf(x).reshape(shape);
}

/** `count` elements of an axis, `step` apart. */
type Run = [start: Size, count: Size, step: number];

/** As Python's slices clamp. */
function runOf(size: Size, start: Size, stop: Size, step: number): Run {
  const low = step > 0 ? 0 : -1;
  const high = plus(size, low);
  const bound = (given: Size, least: number): Size => {
    if (isAtLeast(given, 0)) return smaller(given, high);
    return isAtLeast(given, minus(least, size)) ? plus(given, size) : least;
  };
  const [first, last] = [bound(start, 0), bound(stop, low)];
  const span = step > 0 ? minus(last, first) : minus(first, last);
  if (step === 0) fail('a step is 0');
  return isAtLeast(span, 0)
    ? [first, ceilDiv(span, Math.min(Math.abs(step), 2 ** 31)), step]
    : [0, 0, 1];
}

function sliced(x: Term | Known, runs: ReadonlyMap<number, Run>): Datum {
  if (x instanceof Known) {
    const own = x.shape.map((size, axis) => (runs.get(axis) ?? [0, size, 1]).map(fixed));
    return x.picked(
      own.map(([, count]) => count),
      (position) => position.map((at, axis) => own[axis][0] + at * own[axis][2]),
    );
  }
  return inStoredOrder([x], ([stored], places) => {
    const ranges = Array<Range>(x.rank).fill(null);
    for (const [axis, [start, count, step]] of runs) {
      if (step === 1 || count === 1) ranges[places[axis]] = [start, plus(start, count)];
      else if (isEqual(count, 0)) ranges[places[axis]] = [0, 0];
      else {
        const stop = plus(plus(start, times(minus(count, 1), step)), Math.sign(step));
        ranges[places[axis]] = [start, isAtLeast(stop, 0) ? stop : null, step];
      }
    }
    // The engine refuses a start at the very end, even of an empty range.
    const clamped = ranges.map((range): Range =>
      Array.isArray(range) && range[0] === range[1] ? [0, 0] : range,
    );
    return stored.slice(...clamped);
  });
}

export function split(x: Term | Known, axis: number, sizes: readonly Size[]): Datum[] {
  if (!isEqual(sizes.reduce(plus, 0), x.shape[axis]) || !sizes.every((size) => isAtLeast(size, 0)))
    fail(`parts of [${sizes.join(', ')}] do not make up ${x.shape[axis].toString()}`);
  let start: Size = 0;
  return sizes.map((size) => {
    const run: Run = [start, size, 1];
    start = plus(start, size);
    return sliced(x, new Map([[axis, run]]));
  });
}

export function concatenated(data: readonly Given[], given: number): Datum {
  const all = data.map(arrayOf);
  // Exporters start from an empty vector, whatever the rank.
  const filled = all.filter((x) => x.rank !== 1 || x.shape[0] !== 0);
  const parts = filled.length > 0 ? filled : all;
  const axis = axisIn(parts[0].rank, given);
  if (parts.every((x) => x instanceof Known && x.rank === 1)) {
    const entries = (parts as Known[]).flatMap((x) => x.entries);
    if (isSmall(parts[0].dtype, entries.length))
      return new Known(parts[0].dtype, [entries.length], entries);
  }
  return inStoredOrder(parts.map(tensorOf), (stored, places) => joined(stored, places[axis]));
}

/** Negative widths crop. */
export function padded(
  x: Term,
  widths: readonly (readonly Size[])[],
  value: Term | number = 0,
  mode = 'constant',
): Term {
  const sides = widths.map((pair) => pair.map((width) => larger(width, 0)) as [Size, Size]);
  let y = sides.flat().every((width) => width === 0)
    ? x
    : inStoredOrder([x], ([stored], places) =>
        stored.pad(
          inverse(places).map((axis) => sides[axis]),
          mode === 'constant' ? { value } : { mode: mode as 'edge' },
        ),
      );
  widths.forEach(([before, after], axis) => {
    if (before !== sides[axis][0] || after !== sides[axis][1])
      y = along(y, axis, [
        minus(sides[axis][0], before),
        minus(y.shape[axis], minus(sides[axis][1], after)),
      ]);
  });
  return y;
}

const axesIn = (rank: number, axes: Given | number[], count = rank): number[] =>
  axes ? numbersIn(axes).map((axis) => axisIn(rank, axis)) : counting(count);

/** Moves blocks between an image's pixels and its channels. */
const blocks = (toSpace: boolean): Operator =>
  onTensors(
    1,
    { blocksize: required(NUMBER), mode: oneOf('DCR', 'CRD') },
    ([x], { blocksize: side, mode }) => {
      const [batch, channels, height, width] = x.shape;
      const deep = mode === 'DCR' ? [side, side, -1] : [-1, side, side];
      const order = mode === 'DCR' ? [0, 1, 3, 2, 4, 5] : [0, 1, 4, 2, 5, 3];
      if (toSpace) {
        const spread = channelsLast(x)
          .reshape([batch, height, width, ...deep])
          .transpose(order);
        return channelsFirst(spread.reshape([batch, times(height, side), times(width, side), -1]));
      }
      const [rows, columns] = [floorDiv(height, side), floorDiv(width, side)];
      const gathered = channelsLast(x)
        .reshape([batch, rows, side, columns, side, channels])
        .transpose(inverse(order));
      return channelsFirst(gathered.reshape([batch, rows, columns, -1]));
    },
  );

export const LAYOUT: Record<string, Operator> = {
  Identity: operator({}, ([x]) => x),
  Shape: operator({ start: 0, end: NUMBER }, ([x], { start, end }) => {
    const sizes = arrayOf(x).shape.slice(start, end);
    return new Known('i64', [sizes.length], sizes);
  }),
  Size: operator(
    {},
    ([x]) => new Known('i64', [], [(arrayOf(x).shape as Size[]).reduce(times, 1)]),
  ),
  Reshape: operator({ allowzero: 0 }, ([given, shape], { allowzero }) => {
    const x = arrayOf(given);
    const copies = (size: Size, axis: number): boolean =>
      !allowzero && size !== x.shape[axis] && !isAtLeast(size, 1) && isEqual(size, 0);
    const sizes = sizesIn(shape).map((size, axis) =>
      copies(size, axis) ? (x.shape[axis] ?? 0) : size,
    );
    return reshaped(x, sizes);
  }),
  Flatten: operator({ axis: 1 }, ([given], { axis }) => {
    const x = arrayOf(given);
    const parts: Size[][] = [x.shape.slice(0, axis), x.shape.slice(axis)];
    return reshaped(
      x,
      parts.map((sizes) => sizes.reduce(times, 1)),
    );
  }),
  Squeeze: operator({ axes: NUMBERS }, ([given, list], { axes }) => {
    const x = arrayOf(given);
    const chosen = (list ?? axes) && axesIn(x.rank, list ?? axes);
    const isDropped = (size: Size, axis: number): boolean =>
      (!chosen?.length || chosen.includes(axis)) &&
      (isEqual(size, 1) || (!!chosen?.length && fail(`axis ${axis} does not have size 1`)));
    return reshaped(
      x,
      (x.shape as Size[]).filter((size, axis) => !isDropped(size, axis)),
    );
  }),
  Unsqueeze: operator({ axes: NUMBERS }, ([given, list], { axes }) => {
    const [x, wanted] = [arrayOf(given), numbersIn(list ?? axes)];
    const shape: Size[] = [...x.shape];
    for (const axis of axesIn(x.rank + wanted.length, wanted).sort((a, b) => a - b))
      shape.splice(axis, 0, 1);
    return reshaped(x, shape);
  }),
  Transpose: operator({ perm: NUMBERS }, ([given], { perm }) => {
    const x = arrayOf(given);
    const axes = perm ? axesIn(x.rank, perm) : counting(x.rank).reverse();
    if (new Set(axes).size !== x.rank) fail(`[${axes.join(', ')}] is no order of ${x.rank} axes`);
    if (!(x instanceof Known)) return permuted(x, axes);
    return x.picked(
      axes.map((axis) => x.shape[axis]),
      (position) => inverse(axes).map((axis) => position[axis]),
    );
  }),
  Slice: operator({ starts: NUMBERS, ends: NUMBERS, axes: NUMBERS }, ([given, ...lists], old) => {
    const x = arrayOf(given);
    const [starts, stops] = [sizesIn(lists[0] ?? old.starts), sizesIn(lists[1] ?? old.ends)];
    const steps = numbersIn(lists[3] ?? []);
    const axes = axesIn(x.rank, lists[2] ?? old.axes, starts.length);
    return sliced(
      x,
      new Map(
        axes.map((axis, at) => [axis, runOf(x.shape[axis], starts[at], stops[at], steps[at] ?? 1)]),
      ),
    );
  }),
  Split: operator(
    { axis: 0, split: NUMBERS, num_outputs: NUMBER },
    ([given, list], how, { wants }) => {
      const x = arrayOf(given);
      const axis = axisIn(x.rank, how.axis);
      const sizes = sizesIn(list ?? how.split ?? []);
      if (sizes.length > 0) return split(x, axis, sizes);
      const each = ceilDiv(x.shape[axis], wants.length);
      return split(
        x,
        axis,
        wants.map((_, at) => smaller(each, minus(x.shape[axis], times(each, at)))),
      );
    },
    { outputs: Infinity },
  ),
  Concat: operator({ axis: required(NUMBER) }, (inputs, { axis }) => concatenated(inputs, axis)),
  Expand: operator({}, ([given, sizes]) => {
    const x = arrayOf(given);
    const shape = broadcastShapes(x.shape, sizesIn(sizes)) as Size[];
    const staysKnown = x instanceof Known && arePlain(shape) && isSmall(x.dtype, countOf(shape));
    return staysKnown ? x.picked(shape, (position) => position) : tensorOf(x).broadcast(shape);
  }),
  Tile: operator({}, ([x, counts]) => tensorOf(x).tile(sizesIn(counts)), { inputs: 2 }),
  Pad: operator(
    { mode: oneOf('constant', 'reflect', 'edge', 'wrap'), pads: NUMBERS, value: 0 },
    ([given, list, value, chosen], how) => {
      const x = tensorOf(given);
      const [sizes, axes] = [sizesIn(list ?? how.pads), axesIn(x.rank, chosen)];
      if (sizes.length !== 2 * axes.length)
        fail(`${axes.length} axes need ${2 * axes.length} widths, got ${sizes.length}`);
      const widths = x.shape.map((): Size[] => [0, 0]);
      axes.forEach((axis, at) => (widths[axis] = [sizes[at], sizes[at + axes.length]]));
      const filler = value && tensorOf(value);
      return padded(
        x,
        widths,
        filler && filler.size !== 0 ? filler.reshape([]) : how.value,
        how.mode,
      );
    },
  ),
  CenterCropPad: operator({ axes: NUMBERS }, ([given, shape], { axes }) => {
    const [x, sizes] = [tensorOf(given), numbersIn(shape)];
    const widths = x.shape.map(() => [0, 0]);
    axesIn(x.rank, axes).forEach((axis, at) => {
      const change = sizes[at] - fixed(x.shape[axis]);
      widths[axis] = [Math.trunc(change / 2) || 0, change - Math.trunc(change / 2)];
    });
    return padded(x, widths);
  }),
  DepthToSpace: blocks(true),
  SpaceToDepth: blocks(false),
};
