// Gradients, convolution, pooling and einsum.
import {
  einsum,
  grad,
  type SkeletonPromise,
  type SkeletonSlot,
  type Tensor,
  type TensorPromise,
} from 'lazuli';
import { typeOf } from './exactly.js';

declare const single: Tensor<'f32'>;
declare const double: Tensor<'f64'>;
declare const bytes: Tensor<'u8'>;
declare const placeholder: SkeletonSlot<'f32'>;

typeOf(grad(single.mul(double).sum(), [single, double])).is<
  [TensorPromise<'f32'>, TensorPromise<'f64'>]
>();
typeOf(grad(placeholder.mul(single).sum(), [single])).is<[SkeletonPromise<'f32'>]>();
typeOf(grad(single.sum(), Array.of(single))).is<TensorPromise<'f32'>[]>();
typeOf(single.stopGradient()).is<TensorPromise<'f32'>>();
typeOf(placeholder.stopGradient()).is<SkeletonPromise<'f32'>>();

typeOf(bytes.conv2d(single, { stride: [2, 1], padding: [[0, 1], 2] })).is<TensorPromise<'f32'>>();
typeOf(double.conv2d(placeholder, { padding: 'same' })).is<SkeletonPromise<'f64'>>();
// @ts-expect-error There is no such padding.
single.conv2d(single, { padding: 'full' });
typeOf(bytes.maxPool2d(2)).is<TensorPromise<'u8'>>();
typeOf(bytes.avgPool2d([2, 3], { stride: 1 })).is<TensorPromise<'f64'>>();

typeOf(einsum('ii', bytes)).is<TensorPromise<'u8'>>();
typeOf(einsum('i,i,i', bytes, single, double)).is<TensorPromise<'f64'>>();
typeOf(einsum('i,i', bytes, placeholder)).is<SkeletonPromise<'f32'>>();
