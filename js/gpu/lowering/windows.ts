// Convolutions, and the gradients of max pools and of depthwise kernels. Each is a pass whose
// bounds leave out the padding.
import type { WindowAxis } from '../plan.js';
import {
  at,
  axesOf,
  axisOf,
  flattened,
  numberOf,
  weighted,
  type Access,
  type Axis,
  type Bound,
  type View,
} from '../shaders/access.js';
import { incoming } from '../shaders/pass.js';
import { ceilDiv, isAtMost, minus, plus, times, type Size } from '../shaders/sizes.js';
import { isFloat } from '../shaders/values.js';
import { formulasOf, type Expression } from './kernels.js';
import type { Lowering } from './lowering.js';
import { lowerPass } from './passes.js';
import { lowerProduct, panelColumns } from './products.js';
import type { Routine } from './routine.js';
import type { Scope } from './scope.js';

/** The row and the column that each tap of each output reads, and whether the images have those. */
function pixelsOf(
  scope: Scope,
  geometry: WindowAxis[],
  images: View,
  outputs: Axis[],
  taps: Axis[],
): [pixel: Bound['position'][], bounds: Bound[]] {
  const bounds: Bound[] = [];
  const pixel = geometry.map(([stride, dilation, padding], axis) => {
    const [before, limit] = [scope.size(padding), images.shape[axis + 1]];
    const position = weighted([outputs[axis], taps[axis], before], [stride, dilation, -1]);
    const last = plus(
      times(minus(outputs[axis].size, 1), stride),
      times(minus(taps[axis].size, 1), dilation),
    );
    if (before !== 0 || isAtMost(limit, last)) bounds.push({ position, limit });
    return position;
  });
  return [pixel, bounds];
}

export function lowerConvolution(lowering: Lowering, routine: Routine<'convolution'>): void {
  const { scope, dtype, shape, fields } = routine;
  const [[images, kernel, prepared], [geometry, groups]] = [routine.inputs, fields];
  const [image, ...outputs] = axesOf(shape.slice(0, 3), 'row');
  const [down, across, channel] = axesOf(kernel.shape.slice(0, 3), 'reduced');
  const [pixel, termBounds] = pixelsOf(scope, geometry, images, outputs, [down, across]);
  const group = axisOf(groups);
  const left = at(images, [image, ...pixel, flattened(group, channel)]);
  if (isFloat(dtype) && channel.size === 1 && shape[3] === groups) {
    return lowerProduct(lowering, routine, {
      axes: [image, ...outputs, group, down, across],
      operands: [left, at(prepared, [down, across, 0, group])],
      termBounds,
      place: [image, ...outputs, group],
    });
  }
  const width = ceilDiv(shape[3], groups);
  const columns = panelColumns(dtype, width);
  const element = flattened(columns.axes[0], down, across, channel, columns.axes[1]);
  lowerProduct(lowering, routine, {
    axes: [group, image, ...outputs, ...columns.axes, down, across, channel],
    operands: [left, at(prepared, [group, element])],
    termBounds,
    outputBounds: columns.bounds,
    place: [image, ...outputs, weighted([group, columns.position], [width, 1])],
  });
}

function lowerKernelGradient(lowering: Lowering, routine: Routine<'windowGradient'>): void {
  const [[, images, g], [, geometry, sizes]] = [routine.inputs, routine.fields];
  const [taps, channel] = [axesOf(sizes), axisOf(g.shape[3])];
  const [image, ...outputs] = axesOf(g.shape.slice(0, 3), 'reduced');
  const [pixel, termBounds] = pixelsOf(routine.scope, geometry, images, outputs, taps);
  const factors = [at(images, [image, ...pixel, channel]), at(g, [image, ...outputs, channel])];
  lowerPass(lowering, {
    axes: [...taps, channel, image, ...outputs],
    body: formulasOf(['mul', 'f32', ...factors]),
    termBounds,
    combiner: 'add',
    valueOutput: at(routine.outputs[0], [...taps, 0, channel]),
  });
}

const isPeak = (x: Access, peak: Access): Expression => [
  'or',
  'bool',
  ['equal', 'bool', x, peak],
  ['notEqual', 'bool', x, x],
];

/** Each window's peak, and its gradient over the count of the elements that reach that. */
function poolShares(lowering: Lowering, routine: Routine<'windowGradient'>): [View, View] {
  const [[, images, g], [, geometry, sizes]] = [routine.inputs, routine.fields];
  const [peaks, shares] = [0, 1].map(() => lowering.temporary('f32', g.shape));
  for (const output of [peaks, shares]) {
    const [axes, taps] = [axesOf(g.shape), axesOf(sizes, 'reduced')];
    const [pixel, termBounds] = pixelsOf(routine.scope, geometry, images, axes.slice(1, 3), taps);
    const x = at(images, [axes[0], ...pixel, axes[3]]);
    const pass = { axes: [...axes, ...taps], termBounds, valueOutput: at(output, axes) };
    if (output === peaks) {
      lowerPass(lowering, { ...pass, body: formulasOf(x), combiner: 'maximum' });
      continue;
    }
    lowerPass(lowering, {
      ...pass,
      body: formulasOf(['cast', 'f32', isPeak(x, at(peaks, axes))]),
      combiner: 'add',
      epilogue: {
        loads: [at(g, axes), incoming('f32')],
        instructions: [['div', 'f32', [0, 1]]],
      },
    });
  }
  return [peaks, shares];
}

// A pixel is some strides and a phase past the padding's start. It lies in the window that starts
// in that stride, and in a few before.
function lowerPoolGradient(lowering: Lowering, routine: Routine<'windowGradient'>): void {
  const [[, images, g], [, geometry, sizes]] = [routine.inputs, routine.fields];
  const [peaks, shares] = poolShares(lowering, routine);
  const [image, channel] = axesOf([g.shape[0], g.shape[3]]);
  const sides = geometry.map(([stride, , padding], axis) => {
    const [before, length]: Size[] = [routine.scope.size(padding), images.shape[axis + 1]];
    const [strides, phase] = axesOf([ceilDiv(plus(length, before), stride), stride]);
    const back = axisOf(Math.ceil(sizes[axis] / stride), 'reduced');
    return {
      axes: [strides, phase, back],
      pixel: { position: weighted([strides, phase, before], [stride, 1, -1]), limit: length },
      window: { position: weighted([strides, back], [1, -1]), limit: g.shape[axis + 1] },
      tap: { position: weighted([phase, back], [1, stride]), limit: sizes[axis] },
    };
  });
  const pixel = [image, ...sides.map((side) => side.pixel.position), channel];
  const window = [image, ...sides.map((side) => side.window.position), channel];
  const reaches = isPeak(at(images, pixel), at(peaks, window));
  lowerPass(lowering, {
    axes: [image, ...sides.flatMap((side) => side.axes), channel],
    body: formulasOf(['where', 'f32', reaches, at(shares, window), numberOf('f32', 0)]),
    termBounds: sides.flatMap((side) => [side.window, side.tap]),
    combiner: 'add',
    outputBounds: sides.map((side) => side.pixel),
    valueOutput: at(routine.outputs[0], pixel),
  });
}

export const lowerWindowGradient = (lowering: Lowering, routine: Routine<'windowGradient'>): void =>
  (routine.fields[0] ? lowerPoolGradient : lowerKernelGradient)(lowering, routine);
