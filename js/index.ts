// The `lazuli` entry point.
export {
  BakedPromise,
  CachedTensorPromise,
  SkeletonPromise,
  SkeletonSlot,
  Tensor,
  TensorPromise,
  type Runnable,
  type Value,
} from './values/classes.js';
export type { ProgressOptions } from './arguments.js';
export { compile } from './compile.js';
export {
  arange,
  concat,
  eye,
  fromBytes,
  full,
  linspace,
  ones,
  scalar,
  slot,
  stack,
  tensor,
  zeros,
} from './creation.js';
export { Dim, dim, type Size } from './dim.js';
export { dtypeInfo, type DType, type DTypeInfo } from './dtype.js';
export type { Device, RunOptions } from './engine/async-run.js';
export { OpError, type ErrorCode } from './errors.js';
export type { Explanation, PlanStep } from './explain.js';
export type { Promote } from './inference.js';
export {
  info,
  init,
  initGpu,
  stats,
  type GpuOptions,
  type Info,
  type InitOptions,
  type Stats,
} from './init.js';
export { materialize, materializeAsync } from './materialize.js';
export { scope } from './scope.js';
export { intoSkeleton, Skeleton } from './skeleton.js';
export type { Operand, Scalar, Shape } from './values/base.js';
export type { GatherSpec, Indices, ScatterSpec } from './values/indexing.js';
export type { ConvolutionOptions, OneOrPair, PoolOptions } from './values/learning.js';
export type { Axes, Range } from './values/layout.js';
export * from './math/grad.js';
export * from './math/einsum.js';
export * from './math/linalg.js';
export * from './math/fft.js';
export * from './math/random.js';
export * from './display/public.js';
