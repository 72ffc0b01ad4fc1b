// Where the windows of a convolution or a pool lie.
import { ceilDiv, fail, floorDiv, minus, plus, times, type Term } from '../../ops/composite.js';
import type { Size } from '../../values/dim.js';
import { larger } from '../values/sizes.js';
import { NUMBERS, oneOf, type Attributes } from './attributes.js';

export const WINDOWS = {
  auto_pad: oneOf('NOTSET', 'VALID', 'SAME_UPPER', 'SAME_LOWER', ''),
  dilations: NUMBERS,
  kernel_shape: NUMBERS,
  pads: NUMBERS,
  strides: NUMBERS,
};

export interface Window {
  size: Size;
  taps: number;
  stride: number;
  dilation: number;
  /** From the first tap to the last. */
  extent: number;
  padding: [Size, Size];
}

/** `total` in two, with an odd one where `auto_pad` says. */
export const halves = (total: Size, isUpper: boolean): [Size, Size] =>
  isUpper ? [floorDiv(total, 2), ceilDiv(total, 2)] : [ceilDiv(total, 2), floorDiv(total, 2)];

/** One for each axis of `x` after its channels. */
export function windowsOf(
  x: Term,
  kernel: readonly Size[],
  how: Attributes<typeof WINDOWS>,
): Window[] {
  const { auto_pad, dilations, pads, strides } = how;
  const count = x.rank - 2;
  if (
    count < 1 ||
    [kernel, dilations, strides].some((list) => list && list.length !== count) ||
    (pads && pads.length !== 2 * count)
  )
    fail(`its windows do not have the ${count} axes that the input has after its channels`);
  return (kernel as number[]).map((taps, at) => {
    const [size, stride, dilation] = [x.shape[2 + at], strides?.[at] ?? 1, dilations?.[at] ?? 1];
    if (Math.min(taps, stride, dilation) < 1) fail('a size, a stride or a dilation is below 1');
    const extent = (taps - 1) * dilation + 1;
    let padding: [Size, Size] =
      pads && auto_pad !== 'VALID' ? [pads[at], pads[at + count]] : [0, 0];
    if (auto_pad.startsWith('SAME')) {
      const total = minus(plus(times(ceilDiv(size, stride), stride), extent - stride), size);
      padding = halves(larger(total, 0), auto_pad === 'SAME_UPPER');
    }
    return { size, taps, stride, dilation, extent, padding };
  });
}
