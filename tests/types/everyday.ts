// Composed operations, and arrays as operands.
import {
  concat,
  dim,
  meshgrid,
  slot,
  tensor,
  zeros,
  zerosLike,
  type SkeletonPromise,
  type Tensor,
  type TensorPromise,
} from 'lazuli';
import { typeOf } from './exactly.js';

const x = tensor([1], { dtype: 'f32' });
const bytes = tensor([1], { dtype: 'u8' });
const hole = slot(1, 'f32');

typeOf(zeros(dim('n'))).is<SkeletonPromise<'f64'>>();
typeOf(zerosLike(bytes)).is<TensorPromise<'u8'>>();
typeOf(x.add([1, 2])).is<TensorPromise<'f32'>>();
typeOf(x.add(new Float64Array(1))).is<TensorPromise<'f64'>>();
typeOf(x.greater(0).where([1], x)).is<TensorPromise<'f32'>>();
typeOf(x.matmul([1])).is<TensorPromise<'f32'>>();
typeOf(bytes.matmul([1])).is<TensorPromise<'f64'>>();
typeOf(concat([[0], x])).is<TensorPromise<'f32'>>();
typeOf(meshgrid([bytes, x])).is<[TensorPromise<'u8'>, TensorPromise<'f32'>]>();

typeOf(bytes.hypot(hole)).is<SkeletonPromise<'f32'>>();
typeOf(bytes.diff()).is<TensorPromise<'u8'>>();
typeOf(bytes.cumsum(0, { reverse: true })).is<TensorPromise<'u64'>>();
typeOf(bytes.sum(0, { dtype: 'i32' })).is<TensorPromise<'i32'>>();
typeOf(x.gradient(0)).is<TensorPromise<'f32'>>();
typeOf(x.trapezoid()).is<TensorPromise<'f32'>>();
typeOf(x.interp([0], hole)).is<SkeletonPromise<'f64'>>();
typeOf(x.cov()).is<TensorPromise<'f64'>>();
typeOf(x.average(0, { weights: [1] })).is<TensorPromise<'f32'>>();
typeOf(x.histogram2d(x, [2, [0, 1]])).is<TensorPromise<'i32'>>();
typeOf(bytes.conv1d(bytes, { dtype: 'i32' })).is<TensorPromise<'i32'>>();
typeOf(bytes.resize(2)).is<TensorPromise<'f64'>>();
typeOf(bytes.resize(2, { mode: 'nearest' })).is<TensorPromise<'u8'>>();
typeOf(bytes.uniqueAll().values).is<Tensor<'u8'>>();
// @ts-expect-error It runs at once.
hole.allClose(x);
