// WGSL for each opcode. The functions that the text calls, and the variable `doubt`, are in
// `../wgsl/`.
import type { DType } from '../../base/dtype.js';
import type { Instruction } from '../plan.js';
import { canCast, cast, decode, encode, lanesOf, narrowed } from './values.js';

/** $0, $1 and $2 stand for the operands. */
type Spellings = Record<string, string | undefined>;

const BITS = { and: '$0 & $1', or: '$0 | $1', xor: '$0 ^ $1', not: '~$0' };
const WORDS = { ...BITS, equal: 'i32(all($0 == $1))', notEqual: 'i32(any($0 != $1))' };

const SHORT_INTEGERS = {
  ...WORDS,
  add: '$0 + $1',
  sub: '$0 - $1',
  mul: '$0 * $1',
  maximum: 'max($0, $1)',
  minimum: 'min($0, $1)',
  abs: 'abs($0)',
  less: 'i32($0 < $1)',
  lessEqual: 'i32($0 <= $1)',
};

const longIntegers = (less: string): Spellings => ({
  ...WORDS,
  add: 'add64($0, $1)',
  sub: 'sub64($0, $1)',
  mul: 'mul64($0, $1)',
  neg: 'negated64($0)',
  maximum: `select($0, $1, ${less}($0, $1))`,
  minimum: `select($0, $1, ${less}($1, $0))`,
  less: `i32(${less}($0, $1))`,
  lessEqual: `i32(!${less}($1, $0))`,
  shiftLeft: 'left64($0, shiftCount($1))',
});

const floats = (suffix: string): Spellings => {
  const [isNan, less] = [`isNan${suffix}`, `less${suffix}`];
  const areNumbers = `!(${isNan}($0) | ${isNan}($1))`;
  const calls = ['add', 'mul', 'div', 'floorDiv', 'mod', 'pow'].map((name) => [
    name,
    `${name === 'mod' ? 'modulo' : name === 'pow' ? 'power' : name}${suffix}($0, $1)`,
  ]);
  const functions = ['sign', 'exp', 'log10', 'sqrt', 'sin', 'cos', 'tan'].map((name) => [
    name,
    `${name}Of${suffix}($0)`,
  ]);
  return {
    ...(Object.fromEntries([...calls, ...functions]) as Spellings),
    sub: `add${suffix}($0, negated${suffix}($1))`,
    neg: `negated${suffix}($0)`,
    abs: `magnitude${suffix}($0)`,
    maximum: `select($0, $1, ${isNan}($1) | (!${isNan}($0) & ${less}($0, $1)))`,
    minimum: `select($0, $1, ${isNan}($1) | (!${isNan}($0) & ${less}($1, $0)))`,
    equal: `i32(${areNumbers} & all(rank${suffix}($0) == rank${suffix}($1)))`,
    notEqual: `i32(!(${areNumbers} & all(rank${suffix}($0) == rank${suffix}($1))))`,
    less: `i32(${areNumbers} & ${less}($0, $1))`,
    lessEqual: `i32(${areNumbers} & !${less}($1, $0))`,
  };
};

