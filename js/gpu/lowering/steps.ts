// Turns each kind of step into commands.
import { bytesIn, Distribution, type Kind, type Rows, type Step } from '../plan.js';
import { at, axisOf, positionOf, Refusal } from '../shaders/access.js';
import { times, type Size } from '../shaders/sizes.js';
import { lowerAssemble } from './assignment.js';
import { lowerAttention } from './attention.js';
import { lowerGather } from './gather.js';
import { lowerKernel } from './kernels.js';
import { lowerLoop } from './loop.js';
import type { Lowering } from './lowering.js';
import { lowerMatMul, lowerPack } from './products.js';
import type { Routine } from './routine.js';
import { lowerRows } from './rows.js';
import { lowerScan } from './scan.js';
import { lowerScatter } from './scatter.js';
import type { Scope } from './scope.js';
import { lowerSort, lowerSortedSearch } from './sort.js';
import { inShape, isEmpty } from './views.js';
import { lowerConvolution, lowerWindowGradient } from './windows.js';

const SAMPLERS = {
  [Distribution.UpTo]: 'randomUpTo',
  [Distribution.Uniform]: 'randomUniform',
  [Distribution.Normal]: 'randomNormal',
};

function lowerRandom(
  lowering: Lowering,
  { dtype, shape, inputs, outputs, fields }: Routine<'random'>,
): void {
  const axis = axisOf(times(...shape));
  const [draw, largest] = inputs.map((input) => at(input, []));
  const output = at(inShape(outputs[0], [axis.size]), [axis]);
  const sampler = SAMPLERS[fields[0]] + (bytesIn(dtype) === 8 ? '64' : '');
  lowering.inBoxes([axis], [axis], [draw, largest, output], (shader) => {
    const drawn = `${sampler}(${shader.load(draw)}, u32(${shader.load(positionOf(axis))}), ${shader.load(largest)})`;
    return shader.buildForEach([axis], shader.store(output, drawn), 8);
  });
}

function lowerCheck(lowering: Lowering, { inputs: [input] }: Routine<'require'>): void {
  const axis = axisOf(times(...input.shape));
  const holds = at(inShape(input, [axis.size]), [axis]);
  lowering.inBoxes([axis], [axis], [holds], (shader) =>
    shader.buildForEach([axis], `doubtIf(${shader.load(holds)} == 0, UNANSWERED);\n`),
  );
}

const ROUTINES: { [K in Kind]: (lowering: Lowering, routine: Routine<K>) => void } = {
  scan: lowerScan,
  assemble: lowerAssemble,
  matmul: lowerMatMul,
  pack: lowerPack,
  convolution: lowerConvolution,
  attention: lowerAttention,
  windowGradient: lowerWindowGradient,
  sort: lowerSort,
  gather: lowerGather,
  scatter: lowerScatter,
  searchSorted: lowerSortedSearch,
  random: lowerRandom,
  require: lowerCheck,
  iterate: (lowering, routine) =>
    lowerLoop(lowering, routine, (scope) => {
      for (const step of scope.plan.steps) lowerStep(lowering, scope, step);
    }),
};

export const hasRoutine = (kind: string): boolean => Object.hasOwn(ROUTINES, kind);

function refuseEmpty(...views: { shape: readonly Size[] }[]): void {
  if (views.some(({ shape }) => isEmpty(shape))) throw new Refusal('it has no elements');
}

export function lowerStep(
  lowering: Lowering,
  scope: Scope,
  [planKernels, planRoutine, rows]: Step,
): void {
  const kernels = planKernels.map((kernel) => scope.kernel(kernel));
  refuseEmpty(...kernels);
  if (!planRoutine) {
    const [rowAxes, ids] = rows as Rows;
    const locals = new Set(ids.map((id) => scope.output(id).buffer));
    if (rowAxes > 0 && lowerRows(lowering, kernels, rowAxes, locals)) return;
    return kernels.forEach((kernel) => lowerKernel(lowering, kernel));
  }
  const [kind, dtype, shape, accesses, ids, fields] = planRoutine;
  const inputs = accesses.map((access) => scope.view(access));
  const outputs = ids.map((id) => scope.output(id));
  if (kind !== 'require') refuseEmpty(...outputs);
  if (kind !== 'assemble' && kind !== 'scatter') refuseEmpty(...inputs);
  const routine = {
    scope,
    dtype,
    shape: shape.map(scope.size),
    inputs,
    outputs,
    fields,
    epilogue: kernels[0],
  };
  (ROUTINES[kind] as (lowering: Lowering, routine: Routine<Kind>) => void)(lowering, routine);
}
