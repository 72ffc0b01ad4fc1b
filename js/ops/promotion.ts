// Questions about promotion, which the engine answers.
import type { DType } from '../base/dtype.js';
import { refuseSurplus } from '../base/surplus.js';
import { ValueBase, type Scalar } from '../values/value-base.js';
import { composite, fail, filled, joined, type Term } from './composite.js';

/** The dtype in which these dtypes, values and scalars meet. */
export function resultType(...items: (DType | ValueBase<DType, boolean> | Scalar)[]): DType {
  return composite('resultType', () => {
    const dtypes = items.map((item) => (item instanceof ValueBase ? item.dtype : item));
    const typed = dtypes.filter((item) => typeof item === 'string');
    if (typed.length === 0) fail('needs at least one dtype or tensor');
    const empties = typed.map((dtype) => filled(0, 0, dtype));
    return dtypes
      .filter((item) => typeof item !== 'string')
      .reduce((x: Term, scalar) => x.add(scalar), joined(empties, 0)).dtype;
  });
}

/** Whether promotion can take `from` to `to`, as NumPy's safe casting does. */
export function canCast(from: DType | ValueBase<DType, boolean>, to: DType): boolean {
  refuseSurplus('canCast', arguments, 2);
  return composite('canCast', () => {
    const [a, b] = [resultType(from), resultType(to)];
    return a === b || (![a, b].includes('u128') && resultType(a, b) === b);
  });
}
