// The dtypes that layers work in.
import type { DType } from '../base/dtype.js';
import { refuseSurplus } from '../base/surplus.js';
import { as, check, composite, floatOf, lanesOf, term, type Term } from '../ops/composite.js';
import { Value } from '../values/classes.js';
import type { FloatOf, HasSlot } from '../values/result-types.js';
import type { Lazy } from '../values/value-base.js';

/** The result of a layer on `X`, whose other arguments `T` may bring a slot too. */
export type Activations<X extends Value, T = never> = Lazy<
  Extract<FloatOf<X['dtype']>, DType>,
  HasSlot<X | T>
>;

export function tensorArgument(what: string, x: unknown): Term {
  check(x instanceof Value, what, 'a tensor', x);
  return x as Term;
}

/** Computes a layer in at least `f32`, and gives it the float dtype of its first argument. */
export function layer(
  name: string,
  given: IArguments,
  most: number,
  make: (x: Term) => Term,
): never {
  refuseSurplus(name, given, most);
  return composite(name, () => {
    const x = tensorArgument('the input', given[0]);
    return as(make(as(x, lanesOf(floatOf(x)))), floatOf(x));
  });
}

/** A parameter in the dtype of `x`, which it therefore never widens. */
export const beside = (x: Term, parameter: unknown): Term => as(term(parameter, x), x.dtype);
