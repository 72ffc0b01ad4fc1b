// A slot beneath any operand makes a SkeletonPromise, which cannot run.
import {
  arange,
  concat,
  dim,
  intoSkeleton,
  materialize,
  slot,
  tensor,
  zeros,
  type BakedPromise,
  type SkeletonPromise,
  type SkeletonSlot,
  type Size,
  type Tensor,
  type TensorPromise,
} from 'lazuli';
import { typeOf } from './exactly.js';

const n = dim('n');
const rows = slot([n, 3], 'f32');
declare const x: Tensor<'f32'>;
declare const indices: SkeletonSlot<'i32'>;
type Slotted = SkeletonPromise<'f32'>;

typeOf(rows).is<SkeletonSlot<'f32'>>();
typeOf(x.toSlot()).is<SkeletonSlot<'f32'>>();
typeOf(rows.shape).is<readonly Size[]>();
typeOf(rows.mul(2).tanh().sum(1)).is<Slotted>();
typeOf(x.add(rows)).is<Slotted>();
typeOf(x.matmul(rows)).is<Slotted>();
typeOf(x.clamp(0, rows)).is<Slotted>();
typeOf(x.less(0).where(x, rows)).is<Slotted>();
typeOf(x.take(indices)).is<Slotted>();
typeOf(x.withSlice([0], rows)).is<Slotted>();
typeOf(concat([x, rows])).is<Slotted>();
typeOf(rows.sortWithIndices()[1]).is<SkeletonPromise<'i32'>>();

typeOf(x.mul(n)).is<Slotted>();
typeOf(x.broadcast([n, 3])).is<Slotted>();
typeOf(x.slice([0, n])).is<Slotted>();
typeOf(x.pad([[0, n]])).is<Slotted>();
typeOf(x.topk(n)).is<Slotted>();
typeOf(zeros(rows.shape)).is<SkeletonPromise<'f64'>>();
typeOf(arange(n)).is<SkeletonPromise<'f64'>>();
typeOf(tensor([n, 3])).is<SkeletonPromise<'i64'>>();
typeOf(x.reshape(x.shape).slice([0, 1], null, '...').take([0])).is<TensorPromise<'f32'>>();

// @ts-expect-error: it cannot run.
x.add(rows).materialize();
// @ts-expect-error: nor be read.
rows.neg().toArray();
// @ts-expect-error: nor be a root.
materialize([x, rows.neg()]);
// @ts-expect-error: only slots are slots.
rows.neg().intoSkeleton([rows.neg()]);

const best = rows.argmax(1).intoSkeleton([rows]);
typeOf(best.run([x])).is<Tensor<'i32'>>();
typeOf(best.runAsync([x.neg()])).is<Promise<Tensor<'i32'>>>();
typeOf(best.compose([x])).is<BakedPromise<'i32'>>();
typeOf(best.compose([rows])).is<SkeletonPromise<'i32'>>();
// @ts-expect-error: a slot is not an input.
best.run([rows]);

const both = intoSkeleton([rows.max(), rows.less(0)], [rows]);
typeOf(both.run([x])).is<[Tensor<'f32'>, Tensor<'bool'>]>();
typeOf(both.compose([x])).is<[BakedPromise<'f32'>, BakedPromise<'bool'>]>();
