// The `lazuli` entry point.
import './methods.js';

export type { ProgressOptions } from './base/arguments.js';
export { dtypeInfo, type Complex, type DType, type DTypeInfo } from './base/dtype.js';
export { OpError, type ErrorCode } from './base/errors.js';
export type { Explanation } from './display/explanation.js';
export { fromImage } from './display/from-image.js';
export type { DrawnImage, Pixels } from './display/image.js';
export type { PageElement } from './display/markup.js';
export type { DisplayOptions } from './display/table-or-heat-map.js';
export type { Device, KeepOptions, RunOptions } from './engine/async-run.js';
export type { PlanStep } from './engine/plan.js';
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
export type { Index } from './ops/advanced-indexing.js';
export { compile, type Compiled } from './ops/compile.js';
export { complex } from './ops/complex.js';
export type { ConvolutionOptions, OneOrPair, PoolOptions } from './ops/convolution.js';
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
} from './ops/creation.js';
export * from './ops/fft.js';
export { grad, hessian, jacobian } from './ops/gradients.js';
export {
  blackman,
  broadcastAll,
  broadcastShapes,
  fullLike,
  geomspace,
  hamming,
  hanning,
  lexsort,
  logspace,
  meshgrid,
  onesLike,
  zerosLike,
} from './ops/grids.js';
export type { GatherSpec, Indices, ScatterSpec } from './ops/indexing.js';
export { intoSkeleton } from './ops/into-skeleton.js';
export { iterate, type IterateOptions, type Iteration } from './ops/iterate.js';
export type { Axes, Range } from './ops/layout.js';
export * from './ops/linalg.js';
export { materialize, materializeAsync, type TensorTree } from './ops/materialize.js';
export { einsum } from './ops/products.js';
export { canCast, resultType } from './ops/promotion.js';
export { QuantizedMatrix, type QuantizeOptions } from './ops/quantization.js';
export {
  rng,
  type IntegersOptions,
  type NormalOptions,
  type Rng,
  type UniformOptions,
} from './ops/random.js';
export { jvp, vmap, type VmapOptions } from './ops/transforms.js';
export type { LazyTree, Tree, ValueTree } from './ops/value-trees.js';
export {
  BakedPromise,
  CachedTensorPromise,
  DeviceTensor,
  SkeletonPromise,
  SkeletonSlot,
  Tensor,
  TensorPromise,
  type Result,
  type Runnable,
  type Value,
} from './values/classes.js';
export { Dim, dim, type Size } from './values/dim.js';
export type { Promote } from './values/result-types.js';
export { scope } from './values/scope.js';
export { Skeleton } from './values/skeleton.js';
export type { Operand, Scalar, Shape } from './values/value-base.js';
