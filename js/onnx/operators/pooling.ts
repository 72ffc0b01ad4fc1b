// Pooling.
import { dtypeInfo } from '../../base/dtype.js';
import {
  along,
  as,
  ceilDiv,
  counting,
  filled,
  iota,
  minus,
  plus,
  regrouped,
  times,
  type Term,
} from '../../ops/composite.js';
import type { Size } from '../../values/dim.js';
import { isFloat } from '../values/data.js';
import { channelsFirst, channelsLast } from '../values/orders.js';
import { isAtLeast, larger } from '../values/sizes.js';
import { NUMBERS, oneOf, required, type Attributes } from './attributes.js';
import { onTensors, type Operator } from './operator.js';
import { KEEP, widened } from './reductions.js';
import { WINDOWS, windowsOf, type Window } from './windows.js';

const POOLS = { ...WINDOWS, kernel_shape: required(NUMBERS), ceil_mode: 0 };

/** With `ceil_mode`, the last window may reach this far past the padding. */
type Pool = Window & { overhang: Size };

const poolsOf = (x: Term, how: Attributes<typeof POOLS>): Pool[] =>
  windowsOf(x, how.kernel_shape, how).map((window) => {
    const {
      size,
      stride,
      extent,
      padding: [before, after],
    } = window;
    if (!how.ceil_mode || how.auto_pad === 'VALID') return { ...window, overhang: 0 };
    const room = minus(plus(plus(size, before), after), extent);
    const lastStart = times(ceilDiv(room, stride), stride);
    // A window may not start in the padding after the input.
    return {
      ...window,
      overhang: isAtLeast(lastStart, plus(size, before)) ? 0 : larger(minus(lastStart, room), 0),
    };
  });

const tapAxes = (pools: Pool[]): number[] => pools.map((_, at) => 2 * at + 2);

function grown(x: Term, widths: Size[][], value: number | bigint): Term {
  const all = [[0, 0], ...widths, [0, 0]] as [Size, Size][];
  return all.flat().every((width) => width === 0) ? x : x.pad(all, { value });
}

/** `[batch, outputs, taps, outputs, taps, ..., channels]`, which keeps the order in memory. */
function tapsOf(images: Term, pools: Pool[], outside: number | bigint): Term {
  const widths = pools.map(({ padding, overhang }) => [padding[0], plus(padding[1], overhang)]);
  return pools.reduce(
    (x, { extent, stride, dilation }, at) => {
      const windows = x
        .slidingWindow(extent, { axis: 2 * at + 1, step: stride })
        .moveAxis(-1, 2 * at + 2);
      return dilation === 1 ? windows : along(windows, 2 * at + 2, [null, null, dilation]);
    },
    grown(images, widths, outside),
  );
}

const sums = (images: Term, pools: Pool[]): Term => tapsOf(images, pools, 0).sum(tapAxes(pools));

function averagePool(x: Term, pools: Pool[], countsPadding: boolean): Term {
  const ones = filled([1, ...x.shape.slice(2), 1], 1, widened(x).dtype);
  const inside = pools.map((pool): Pool => (countsPadding ? { ...pool, padding: [0, 0] } : pool));
  const counts = sums(
    countsPadding
      ? grown(
          ones,
          pools.map(({ padding }) => padding),
          1,
        )
      : ones,
    inside,
  );
  return channelsFirst(as(sums(widened(channelsLast(x)), pools).div(counts), x.dtype));
}

function maxPool(x: Term, pools: Pool[], wantsIndices: boolean, isColumnMajor: boolean): Term[] {
  const axes = tapAxes(pools);
  const taps = tapsOf(channelsLast(x), pools, isFloat(x) ? -Infinity : dtypeInfo(x.dtype).min);
  const y = channelsFirst(taps.max(axes));
  if (!wantsIndices) return [y];
  const spatial = counting(x.rank).slice(2);
  const order = [0, 1, ...(isColumnMajor ? spatial.reverse() : spatial)];
  const numbers = iota(x.size, 'i64')
    .reshape(order.map((axis) => x.shape[axis]))
    .transpose(order);
  const [values, places] = [taps, tapsOf(channelsLast(numbers), pools, -1)].map((each) =>
    regrouped(
      each.moveAxis(
        axes,
        axes.map((_, at) => x.rank + at),
      ),
      x.rank,
      axes.length,
      -1,
    ),
  );
  return [y, channelsFirst(places.takeAlong(values.argmax(-1, KEEP), -1).squeeze(-1))];
}

const global = (
  attributes: { p?: number },
  reduce: (x: Term, axes: number[], p: number) => Term,
): Operator =>
  onTensors(1, attributes as { p: number }, ([x], { p }) =>
    channelsFirst(as(reduce(widened(channelsLast(x)), counting(x.rank).slice(1, -1), p), x.dtype)),
  );

export const POOLING: Record<string, Operator> = {
  AveragePool: onTensors(1, { ...POOLS, count_include_pad: 0 }, ([x], how) =>
    averagePool(x, poolsOf(x, how), how.count_include_pad !== 0),
  ),
  MaxPool: onTensors(
    1,
    { ...POOLS, storage_order: oneOf(0, 1) },
    ([x], how, { wants }) => maxPool(x, poolsOf(x, how), wants[1], how.storage_order === 1),
    { outputs: 2 },
  ),
  LpPool: onTensors(1, { ...POOLS, p: 2 }, ([x], how) =>
    channelsFirst(
      as(sums(widened(channelsLast(x)).abs().pow(how.p), poolsOf(x, how)).pow(1 / how.p), x.dtype),
    ),
  ),
  GlobalAveragePool: global({}, (x, axes) => x.mean(axes, KEEP)),
  GlobalMaxPool: global({}, (x, axes) => x.max(axes, KEEP)),
  GlobalLpPool: global({ p: 2 }, (x, axes, p) =>
    x
      .abs()
      .pow(p)
      .sum(axes, KEEP)
      .pow(1 / p),
  ),
};
