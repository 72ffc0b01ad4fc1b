// Linear algebra on the last two axes. Any axes before them are a batch.
import { checkOptions } from '../base/arguments.js';
import type { DType } from '../base/dtype.js';
import { build, buildAll } from '../engine/calls.js';
import type { FloatOf, HasSlot, Promote } from '../values/result-types.js';
import { guardMethods } from '../base/surplus.js';
import type { Lazy } from '../values/value-base.js';
import { PROMISES, type Value } from '../values/classes.js';
import { withListOperands } from './array-operands.js';
import type { Axes } from './layout.js';
import type { ReduceOptions } from './reductions.js';

type Result<A extends Value> = Lazy<FloatOf<A['dtype']>, HasSlot<A>>;
type Solution<A extends Value, B extends Value> = Lazy<
  Extract<Promote<FloatOf<A['dtype']>, FloatOf<B['dtype']>>, DType>,
  HasSlot<A | B>
>;

/** Options of `linalg.solve` and `linalg.inv`. */
export interface SolveOptions {
  /** Whether to refuse a matrix that is singular to working precision. With `false`, only a zero pivot is refused. */
  check?: boolean;
}

/** Options of `linalg.lstsq`. */
export interface LstsqOptions {
  /** Singular values of at most this times the largest count as zero. The default suits the dtype of `a`. */
  rcond?: number;
}

/** Solvers and decompositions, for one matrix or a batch. They compute in `f64`, as NumPy does. */
export const linalg = withListOperands(
  guardMethods({
    /** The `x` for which `a x = b`. A `b` of rank 1 is a vector. A singular `a` is `SingularMatrix`. */
    solve<A extends Value, B extends Value>(a: A, b: B, options?: SolveOptions): Solution<A, B> {
      const { check } = checkOptions('solve', options, ['check']);
      return build(PROMISES, 'solve', [a, b, check]) as never;
    },

    /** The inverse. A singular `a` is `SingularMatrix`. */
    inv<A extends Value>(a: A, options?: SolveOptions): Result<A> {
      const { check } = checkOptions('inv', options, ['check']);
      return build(PROMISES, 'inv', [a, check]) as never;
    },

    /** The determinant. */
    det<A extends Value>(a: A): Result<A> {
      return build(PROMISES, 'det', [a]) as never;
    },

    /** The lower triangular `l` for which `l lᵀ = a`, for a positive definite `a` or its lower triangle. */
    cholesky<A extends Value>(a: A): Result<A> {
      return build(PROMISES, 'cholesky', [a]) as never;
    },

    /** The reduced QR decomposition: `q` has orthonormal columns, and `r` is upper triangular. */
    qr<A extends Value>(a: A): [q: Result<A>, r: Result<A>] {
      return buildAll(PROMISES, 'qr', [a], 2) as never;
    },

    /** A symmetric matrix's eigenvalues, ascending, and its eigenvectors as columns. Its lower triangle alone will do. */
    eigh<A extends Value>(a: A): [values: Result<A>, vectors: Result<A>] {
      return buildAll(PROMISES, 'eigh', [a], 2) as never;
    },

    /** The thin singular value decomposition `u diag(s) vt`, with `s` descending. */
    svd<A extends Value>(a: A): [u: Result<A>, s: Result<A>, vt: Result<A>] {
      return buildAll(PROMISES, 'svd', [a], 3) as never;
    },

    /** The shortest `x` among those that bring `a x` nearest to `b`, for `a` of any shape and rank. */
    lstsq<A extends Value, B extends Value>(a: A, b: B, options?: LstsqOptions): Solution<A, B> {
      const { rcond } = checkOptions('lstsq', options, ['rcond']);
      return build(PROMISES, 'lstsq', [a, b, rcond]) as never;
    },

    /** The Euclidean norm over `axis`, or over all axes. Its squares neither overflow nor underflow. */
    norm<A extends Value>(x: A, axis?: Axes, options?: ReduceOptions): Result<A> {
      const { keepDims } = checkOptions('norm', options, ['keepDims']);
      return build(PROMISES, 'norm', [x, axis, keepDims]) as never;
    },
  }),
);
