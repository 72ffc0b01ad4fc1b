// Kernels that share rows, as those of a softmax or a layer norm do, in one dispatch. The threads of
// a row keep its single values in variables, and compute its longer ones again wherever they are used.
import {
  at,
  axesOf,
  axisOf,
  wholeAxis,
  type Access,
  type Axis,
  type Buffer,
  type View,
} from '../shaders/access.js';
import { fitsOneBinding, wholeBox } from '../shaders/box.js';
import { dtypeAt, type Formulas } from '../shaders/expressions.js';
import {
  isAccess,
  meetInTree,
  shareTotal,
  simplified,
  writeFormulas,
  type Load,
} from '../shaders/pass.js';
import { declareTotal } from '../shaders/reduction.js';
import { Shader, THREADS } from '../shaders/shader.js';
import {
  ceilDiv,
  guessOf,
  isAlwaysEqual,
  isAtMost,
  minus,
  powerFor,
  times,
  type Size,
} from '../shaders/sizes.js';
import { narrowed, typeOf } from '../shaders/values.js';
import { bindingsOf, formulasOf, unitShift, type Expression } from './kernels.js';
import type { Lowering } from './lowering.js';
import type { Kernel } from './scope.js';
import { inShape, isAllOfItsBuffer, reshaped } from './views.js';

// Longer rows are better shared between workgroups.
const LONGEST_ROW = 8192;
// Each takes workgroup memory.
const MOST_REDUCTIONS = 6;
// What is computed again must not come to cost more than storing it would.
const MOST_INSTRUCTIONS = 48;

interface Member {
  kernel: Kernel;
  formulas: Formulas<Load>;
  /** Whether it goes along the row. */
  isLong: boolean;
  output: Access | undefined;
}

/** Nothing, unless each kernel has one value or a whole row of them, and reads the others' as they are. */
function membersOf(
  kernels: Kernel[],
  rows: Axis[],
  along: Axis,
  locals: Set<Buffer>,
): Member[] | undefined {
  const results = new Map<Buffer | undefined, [Expression<Load>, isLong: boolean]>();
  const members: Member[] = [];
  for (const kernel of kernels) {
    const { loads, instructions, output, reduction } = kernel;
    const inner = kernel.shape.slice(rows.length);
    const isLong = times(...inner) !== 1;
    const keepsSome = inner.some(
      (size, axis) => size !== 1 && !reduction?.[1].includes(rows.length + axis),
    );
    if (isLong && !isAlwaysEqual(times(...inner), along.size)) return;
    if (reduction && (reduction[2] || keepsSome || !isLong)) return;
    const axes = [...rows, isLong ? along : axisOf(1)];
    const shape = axes.map(({ size }) => size);
    const values: Expression<Load>[] = [];
    for (const load of loads) {
      const [view, result] = [reshaped(load, shape), results.get(load.buffer)];
      if (!view || (result?.[1] && !isAllOfItsBuffer(view))) return;
      values.push(result?.[0] ?? at(view, axes));
    }
    for (const [opcode, dtype, operands] of instructions)
      values.push([opcode, dtype, ...operands.map((operand) => values[operand])]);
    const formulas = formulasOf<Load>(values[values.length - 1]);
    if (formulas.instructions.length > MOST_INSTRUCTIONS) return;
    const givesRow = isLong && !reduction;
    const variable = { dtype: output.dtype, name: `single${members.length}` };
    results.set(output.buffer, [givesRow ? values[values.length - 1] : variable, givesRow]);
    const stored = givesRow ? axes : rows;
    const place: View = inShape(output, shape.slice(0, stored.length));
    members.push({
      kernel,
      formulas,
      isLong,
      output: locals.has(output.buffer) ? undefined : at(place, stored),
    });
  }
  return members;
}

function writeMember(
  shader: Shader,
  along: Axis,
  sharers: number,
  member: Member,
  place: number,
): string {
  const { kernel, formulas, isLong, output } = member;
  const { reduction } = kernel;
  if (isLong && !reduction && !output) return '';
  const [code, value] = writeFormulas(shader, formulas);
  const [name, single] = [shader.name(along), `single${place}`];
  const loop = `for (var ${name} = sharer; ${name} < ${shader.extent(along)}; ${name} += ${sharers})`;
  if (isLong && !reduction)
    return `if (isWanted) {\n${loop} {\n${code}${shader.store(output as Access, value)}}\n}\n`;
  let work = `${code}${single} = ${value};\n`;
  if (reduction) {
    const shift: Size | undefined = reduction[3] ? unitShift(along.size, 0) : undefined;
    const [identity, result] = declareTotal(
      shader,
      dtypeAt(formulas),
      { combiner: reduction[0], shift },
      `${place}`,
    );
    work = `var total = ${identity};
${loop} {\n${code}total = combine${place}(total, lift${place}(${value}, 0));\n}
${meetInTree(sharers, 1, `combine${place}`, `totals${place}`)}${shareTotal(1, `totals${place}`)}${single} = ${narrowed(kernel.output.dtype, result)};\n`;
  }
  const store = output ? `if (isWanted && sharer == 0) {\n${shader.store(output, single)}}\n` : '';
  return `var ${single}: ${typeOf(kernel.output.dtype)};\n{\n${work}}\n${store}`;
}

/** Returns false, and adds nothing, if they are better apart. `locals` are outputs that no later step reads. */
export function lowerRows(
  lowering: Lowering,
  kernels: Kernel[],
  rowAxes: number,
  locals: Set<Buffer>,
): boolean {
  const { limits } = lowering;
  const reductions = kernels.filter(({ reduction }) => reduction);
  if (reductions.length === 0 || reductions.length > MOST_REDUCTIONS) return false;
  const { shape } = reductions[0];
  const [rows, along] = [
    axesOf(shape.slice(0, rowAxes)),
    wholeAxis(times(...shape.slice(rowAxes)), 'reduced'),
  ];
  const members = isAtMost(along.size, LONGEST_ROW) && membersOf(kernels, rows, along, locals);
  if (!members) return false;
  const accesses = members
    .flatMap(({ formulas, output }) => [...formulas.loads, output])
    .filter(isAccess);
  const count = times(...shape.slice(0, rowAxes));
  const fits =
    accesses.every((access) => fitsOneBinding(access, limits)) &&
    bindingsOf(accesses, limits) <= limits.bindings &&
    isAtMost(times(count, along.size), 2 ** 30);
  if (!fits) return false;

  const merged = simplified(rows, accesses);
  const shader = new Shader(wholeBox([...merged, along]), limits);
  const sharers = powerFor(guessOf(along.size) / 4, THREADS);
  // Threads past the last row repeat it, since all must reach the barriers.
  const body = `let sharer = thread % ${sharers}; let wanted = group * ${THREADS / sharers} + thread / ${sharers};
let row = min(wanted, ${shader.uniform(minus(count, 1))}); let isWanted = row == wanted;
${shader.coordinates('row', merged)}${members.map((member, place) => writeMember(shader, along, sharers, member, place)).join('')}`;
  lowering.commands.push(
    shader.build(body, ceilDiv(count, THREADS / sharers), times(count, along.size)),
  );
  return true;
}
