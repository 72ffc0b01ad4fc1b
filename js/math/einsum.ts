// Einstein summation, as diagonals, sums and matrix products.
import { describe, invalid } from '../arguments.js';
import { Dim, type Size } from '../dim.js';
import type { DType } from '../dtype.js';
import { OpError } from '../errors.js';
import type { HasSlot, PromoteAll } from '../inference.js';
import { scope } from '../scope.js';
import type { Lazy } from '../values/base.js';
import { Value } from '../values/classes.js';

const MAX_OPERANDS = 64;
const ELLIPSIS = '...';
// What a symbolic size counts as, in choosing the order of the products.
const TYPICAL_SIZE = 256;

/** A value with a label for each axis: a letter, or a number for those of the ellipsis. */
interface Term {
  value: Value;
  labels: string[];
}

function refuse(message: string): never {
  throw new OpError('InvalidArgument', `einsum: ${message}`);
}

const isSame = (a: Size, b: Size): boolean => String(a) === String(b);
const sizeOf = (term: Term, label: string): Size => term.value.shape[term.labels.indexOf(label)];
const isLetter = (label: string): boolean => /[a-z]/i.test(label);
const productOf = (sizes: Size[]): Size =>
  sizes.reduce<Size>(
    (a, b) => (a instanceof Dim ? a.mul(b) : b instanceof Dim ? b.mul(a) : a * b),
    1,
  );

function parseLabels(text: string, spec: string): string[] {
  const compact = text.replaceAll(' ', '');
  if (!/^[a-z]*(\.\.\.[a-z]*)?$/i.test(compact))
    refuse(`${describe(text)} in ${describe(spec)} must be letters, with at most one '...'`);
  return compact.match(/\.\.\.|./g) ?? [];
}

/** The ellipsis's axes are numbered from its last, which is how they broadcast. */
const expand = (labels: string[], count: number): string[] =>
  labels.flatMap((label) =>
    label === ELLIPSIS ? Array.from({ length: count }, (_, at) => String(count - 1 - at)) : label,
  );

function parse(spec: string, operands: readonly Value[]): { terms: Term[]; output: string[] } {
  const sides = spec.split('->');
  const inputs = sides[0].split(',');
  if (sides.length > 2) refuse(`${describe(spec)} has more than one '->'`);
  if (inputs.length !== operands.length)
    refuse(`${describe(spec)} names ${inputs.length} operands, but got ${operands.length}`);
  const terms = operands.map((value, index) => {
    const written = parseLabels(inputs[index], spec);
    const labels = expand(written, Math.max(0, value.rank - written.length + 1));
    if (labels.length !== value.rank)
      refuse(`${describe(inputs[index])} does not match shape [${value.shape.join(', ')}]`);
    return { value, labels };
  });
  const all = terms.flatMap((term) => term.labels);
  const once = all.filter((label) => all.indexOf(label) === all.lastIndexOf(label));
  const written =
    sides.length === 2 ? parseLabels(sides[1], spec) : [ELLIPSIS, ...once.filter(isLetter).sort()];
  const unnamed = new Set(all.filter((label) => !isLetter(label))).size;
  if (unnamed > 0 && !written.includes(ELLIPSIS))
    refuse(`the output of ${describe(spec)} needs '...', which stands for ${unnamed} axes`);
  const output = expand(written, unnamed);
  output.forEach((label, at) => {
    if (!all.includes(label)) refuse(`no operand of ${describe(spec)} has the label '${label}'`);
    if (output.indexOf(label) < at) refuse(`the output of ${describe(spec)} repeats '${label}'`);
  });
  return { terms, output };
}

function mismatch(label: string, a: Size, b: Size): never {
  const name = isLetter(label) ? `the label '${label}'` : `an axis of '...'`;
  throw new OpError(
    'CannotBroadcast',
    `einsum: ${name} has the sizes ${String(a)} and ${String(b)}`,
  );
}

function takeDiagonals(term: Term): void {
  for (let axis = term.labels.length - 1; axis > 0; axis--) {
    const first = term.labels.indexOf(term.labels[axis]);
    if (first === axis) continue;
    const { shape } = term.value;
    if (!isSame(shape[first], shape[axis])) mismatch(term.labels[axis], shape[first], shape[axis]);
    term.value = term.value.derive('einsumDiagonal', [term.value, first, axis]);
    term.labels.splice(axis, 1);
  }
}

function findSizes(terms: Term[]): Map<string, Size> {
  const sizes = new Map<string, Size>();
  for (const term of terms) {
    for (const label of term.labels) {
      const [known, size] = [sizes.get(label) ?? 1, sizeOf(term, label)];
      if (known === 1) sizes.set(label, size);
      else if (size !== 1 && !isSame(known, size)) mismatch(label, known, size);
    }
  }
  return sizes;
}

/** A result in f16 is rounded once, at the end, as that of `matmul` is. */
const workingDType = ({ dtype }: Value): DType => (dtype === 'f16' ? 'f32' : dtype);
const castTo = (value: Value, dtype: DType): Value =>
  value.dtype === dtype ? value : value.cast(dtype);
const widened = (value: Value): Value => castTo(value, workingDType(value));

/** Sums over the labels that `keeps` refuses. */
function summed({ value, labels }: Term, keeps: (label: string) => boolean): Term {
  const axes = labels.flatMap((label, axis) => (keeps(label) ? [] : axis));
  if (axes.length === 0) return { value, labels };
  // An axis of size 1 needs no arithmetic.
  if (axes.every((axis) => value.shape[axis] === 1))
    return { value: value.squeeze(axes), labels: labels.filter(keeps) };
  return {
    value: castTo(widened(value).sum(axes), workingDType(value)),
    labels: labels.filter(keeps),
  };
}

