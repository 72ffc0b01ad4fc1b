// Cuts a pass to fit a device: into boxes, and if it reduces into partial results and their total.
import type { DType } from '../../base/dtype.js';
import { at, axisOf, flattened, sizesOf, type Access, type Axis } from '../shaders/access.js';
import {
  boxesAlong,
  boxesLike,
  countOf,
  extentOf,
  fitBox,
  wholeBox,
  type Box,
} from '../shaders/box.js';
import {
  accessesOf,
  axesIn,
  outputAxes,
  simplify,
  termDType,
  type Parts,
  type Pass,
} from '../shaders/pass.js';
import { partsOfProduct, WORK_OF_A_TERM, writeProduct } from '../shaders/products.js';
import { partsOfReduction, writeElementwise, writeReduction } from '../shaders/reduction.js';
import { Shader } from '../shaders/shader.js';
import { exampleOf, guessOf, times, type Size } from '../shaders/sizes.js';
import { lanesOf } from '../shaders/values.js';
import type { Lowering } from './lowering.js';

function fitted({ limits }: Lowering, pass: Pass, box: Box): Box {
  const workOf = (each: Box): Size =>
    times(countOf(each, pass.axes), pass.isProduct ? WORK_OF_A_TERM : 1);
  return fitBox(box, accessesOf(pass), limits, workOf);
}

function writeBoxes(lowering: Lowering, pass: Pass, first: Box, parts: Parts): void {
  const write = pass.isProduct ? writeProduct : writeReduction;
  for (const box of boxesLike(first)) {
    const turn = axesIn(pass, 'reduced').reduce(
      (before, axis) =>
        before * boxesAlong(first, axis) +
        (box.get(axis)?.start ?? 0) / exampleOf(extentOf(first, axis)),
      0,
    );
    const inTurn = (output?: Access): Access | undefined =>
      output?.parts ? { ...output, offset: turn * parts.count } : output;
    const [valueOutput, positionOutput] = [pass.valueOutput, pass.positionOutput].map(inTurn);
    const shader = new Shader(box, lowering.limits);
    const placed = { ...pass, valueOutput, positionOutput };
    lowering.commands.push(
      pass.combiner ? write(shader, placed, parts) : writeElementwise(shader, placed),
    );
  }
}

export function lowerPass(lowering: Lowering, pass: Pass): void {
  simplify(pass);
  const box = fitted(lowering, pass, wholeBox(pass.axes));
  if (!pass.combiner) return writeBoxes(lowering, pass, box, { count: 1, length: 1 });
  const kept = outputAxes(pass);
  const outputs = times(...sizesOf(kept));
  const boxes = axesIn(pass, 'reduced').reduce((count, axis) => count * boxesAlong(box, axis), 1);
  const room = Math.floor(lowering.limits.bindingBytes / 16 / guessOf(outputs) / boxes);
  const parts = (pass.isProduct ? partsOfProduct : partsOfReduction)(pass, box, Math.max(room, 1));
  const count = boxes * parts.count;
  if (count === 1) return writeBoxes(lowering, pass, box, parts);

  // Each part of each box stores a partial result for every output, and another pass reduces those.
  // An output's partial results lie together, so that one binding can always show them all.
  const partial: Axis = axisOf(count, 'reduced');
  const passedOn = (dtype: DType): [written: Access, read: Access] => {
    const stored = lowering.temporary(dtype, [outputs, count]);
    const output = flattened(...kept);
    return [{ ...at(stored, [output, 0]), parts: count }, at(stored, [output, partial])];
  };
  const { combiner, epilogue, outputBounds, valueOutput, positionOutput, ...first } = pass;
  // An f64 sum scales each term, and an f32 sum only those that might overflow.
  const shift = termDType(pass) === 'f64' ? undefined : pass.shift;
  const values = passedOn(lanesOf(termDType(pass)));
  const positions = pass.positions || shift !== undefined ? passedOn('i32') : undefined;
  const parted = { ...first, combiner, valueOutput: values[0], positionOutput: positions?.[0] };
  writeBoxes(lowering, parted, fitted(lowering, parted, box), parts);
  lowerPass(lowering, {
    ...{ combiner, shift, epilogue, outputBounds, valueOutput, positionOutput },
    axes: [...kept, partial],
    body: { loads: [values[1]], instructions: [] },
    positions: positions?.[1],
  });
}
