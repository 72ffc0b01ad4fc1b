// Convolutions.
import { silu } from '../../nn/layers.js';
import {
  along,
  as,
  counting,
  fail,
  filled,
  joined,
  minus,
  plus,
  regrouped,
  times,
  type Term,
} from '../../ops/composite.js';
import type { Size } from '../../values/dim.js';
import { arrayOf, tensorOf, type Given } from '../values/data.js';
import { channelsFirst, channelsLast } from '../values/orders.js';
import { rightOperand } from '../values/panels.js';
import { fixed } from '../values/sizes.js';
import { NUMBERS, oneOf, type Attributes } from './attributes.js';
import { padded } from './layout.js';
import { onTensors, operator, type Operator } from './operator.js';
import { halves, WINDOWS, windowsOf, type Window } from './windows.js';

export const CONVOLVING = { ...WINDOWS, group: 1 };
type Convolving = Attributes<typeof CONVOLVING>;

const kernelAxes = (rank: number): number[] => [...counting(rank).slice(2), 1, 0];

/** The engine has two spatial axes or three, so one gets a height of 1. */
function slide(
  name: 'conv2d' | 'convTranspose2d',
  images: Term,
  kernel: Term,
  windows: Window[],
  groups: number,
): Term {
  if (windows.length > 3)
    fail('convolutions of more than 3 dimensions are not supported', 'UnsupportedOperator');
  const isLine = windows.length === 1;
  const all = isLine ? [{ stride: 1, dilation: 1, padding: [0, 0] }, ...windows] : windows;
  const how = {
    stride: all.map(({ stride }) => stride),
    dilation: all.map(({ dilation }) => dilation),
    padding: all.map(({ padding }) => padding.map(fixed)),
    groups,
  } as never;
  const y = (isLine ? images.unsqueeze(1) : images)[
    (windows.length === 3 ? 'conv3d' : name) as 'conv2d'
  ](kernel, how);
  return isLine ? y.squeeze(1) : y;
}

export function convolved(x: Term, weights: Given, bias: Term | undefined, how: Convolving): Term {
  const { shape, rank } = arrayOf(weights);
  const y = slide(
    'conv2d',
    channelsLast(x),
    rightOperand(weights, kernelAxes(rank)),
    windowsOf(x, shape.slice(2), how),
    how.group,
  );
  return channelsFirst(bias ? y.add(bias) : y);
}

/** The engine's transposed convolution has two axes. With three, zeros go between the pixels. */
function transposedInDepth(images: Term, kernel: Term, windows: Window[], groups: number): Term {
  const spread = windows.reduce((x, { size, stride }, at) => {
    const widths = counting(x.rank + 1).map(
      (axis) => [0, axis === at + 2 ? stride - 1 : 0] as const,
    );
    return along(regrouped(x.unsqueeze(at + 2).pad(widths), at + 1, 2, -1), at + 1, [
      0,
      minus(times(size, stride), stride - 1),
    ]);
  }, images);
  const whole = windows.map((window): Window => ({
    ...window,
    stride: 1,
    padding: [window.extent - 1, window.extent - 1],
  }));
  return slide('conv2d', spread, kernel.flip([0, 1, 2]), whole, groups);
}

const convTranspose = onTensors(
  2,
  { ...CONVOLVING, output_padding: NUMBERS, output_shape: NUMBERS },
  ([x, w, bias], how) => {
    const windows = windowsOf(x, w.shape.slice(2), {
      ...how,
      auto_pad: how.auto_pad === 'VALID' ? 'VALID' : 'NOTSET',
    });
    const trims = windows.map(({ size, stride, extent, padding }, at): Size[] => {
      const extra = how.output_padding?.[at] ?? 0;
      const wanted =
        how.output_shape?.at(at - windows.length) ??
        (how.auto_pad.startsWith('SAME') ? times(size, stride) : undefined);
      const total =
        wanted === undefined
          ? 0
          : fixed(minus(plus(times(minus(size, 1), stride), extent + extra), wanted));
      const [before, after] =
        wanted === undefined
          ? padding
          : total < 0
            ? [0, total]
            : halves(total, how.auto_pad === 'SAME_UPPER');
      return [before, minus(after, extra)];
    });
    // [groups * channels, outputs, ...taps] becomes [...taps, channels, groups * outputs].
    const byGroup = regrouped(w, 0, 1, how.group, -1).moveAxis([1, 0, 2], [-3, -2, -1]);
    const kernel = regrouped(byGroup, w.rank - 1, 2, -1);
    const isDirect = windows.length < 3 && trims.flat().every((trim) => fixed(trim) >= 0);
    const own = windows.map((window, at): Window => ({
      ...window,
      padding: (isDirect ? trims[at] : [0, 0]) as [Size, Size],
    }));
    let y =
      windows.length === 3
        ? transposedInDepth(channelsLast(x), kernel, windows, how.group)
        : slide(
            'convTranspose2d',
            channelsLast(x),
            windows.length === 1 ? kernel.unsqueeze(0) : kernel,
            own,
            how.group,
          );
    if (!isDirect)
      y = padded(y, [[0, 0], ...trims.map((pair) => pair.map((trim) => minus(0, trim))), [0, 0]]);
    return channelsFirst(bias ? y.add(bias) : y);
  },
);

export const CONVOLUTION: Record<string, Operator> = {
  Conv: operator(
    CONVOLVING,
    ([x, weights, bias], how) => convolved(tensorOf(x), weights, bias && tensorOf(bias), how),
    {
      packs: ({ group }, rank) =>
        group === 1 && (rank === 3 || rank === 4) ? [1, kernelAxes(rank)] : undefined,
    },
  ),
  ConvTranspose: convTranspose,
  CausalConvWithState: onTensors(
    2,
    { activation: oneOf('none', 'silu', 'swish') },
    ([x, w, bias, past], { activation }) => {
      const [batch, channels, length] = x.shape;
      const all = joined(
        [past ?? filled([batch, channels, minus(w.shape[2], 1)], 0, x.dtype), x],
        2,
      );
      const y = channelsLast(as(all, x.dtype === 'f64' ? 'f64' : 'f32')).conv1d(w.transpose(), {
        groups: fixed(channels),
      });
      const biased = bias ? y.add(bias) : y;
      return [
        channelsFirst(as(activation === 'none' ? biased : silu(biased), x.dtype)),
        all
          .pad([
            [0, 0],
            [0, 0],
            [0, 1],
          ])
          .slice('...', [length, -1]),
      ];
    },
    { outputs: 2 },
  ),
};