/** The term with one axis for each group of labels. Those that it lacks have size 1. */
function arranged(term: Term, groups: string[][]): Value {
  const present = groups.map((group) => group.filter((label) => term.labels.includes(label)));
  return term.value
    .transpose(present.flat().map((label) => term.labels.indexOf(label)))
    .reshape(present.map((group) => productOf(group.map((label) => sizeOf(term, label)))));
}

const singly = (labels: string[]): string[][] => labels.map((label) => [label]);

function contract(a: Term, b: Term, needed: string[], output: string[]): Term {
  const shared = a.labels.filter((label) => b.labels.includes(label));
  const batch = shared.filter((label) => needed.includes(label));
  const inner = shared.filter((label) => !needed.includes(label));
  const [rows, columns] = [a, b].map((term) => term.labels.filter((l) => !shared.includes(l)));
  const labels = [...batch, ...rows, ...columns];
  if (inner.length === 0 || rows.length + columns.length === 0) {
    // In the output's order, so that the result needs no transpose.
    const all = [...labels.sort((x, y) => output.indexOf(x) - output.indexOf(y)), ...inner];
    const value = widened(arranged(a, singly(all))).mul(widened(arranged(b, singly(all))));
    return summed({ value, labels: all }, (label) => needed.includes(label));
  }
  if (output.includes(columns[0]) && output.indexOf(columns[0]) < output.indexOf(rows[0]))
    return contract(b, a, needed, output);
  const value = arranged(a, [...singly(batch), rows, inner])
    .matmul(arranged(b, [...singly(batch), inner, columns]), { dtype: workingDType(a.value) })
    .reshape(labels.map((label) => sizeOf(a.labels.includes(label) ? a : b, label)));
  return { value, labels };
}

/** The labels that the output, or a term other than `these`, has. */
const neededBeyond = (terms: Term[], these: Term[], output: string[]): string[] => [
  ...output,
  ...terms.flatMap((term) => (these.includes(term) ? [] : term.labels)),
];

/** The pair whose product shrinks the data most, with fewer multiplications settling a tie. */
function bestPair(terms: Term[], output: string[], sizes: Map<string, Size>): Term[] {
  const weigh = (labels: string[]): number =>
    labels.reduce((total, label) => {
      const size = sizes.get(label);
      return total * (typeof size === 'number' ? size : TYPICAL_SIZE);
    }, 1);
  const choices = terms.flatMap((a, index) =>
    terms.slice(index + 1).map((b) => {
      const labels = [...new Set([...a.labels, ...b.labels])];
      const needed = neededBeyond(terms, [a, b], output);
      const result = weigh(labels.filter((label) => needed.includes(label)));
      const growth = result - weigh(a.labels) - weigh(b.labels);
      return { pair: [a, b], growth, work: weigh(labels) };
    }),
  );
  return choices.sort((x, y) => x.growth - y.growth || x.work - y.work)[0].pair;
}

function commonDType(operands: readonly Value[]): DType {
  // Starts from a float if there is one: f16 holds both u8 and i8, but not the i16 that they make.
  const first = operands.find((value) => value.dtype.startsWith('f')) ?? operands[0];
  // Multiplying stand-ins of rank 0 leaves the rule to the engine.
  const blank = (value: Value): Value => value.toSlot().sum(null).cast(value.dtype);
  if (operands.every((value) => value.dtype === first.dtype)) return first.dtype;
  return operands.reduce((met, value) => met.mul(blank(value)), blank(first)).dtype;
}

function evaluate(spec: string, operands: readonly Value[]): Value {
  const parsed = parse(spec, operands);
  const { output } = parsed;
  const dtype = commonDType(operands);
  parsed.terms.forEach(takeDiagonals);
  const sizes = findSizes(parsed.terms);
  let terms = parsed.terms
    .map(({ value, labels }) => ({ value: castTo(value, dtype), labels }))
    // An axis that broadcasts is as if it were not there.
    .map((term) => summed(term, (label) => sizeOf(term, label) !== 1 || sizes.get(label) === 1))
    .map((term, _, all) => {
      const needed = neededBeyond(all, [term], output);
      return summed(term, (label) => needed.includes(label));
    });
  while (terms.length > 1) {
    const [a, b] = bestPair(terms, output, sizes);
    const product = contract(a, b, neededBeyond(terms, [a, b], output), output);
    terms = [product, ...terms.filter((term) => term !== a && term !== b)];
  }
  return castTo(arranged(terms[0], singly(output)), dtype).asContiguous();
}

/**
 * Einstein summation, as in NumPy: `einsum('ij,jk->ik', a, b)` is a matrix product. A label that an
 * operand repeats takes its diagonal, and `...` stands for axes that broadcast. Without `->`, the
 * output has the labels that appear once, in alphabetical order.
 */
export function einsum<T extends readonly Value[]>(
  spec: string,
  ...operands: T
): Lazy<PromoteAll<T[number]['dtype']>, HasSlot<T>>;
export function einsum(spec: string, ...operands: Value[]): Value {
  if (typeof spec !== 'string') throw invalid('einsum', 'the spec', 'a string', spec);
  if (operands.length > MAX_OPERANDS) {
    throw new OpError(
      'LimitExceeded',
      `einsum: there may be ${MAX_OPERANDS} operands, got ${operands.length}`,
    );
  }
  for (const operand of operands)
    if (!(operand instanceof Value)) throw invalid('einsum', 'each operand', 'a tensor', operand);
  try {
    return scope(() => evaluate(spec, operands));
  } catch (error) {
    // A part's error, such as a rank past the limit, is reported as that of the whole.
    if (!(error instanceof OpError)) throw error;
    throw new OpError(error.code, error.message.replace(/^\w+/, 'einsum'));
  }
}
