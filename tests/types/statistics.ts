// Random numbers and statistics.
import {
  dim,
  rng,
  slot,
  tensor,
  type SkeletonPromise,
  type Tensor,
  type TensorPromise,
} from 'lazuli';
import { typeOf } from './exactly.js';

const random = rng(1n);
typeOf(random.uniform([2])).is<TensorPromise<'f64'>>();
typeOf(random.normal([dim('n')], { dtype: 'f16' })).is<SkeletonPromise<'f16'>>();
typeOf(random.integers([2], { high: 5 })).is<TensorPromise<'i64'>>();
typeOf(random.permutation(2)).is<TensorPromise<'i32'>>();
// @ts-expect-error A range is needed.
random.integers([2]);
// @ts-expect-error Only floats are uniform.
random.uniform([2], { dtype: 'i32' });

const x = tensor([1], { dtype: 'u8' });
const hole = slot([1], 'f32');
typeOf(x.quantile([0.5])).is<TensorPromise<'f64'>>();
typeOf(hole.median()).is<SkeletonPromise<'f32'>>();
typeOf(x.nanSum()).is<TensorPromise<'u64'>>();
typeOf(x.searchSorted(hole)).is<SkeletonPromise<'i32'>>();
typeOf(x.bincount(2)).is<TensorPromise<'i32'>>();
typeOf(x.bincount(2, { weights: hole })).is<SkeletonPromise<'f64'>>();
typeOf(x.histogram([0, 1], { weights: [2] })).is<TensorPromise<'f64'>>();

typeOf(x.add(1).filter(x.greater(0))).is<Tensor<'u8'>>();
typeOf(x.nonzero()).is<Tensor<'i32'>>();
typeOf(x.unique()).is<Tensor<'u8'>>();
typeOf(
  undefined as Extract<keyof typeof hole, 'nonzero' | 'filter' | 'unique'> | undefined,
).is<undefined>();
// @ts-expect-error A mask cannot have a slot beneath it either.
x.filter(hole.greater(0));
// @ts-expect-error A mask is bool.
x.filter(x);
