// Making complex values, and taking them apart.
import type { Complex, DType } from '../base/dtype.js';
import { refuseSurplus } from '../base/surplus.js';
import { build } from '../engine/calls.js';
import { PROMISES } from '../values/classes.js';
import type { Common, ComplexOf, FloatOf, HasSlot, PartOf } from '../values/result-types.js';
import { ValueBase, type Lazy, type Operand } from '../values/value-base.js';

/** The complex value `re + i im`, whose parts broadcast. It is `c64` for floats of up to 32 bits. */
export function complex<A extends Exclude<Operand, Complex>, B extends Exclude<Operand, Complex>>(
  re: A,
  im: B,
): Lazy<ComplexOf<Common<A, B>>, HasSlot<A | B>> {
  refuseSurplus('complex', arguments, 2);
  return build(PROMISES, 'complex', [re, im]) as never;
}

export abstract class ComplexMethods<D extends DType, S extends boolean> extends ValueBase<D, S> {
  /** The real part. */
  real(): Lazy<PartOf<D>, S> {
    return this.derive('real', [this]);
  }

  /** The imaginary part, which of a real value is 0. */
  imag(): Lazy<PartOf<D>, S> {
    return this.derive('imag', [this]);
  }

  /** The complex conjugate. */
  conj(): Lazy<D, S> {
    return this.derive('conj', [this]);
  }

  /** The angle from the positive real axis, from -π to π. */
  angle(): Lazy<PartOf<FloatOf<D>>, S> {
    return this.derive('angle', [this]);
  }
}
