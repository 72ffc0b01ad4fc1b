// Fused elementwise work and reductions.
import type { DType } from '../../base/dtype.js';
import type { Instruction } from '../plan.js';
import {
  at,
  axesOf,
  axisOf,
  flattened,
  positionOf,
  sizesOf,
  type Access,
  type Axis,
  type View,
} from '../shaders/access.js';
import { fitsOneBinding, wholeBox, type Limits } from '../shaders/box.js';
import { dtypeAt, type Formulas } from '../shaders/expressions.js';
import { accessesOf, simplify, type Load, type Pass } from '../shaders/pass.js';
import { writeElementwise } from '../shaders/reduction.js';
import { Shader } from '../shaders/shader.js';
import { lifted, times } from '../shaders/sizes.js';
import type { Lowering, Stored } from './lowering.js';
import { lowerPass } from './passes.js';
import type { Kernel } from './scope.js';
import { inShape } from './views.js';

const MOST_SIDE_BY_SIDE = 4;

/** A load, or an operation on others. */
export type Expression<Leaf = Access> =
  Leaf | [opcode: string, dtype: DType, ...operands: Expression<Leaf>[]];

export function formulasOf<Leaf extends Load = Access>(
  result: Expression<NoInfer<Leaf>>,
): Formulas<Leaf> {
  const order = new Set<Expression<Leaf>>();
  const visit = (each: Expression<Leaf>): void => {
    if (Array.isArray(each) && !order.has(each))
      (each.slice(2) as Expression<Leaf>[]).forEach(visit);
    order.add(each);
  };
  visit(result);
  const loads = [...order].filter((each): each is Leaf => !Array.isArray(each));
  const operations = [...order].filter((each): each is Exclude<Expression<Leaf>, Leaf> =>
    Array.isArray(each),
  );
  const values: Expression<Leaf>[] = [...loads, ...operations];
  const instructions = (operations as [string, DType, ...Expression<Leaf>[]][]).map(
    ([opcode, dtype, ...operands]): Instruction => [
      opcode,
      dtype,
      operands.map((operand) => values.indexOf(operand)),
    ],
  );
  return { loads, instructions };
}

/** Loads from one buffer share a binding, if that can show all of it. */
export const bindingsOf = (loads: readonly Access[], limits: Limits): number =>
  new Set(
    loads
      .filter(({ buffer }) => buffer)
      .map((load) => (fitsOneBinding(load, limits) ? load.buffer : load)),
  ).size;

/** A temporary with an element for each position on `axes`. */
export const storing = (lowering: Lowering, dtype: DType, axes: readonly Axis[]): Access =>
  at(lowering.temporary(dtype, sizesOf(axes)), axes);

/** Stores `body` at each position of `axes`, which it leaves as they are. */
export function lowerFormulas(
  lowering: Lowering,
  axes: readonly Axis[],
  body: Formulas<Access>,
  output: Access,
): void {
  const sizes = sizesOf(axes);
  lowerPass(lowering, {
    axes: [...axes],
    body: withinBindings(lowering, axes, body),
    valueOutput: output,
  });
  axes.forEach((axis, place) => (axis.size = sizes[place]));
}

/** Stores the first values that would need too many bindings, until the rest fits. */
function withinBindings(
  lowering: Lowering,
  axes: readonly Axis[],
  body: Formulas<Access>,
): Formulas<Access> {
  const needs = ({ loads }: Formulas<Access>): number => bindingsOf(loads, lowering.limits);
  const room = lowering.limits.bindings - 2;
  if (needs(body) <= room) return body;
  const values: Expression[] = [...body.loads];
  for (const [opcode, dtype, operands] of body.instructions) {
    const operation = (): Expression => [opcode, dtype, ...operands.map((place) => values[place])];
    while (needs(formulasOf(operation())) > room) {
      const parts = operands.map((place) => formulasOf(values[place]));
      const widest = parts.reduce((a, b) => (needs(b) > needs(a) ? b : a));
      const stored = storing(lowering, dtypeAt(widest), axes);
      lowerFormulas(lowering, axes, widest, stored);
      values[operands[parts.indexOf(widest)]] = stored;
    }
    values.push(operation());
  }
  return formulasOf(values[values.length - 1]);
}

// As `sumUnit` in `core/graph/primitives/reductions.cpp`.
export const unitShift = lifted('unit', (count) =>
  Math.floor(Math.log2(Math.fround(2 * count - 1))),
);

/** `place` is where an elementwise kernel's results go, in its shape, if not to its own output. */
export function passOf(
  { shape, loads, instructions, output, reduction }: Kernel,
  place?: View,
): Pass {
  const axes = shape.map((size, axis) =>
    axisOf(size, reduction?.[1].includes(axis) ? 'reduced' : 'kept'),
  );
  const [kept, reduced] = ['kept', 'reduced'].map((role) =>
    axes.filter((axis) => axis.role === role),
  );
  const body = { loads: loads.map((load) => at(load, axes)), instructions };
  const stored = at(place ?? inShape(output, sizesOf(kept)), kept);
  const [combiner, , findsIndex, isScaled] = reduction ?? [];
  return {
    axes,
    body,
    combiner,
    shift: isScaled ? unitShift(times(...sizesOf(reduced)), 0) : undefined,
    ...(findsIndex
      ? { positions: positionOf(flattened(...reduced)), positionOutput: stored }
      : { valueOutput: stored }),
  };
}

export function lowerKernel(lowering: Lowering, kernel: Kernel, place?: View): void {
  const pass = passOf(kernel, place);
  lowerPass(lowering, { ...pass, body: withinBindings(lowering, pass.axes, pass.body) });
}

/** Elementwise kernels whose places do not meet. A few share one dispatch. */
export function lowerSideBySide(lowering: Lowering, kernels: [Kernel, View][]): void {
  const { limits } = lowering;
  const passes = kernels.map(([kernel, place]) => passOf(kernel, place));
  const accesses = passes.flatMap(accessesOf);
  const share =
    passes.length <= MOST_SIDE_BY_SIDE &&
    accesses.every((access) => fitsOneBinding(access, limits)) &&
    bindingsOf(accesses, limits) < limits.bindings;
  if (!share) return kernels.forEach(([kernel, place]) => lowerKernel(lowering, kernel, place));
  passes.forEach(simplify);
  const shader = new Shader(wholeBox(passes.flatMap(({ axes }) => axes)), limits);
  lowering.commands.push(writeElementwise(shader, ...passes));
}

/** Stores what `make` gives for the elements of `views`, which have the shape of `output`. */
export function lowerElementwise(
  lowering: Lowering,
  output: View,
  views: View[],
  make: (...elements: Access[]) => Expression,
): void {
  const axes = axesOf(output.shape);
  const result = make(...views.map((view) => at(view, axes)));
  lowerFormulas(lowering, axes, formulasOf(result), at(output, axes));
}

export const lowerCopy = (lowering: Lowering, from: View, to: View): void =>
  lowerElementwise(lowering, to, [from], (element) => element);

export function copyOf(lowering: Lowering, view: View): Stored {
  const copy = lowering.temporary(view.dtype, view.shape);
  lowerCopy(lowering, view, copy);
  return copy;
}