// By the lanes of the last operand.
const SPELLINGS: Partial<Record<DType, Spellings>> = {
  i32: {
    ...SHORT_INTEGERS,
    neg: '-$0',
    sign: 'sign($0)',
    floorDiv: 'divideI32($0, $1).x',
    mod: 'divideI32($0, $1).y',
    pow: 'i32(powerU32(u32($0), u32(notNegative($1))))',
    shiftLeft: 'select(0, $0 << u32($1), u32($1) < 32)',
    shiftRight: '$0 >> min(u32($1), 31)',
  },
  u32: {
    ...SHORT_INTEGERS,
    neg: '0u - $0',
    sign: 'min($0, 1u)',
    floorDiv: 'select($0 / $1, 0u, $1 == 0)',
    mod: '$0 % $1',
    pow: 'powerU32($0, $1)',
    shiftLeft: 'select(0u, $0 << $1, $1 < 32)',
    shiftRight: 'select(0u, $0 >> $1, $1 < 32)',
  },
  i64: {
    ...longIntegers('less64'),
    abs: 'abs64($0)',
    sign: 'extended(sign(clampedToI32($0)))',
    floorDiv: 'divideI64($0, $1).xy',
    mod: 'divideI64($0, $1).zw',
    pow: 'power64($0, vec2u($1.x, u32(notNegative(i32($1.y)))))',
    shiftRight: 'rightSigned64($0, shiftCount($1))',
  },
  u64: {
    ...longIntegers('below64'),
    abs: '$0',
    sign: 'vec2u(min($0.x | $0.y, 1u), 0u)',
    floorDiv: 'divideU64($0, $1).xy',
    mod: 'divideU64($0, $1).zw',
    pow: 'power64($0, $1)',
    shiftRight: 'right64($0, shiftCount($1))',
  },
  u128: {
    ...WORDS,
    add: 'add128($0, $1)',
    sub: '~add128(~$0, $1)',
    mul: 'mul128($0, $1)',
    neg: 'add128(~$0, vec4u(1, 0, 0, 0))',
  },
  f32: {
    ...floats(''),
    floor: 'floorOf($0)',
    ceil: 'wholeLike(ceil(unflushed($0)), $0)',
    round: 'wholeLike(round($0), $0)',
    trunc: 'wholeLike(trunc($0), $0)',
    expm1: 'expm1Of($0)',
    log: 'logOf($0, 0.6931472, 1)',
    log2: 'logOf($0, 1, 1.442695)',
    log1p: 'log1pOf($0)',
    asin: 'asinOf($0)',
    acos: 'acosOf($0)',
    atan: 'angleOf($0, 1)',
    atan2: 'angleOf($0, $1)',
    sinh: 'sinhOf($0)',
    cosh: 'coshOf($0)',
    tanh: 'tanhOf($0)',
    erf: 'erf($0)',
    sigmoid: 'sigmoid($0)',
    complex: 'bitcast<vec2u>(vec2f($0, $1))',
  },
  f64: {
    ...floats('F64'),
    floor: 'floorOfF64($0)',
    ceil: 'wholeF64($0, $0.y < SIGN, false)',
    round: 'wholeF64($0, false, true)',
    trunc: 'wholeF64($0, false, false)',
    log: 'logOfF64($0, LN_2)',
    log2: 'logOfF64($0, WIDE_ONE)',
    complex: 'vec4u($0, $1)',
  },
  c64: { real: 'bitcast<f32>($0.x)', imag: 'bitcast<f32>($0.y)' },
  c128: { real: '$0.xy', imag: '$0.zw' },
};

/** `from` is the dtype of the last operand. */
export function hasSpelling(opcode: string, from: DType, to: DType): boolean {
  if (opcode === 'cast') return canCast(from, to);
  return ['copy', 'bitcast', 'where'].includes(opcode) || !!SPELLINGS[lanesOf(from)]?.[opcode];
}

/** The operands must be names, or other expressions that bind as tightly. */
export function spell(opcode: string, from: DType, to: DType, ...operands: string[]): string {
  const [first, second, third] = operands;
  if (opcode === 'copy') return first;
  if (opcode === 'cast') return cast(from, to, first);
  if (opcode === 'bitcast') return decode(to, encode(from, first));
  if (opcode === 'where') return `select(${third}, ${second}, ${first} != 0)`;
  const pattern = SPELLINGS[lanesOf(from)]?.[opcode] as string;
  return narrowed(
    to,
    pattern.replace(/\$(\d)/g, (_, place: string) => operands[Number(place)]),
  );
}

/** Elementwise work. Its result is its last value. */
export interface Formulas<Load extends { dtype: DType }> {
  loads: Load[];
  instructions: Instruction[];
}

export function dtypeAt({ loads, instructions }: Formulas<{ dtype: DType }>, value = -1): DType {
  const place = value < 0 ? loads.length + instructions.length - 1 : value;
  return place < loads.length ? loads[place].dtype : instructions[place - loads.length][1];
}

/** Declares each value, given the expressions for the loads. Gives the code and the last name. */
export function writeValues(
  formulas: Formulas<{ dtype: DType }>,
  loads: string[],
  prefix: string,
): [code: string, result: string] {
  let [code, count] = ['', 0];
  // Each value carries the doubts that the thread had before, so the last one leaves none out.
  const declare = (value: string): void => {
    const name = `${prefix}${count++}`;
    code += `let ${name} = ${value}; let ${name}Doubt = doubt;\n`;
  };
  loads.forEach(declare);
  for (const [opcode, dtype, places] of formulas.instructions) {
    const operands = places.map((place) => `${prefix}${place}`);
    const doubts = operands.map((name) => `${name}Doubt`);
    // A value inherits the doubts of its operands, except the one that a selection leaves out. An
    // error stands even there.
    const inherited =
      opcode === 'where'
        ? `${doubts[0]} | select(${doubts[2]}, ${doubts[1]}, ${operands[0]} != 0)`
        : doubts.join(' | ');
    code += `doubt = (doubt & UNANSWERED) | ${inherited};\n`;
    declare(spell(opcode, dtypeAt(formulas, places[places.length - 1]), dtype, ...operands));
  }
  return [code, `${prefix}${count - 1}`];
}
