// Linear algebra on the last two axes. Any axes before them are a batch.
import { checkOptions } from '../base/arguments.js';
import type { DType } from '../base/dtype.js';
import { build, buildAll } from '../engine/calls.js';
import type { ComplexOf, FloatOf, HasSlot, Promote } from '../values/result-types.js';
import { guardMethods } from '../base/surplus.js';
import type { Lazy } from '../values/value-base.js';
import { PROMISES, type Value } from '../values/classes.js';
import { withListOperands } from './array-operands.js';
import { composite, type Term } from './composite.js';
import type { Axes } from './layout.js';
import * as functions from './matrix-functions.js';
import type { ReduceOptions } from './reductions.js';

type Result<A extends Value> = Lazy<FloatOf<A['dtype']>, HasSlot<A>>;
type ComplexResult<A extends Value> = Lazy<ComplexOf<A['dtype']>, HasSlot<A>>;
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

/** Options of `linalg.solveTriangular`. */
export interface TriangularOptions {
  /** Whether to read the lower triangle, and not the upper. */
  lower?: boolean;
}

/** Options of `linalg.cholesky`. */
export interface CholeskyOptions {
  /** Whether to read the upper triangle, and give the upper triangular `u` for which `uᵀ u = a`. */
  upper?: boolean;
}

/** Options of `linalg.qr` and `linalg.svd`. */
export interface FactorOptions {
  /** Whether to make the orthonormal factors square. */
  full?: boolean;
}

/** Options of `linalg.pinv`. */
export interface PinvOptions {
  /** Singular values of at most this times the largest count as zero. The default suits the dtype of `a`. */
  rtol?: number;
}

/** Options of `linalg.matrixRank`. */
export interface RankOptions extends PinvOptions {
  /** In place of `rtol`: singular values of at most this count as zero. */
  tol?: number;
}

/** Options of `linalg.cond`. */
export interface CondOptions {
  /** Which norm, as in NumPy. */
  ord?: number | 'fro' | 'nuc';
}

/** Options of `linalg.norm`. */
export interface NormOptions extends ReduceOptions, CondOptions {}

