// WGSL for combining and ordering values of any dtype.
import type { DType } from '../../base/dtype.js';
import type { Combiner } from '../plan.js';
import { doubleLiteral } from '../wgsl/doubles.js';
import { spell } from './expressions.js';
import { cast, isFloat, lanesOf, typeOf } from './values.js';

export function combined(combiner: Combiner, dtype: DType, a: string, b: string): string {
  if (combiner !== 'mul' || !['f32', 'f64'].includes(dtype))
    return spell(combiner, dtype, dtype, a, b);
  return `mulInRange${dtype === 'f64' ? 'F64' : ''}(${a}, ${b})`;
}

const EXTREMES: Partial<Record<DType, [lowest: string, highest: string]>> = {
  i32: ['i32(SIGN)', 'i32(~SIGN)'],
  u32: ['0u', '~0u'],
  i64: ['vec2u(0u, SIGN)', 'vec2u(~0u, ~SIGN)'],
  u64: ['vec2u()', 'vec2u(~0u)'],
  f32: ['fromBits(INFINITY | SIGN)', 'fromBits(INFINITY)'],
  f64: [doubleLiteral(-Infinity), doubleLiteral(Infinity)],
};

export function identityOf(combiner: Combiner, dtype: DType): string {
  const lanes = lanesOf(dtype);
  if (combiner === 'add') return `${typeOf(lanes)}()`;
  if (combiner === 'mul') return lanes === 'f64' ? 'ONE_F64' : cast('u32', lanes, '1u');
  return (EXTREMES[lanes] as string[])[combiner === 'maximum' ? 0 : 1];
}

/** Declares `precedes(a, b)`, which is false for equals. NaN is the greatest, unless it `leads`. */
export function declareOrder(dtype: DType, descending: boolean, nanLeads = descending): string {
  const [a, b] = descending ? ['b', 'a'] : ['a', 'b'];
  let test = `${spell('less', dtype, 'bool', a, b)} != 0`;
  if (isFloat(dtype)) {
    const isNan = dtype === 'f64' ? 'isNanF64' : 'isNan';
    const [nan, number] = nanLeads ? ['a', 'b'] : ['b', 'a'];
    test = `(${test}) | (${isNan}(${nan}) & !${isNan}(${number}))`;
  }
  return `fn precedes(a: ${typeOf(dtype)}, b: ${typeOf(dtype)}) -> bool { return ${test}; }\n`;
}
