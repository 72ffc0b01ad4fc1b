// Which steps the GPU has. At some sizes, lowering refuses a few more.
import { hasRoutine } from '../lowering/steps.js';
import { kernelsOf, type PlanKernel, type Step } from '../plan.js';
import { dtypeAt, hasSpelling } from '../shaders/expressions.js';
import { isComplex } from '../../base/dtype.js';

function whyNotKernel([, accesses, instructions, , reduction]: PlanKernel): string | undefined {
  const formulas = { loads: accesses.map(([, dtype]) => ({ dtype })), instructions };
  for (const [opcode, dtype, operands] of instructions) {
    const from = dtypeAt(formulas, operands[operands.length - 1]);
    if (!hasSpelling(opcode, from, dtype))
      return `the GPU has no ${opcode} of ${from}, and nothing is downcast`;
  }
  const reduced = dtypeAt(formulas);
  if (reduction && !hasSpelling(reduction[0], reduced, reduced))
    return `the GPU does not reduce ${reduced}`;
}

/** Nothing, if the GPU has it. */
export function whyUnsupported(step: Step): string | undefined {
  const [, routine] = step;
  const reasons = kernelsOf(step).map(whyNotKernel);
  if (!routine) return reasons.find(Boolean);
  const [kind, dtype, , , , fields] = routine;
  if (!hasRoutine(kind) || (kind === 'scan' && isComplex(dtype)))
    return 'the GPU has no kernel for this operation';
  if (['matmul', 'convolution', 'pack'].includes(kind) && ['f64', 'u128'].includes(dtype))
    return `the GPU has no ${dtype} products, and nothing is downcast`;
  if (kind === 'iterate') reasons.push(...fields[3].steps.map(whyUnsupported));
  return reasons.find(Boolean);
}
