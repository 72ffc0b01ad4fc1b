// Elementwise work, a reduction or a product, before it is cut to fit a device.
import type { DType } from '../../base/dtype.js';
import type { Combiner } from '../plan.js';
import { stepOn, type Access, type Axis, type Bound, type Linear } from './access.js';
import { dtypeAt, writeValues, type Formulas } from './expressions.js';
import type { Shader } from './shader.js';
import { isAlwaysEqual, times, type Size } from './sizes.js';

/** A value that the shader has computed, in the variable of that name. */
export interface Variable {
  dtype: DType;
  name: string;
}

/** In an epilogue, the value that the pass has just computed. */
export const incoming = (dtype: DType): Variable => ({ dtype, name: 'incoming' });

export type Load = Access | Variable;

export const isAccess = (load: Load | undefined): load is Access =>
  load !== undefined && 'steps' in load;

/** What makes quantised weights of the words that are a product's right operand. */
export interface Codes {
  bits: number;
  /** Of a code within its word. */
  shift: Linear;
  zeros: Access;
  scales: Access;
}

export interface Pass {
  axes: Axis[];
  /** A product's loads just the two operands. */
  body: Formulas<Access>;
  /** Where one fails, a reduction has no term, and any other pass the value 0. */
  termBounds?: Bound[];
  combiner?: Combiner;
  /** Whether it is a sum of products in the device's own `f32` arithmetic. */
  isProduct?: boolean;
  codes?: Codes;
  /** For a scaled sum: the total is divided by 2 to this power. */
  shift?: Size;
  /** For an arg reduction: each element's position. For partial scaled sums: whether each is scaled yet. */
  positions?: Access;
  epilogue?: Formulas<Load>;
  /** Where one fails, nothing is stored. */
  outputBounds?: Bound[];
  /** The value, the position, or for partial results both. */
  valueOutput?: Access;
  positionOutput?: Access;
}

/** How the reduced positions of a box are shared between workgroups. */
export interface Parts {
  count: number;
  length: Size;
}

export const axesIn = ({ axes }: Pass, role: Axis['role']): Axis[] =>
  axes.filter((axis) => axis.role === role);

export const outputAxes = ({ axes }: Pass): Axis[] => axes.filter(({ role }) => role !== 'reduced');

export const termDType = (pass: Pass): DType => (pass.isProduct ? 'f32' : dtypeAt(pass.body));

export function accessesOf(pass: Pass): Access[] {
  const { body, epilogue, codes, positions, valueOutput, positionOutput } = pass;
  const others = [codes?.zeros, codes?.scales, positions, valueOutput, positionOutput];
  return [...body.loads, ...(epilogue?.loads ?? []), ...others].filter(isAccess);
}

/**
 * Drops axes of size 1, and merges those that continue each other in all of `linears`. The inner of
 * two then has the size of both.
 */
export function simplified(axes: readonly Axis[], linears: readonly Linear[]): Axis[] {
  const kept: Axis[] = [];
  const continues = (outer: Axis, inner: Axis): boolean =>
    !inner.isWhole &&
    !outer.isWhole &&
    linears.every((each) =>
      isAlwaysEqual(stepOn(each, outer), times(stepOn(each, inner), inner.size)),
    );
  for (const axis of axes.toReversed()) {
    if (axis.size === 1 && !axis.isWhole) continue;
    const inner = kept.find(({ role }) => role === axis.role);
    if (inner && continues(axis, inner)) inner.size = times(inner.size, axis.size);
    else kept.unshift(axis);
  }
  return kept;
}

export function simplify(pass: Pass): void {
  const bounds = [...(pass.termBounds ?? []), ...(pass.outputBounds ?? [])];
  const linears = [...accessesOf(pass), ...bounds.map(({ position }) => position)];
  pass.axes = simplified(pass.axes, linears);
}

/** Declares each of the values. Gives the code and the last name. */
export const writeFormulas = (
  shader: Shader,
  formulas: Formulas<Load>,
  prefix = 'v',
): [string, string] =>
  writeValues(
    formulas,
    formulas.loads.map((load) => (isAccess(load) ? shader.load(load) : load.name)),
    prefix,
  );

/** Runs the epilogue on `incoming`, and stores the pass's outputs. */
export function writeOutputs(shader: Shader, pass: Pass, position = ''): string {
  const { epilogue, valueOutput, positionOutput } = pass;
  const [code, result] = epilogue ? writeFormulas(shader, epilogue, 'e') : ['', 'incoming'];
  const stores =
    (positionOutput ? shader.store(positionOutput, position) : '') +
    (valueOutput ? shader.store(valueOutput, result) : '');
  return `if (${shader.holds(pass.outputBounds)}) {\n${code}${stores}}\n`;
}

/** Declares `part`, and `piece`, which counts the `pieces` workgroups that each part has. */
export function writeParts(shader: Shader, pieces: Size): string {
  const count = shader.uniform(pieces);
  return `let piece = group % ${count}; let part = group / ${count};\n`;
}

/** The threads that share an output combine their `total`s through `totals`, into the first's. */
export const meetInTree = (
  sharers: number,
  apart: number,
  combine = 'combine',
  totals = 'totals',
): string =>
  // Not with subgroup operations, which flush subnormals, and whose subgroups need not be full.
  sharers === 1
    ? ''
    : `for (var gap = ${sharers / 2}; gap > 0; gap /= 2) {
if (sharer >= gap && sharer < 2 * gap) { ${totals}[thread] = total; }
workgroupBarrier();
if (sharer < gap) { total = ${combine}(total, ${totals}[thread + gap * ${apart}]); }
}
`;

/** Then gives all of them the first's. */
export const shareTotal = (
  apart: number,
  totals = 'totals',
): string => `if (sharer == 0) { ${totals}[thread] = total; }
workgroupBarrier();
total = ${totals}[thread - sharer * ${apart}];
`;
