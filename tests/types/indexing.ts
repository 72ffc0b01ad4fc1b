// `at`, `withAt` and `profile`.
import type { Index, Skeleton, SkeletonPromise, SkeletonSlot, Tensor, TensorPromise } from 'lazuli';
import { typeOf } from './exactly.js';

declare const x: Tensor<'f32'>;
declare const ids: Tensor<'i32'>;
declare const slotted: SkeletonSlot<'i32'>;
declare const some: Index[];
declare const skeleton: Skeleton<'f32'>;

typeOf(x.at(ids, [0, 2], null, '...', -1)).is<TensorPromise<'f32'>>();
typeOf(x.at(Int32Array.of(1), [[0], [1]])).is<TensorPromise<'f32'>>();
typeOf(x.at(null, slotted)).is<SkeletonPromise<'f32'>>();
typeOf(x.at(0, x.greater(0))).is<Tensor<'f32'>>();
typeOf(x.at([true, false])).is<Tensor<'f32'>>();
typeOf(x.at(...some).dtype).is<'f32'>();
// @ts-expect-error: a flat array of numbers is a range.
x.at([0, 1, 2, 3]);

typeOf(x.withAt([x.greater(0)], 0)).is<TensorPromise<'f32'>>();
typeOf(x.withAt([ids, '1:'], [1, 2], { combine: 'add' })).is<TensorPromise<'f32'>>();
typeOf(x.withAt([slotted], ids)).is<SkeletonPromise<'f32'>>();
typeOf(x.withAt([ids], slotted)).is<SkeletonPromise<'f32'>>();
// @ts-expect-error: the indices go in an array.
x.withAt(ids, 0);

typeOf((await x.neg().profile()).steps[0].ms).is<number>();
typeOf((await skeleton.profile([x], { device: 'cpu' })).steps[0].ms).is<number>();
// @ts-expect-error: only a skeleton can run it.
await slotted.profile();