/** Solvers and decompositions, for one matrix or a batch. They compute in `f64`, as NumPy does. */
export const linalg = withListOperands(
  guardMethods({
    /** The `x` for which `a x = b`. A `b` of rank 1 is a vector. A singular `a` is `SingularMatrix`. */
    solve<A extends Value, B extends Value>(a: A, b: B, options?: SolveOptions): Solution<A, B> {
      const { check } = checkOptions('solve', options, ['check']);
      return build(PROMISES, 'solve', [a, b, check]) as never;
    },

    /** The `x` for which `a x = b`, from only the upper triangle of `a`, or the lower. */
    solveTriangular<A extends Value, B extends Value>(
      a: A,
      b: B,
      options?: TriangularOptions,
    ): Solution<A, B> {
      const { lower } = checkOptions('solveTriangular', options, ['lower']);
      return build(PROMISES, 'solveTriangular', [a, b, lower]) as never;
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

    /** The determinant's sign, and the logarithm of its magnitude, which does not overflow. */
    slogdet<A extends Value>(a: A): [sign: Result<A>, logAbsDet: Result<A>] {
      return composite('slogdet', () => functions.slogdet(a as Term));
    },

    /** The lower triangular `l` for which `l lᵀ = a`, for a positive definite `a` or its lower triangle. */
    cholesky<A extends Value>(a: A, options?: CholeskyOptions): Result<A> {
      const { upper } = checkOptions('cholesky', options, ['upper']);
      return composite('cholesky', () => functions.cholesky(a as Term, upper));
    },

    /** The reduced QR decomposition: `q` has orthonormal columns, and `r` is upper triangular. */
    qr<A extends Value>(a: A, options?: FactorOptions): [q: Result<A>, r: Result<A>] {
      const { full } = checkOptions('qr', options, ['full']);
      return composite('qr', () => functions.qr(a as Term, full));
    },

    /** A real matrix's complex eigenvalues, and its eigenvectors as columns of length 1. */
    eig<A extends Value>(a: A): [values: ComplexResult<A>, vectors: ComplexResult<A>] {
      return buildAll(PROMISES, 'eig', [a], 2) as never;
    },

    /** A real matrix's complex eigenvalues alone. */
    eigvals<A extends Value>(a: A): ComplexResult<A> {
      return build(PROMISES, 'eigvals', [a]) as never;
    },

    /** A symmetric matrix's eigenvalues, ascending, and its eigenvectors as columns. Its lower triangle alone will do. */
    eigh<A extends Value>(a: A): [values: Result<A>, vectors: Result<A>] {
      return buildAll(PROMISES, 'eigh', [a], 2) as never;
    },

    /** A symmetric matrix's eigenvalues alone, ascending. */
    eigvalsh<A extends Value>(a: A): Result<A> {
      return build(PROMISES, 'eigvalsh', [a]) as never;
    },

    /** The thin singular value decomposition `u diag(s) vt`, with `s` descending. */
    svd<A extends Value>(
      a: A,
      options?: FactorOptions,
    ): [u: Result<A>, s: Result<A>, vt: Result<A>] {
      const { full } = checkOptions('svd', options, ['full']);
      return composite('svd', () => functions.svd(a as Term, full));
    },

    /** The singular values alone, descending. */
    svdvals<A extends Value>(a: A): Result<A> {
      return build(PROMISES, 'svdvals', [a]) as never;
    },

    /** The pseudo-inverse, for `a` of any shape and rank. */
    pinv<A extends Value>(a: A, options?: PinvOptions): Result<A> {
      const { rtol } = checkOptions('pinv', options, ['rtol']);
      return composite('pinv', () => functions.pinv(a as Term, rtol));
    },

    /** The number of singular values that are not negligible. */
    matrixRank<A extends Value>(a: A, options?: RankOptions): Lazy<'i32', HasSlot<A>> {
      const { rtol, tol } = checkOptions('matrixRank', options, ['rtol', 'tol']);
      return composite('matrixRank', () => functions.matrixRank(a as Term, rtol, tol));
    },

    /** The condition number, by default in the 2-norm. */
    cond<A extends Value>(a: A, options?: CondOptions): Result<A> {
      const { ord } = checkOptions('cond', options, ['ord']);
      return composite('cond', () => functions.cond(a as Term, ord));
    },

    /** The product of `n` copies of `a`, in its dtype. A negative `n` takes the inverse, which is a float. */
    matrixPower<A extends Value>(
      a: A,
      n: number,
    ): Lazy<A['dtype'] | FloatOf<A['dtype']>, HasSlot<A>> {
      return composite('matrixPower', () => functions.matrixPower(a as Term, n));
    },

    /** The matrix exponential. */
    expm<A extends Value>(a: A): Result<A> {
      return build(PROMISES, 'expm', [a]) as never;
    },

    /** The shortest `x` among those that bring `a x` nearest to `b`, for `a` of any shape and rank. */
    lstsq<A extends Value, B extends Value>(a: A, b: B, options?: LstsqOptions): Solution<A, B> {
      const { rcond } = checkOptions('lstsq', options, ['rcond']);
      return build(PROMISES, 'lstsq', [a, b, rcond]) as never;
    },

    /** The norm over `axis`, or over all axes: Euclidean, unless `ord` says otherwise. Its powers neither overflow nor underflow. */
    norm<A extends Value>(x: A, axis?: Axes, options?: NormOptions): Result<A> {
      const { keepDims, ord } = checkOptions('norm', options, ['keepDims', 'ord']);
      if (ord !== undefined)
        return composite('norm', () => functions.norm(x as Term, axis, keepDims, ord));
      return build(PROMISES, 'norm', [x, axis, keepDims]) as never;
    },
  }),
);
