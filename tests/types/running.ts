// Materializing, caches, scopes and compiled functions.
import {
  compile,
  materialize,
  materializeAsync,
  scope,
  type CachedTensorPromise,
  type DeviceTensor,
  type RunOptions,
  type Tensor,
  type Value,
} from 'lazuli';
import { typeOf } from './exactly.js';

declare const x: Tensor<'f32'>;
declare const labels: Tensor<'u8'>;

typeOf(materialize([x.sum(), labels])).is<[Tensor<'f32'>, Tensor<'u8'>]>();
typeOf(materialize(x.maxWithIndices())).is<[values: Tensor<'f32'>, indices: Tensor<'i32'>]>();
typeOf(materialize([x, x].map((item) => item.neg()))).is<Tensor<'f32'>[]>();
typeOf(materializeAsync([x.argmax()])).is<Promise<[Tensor<'i32'>]>>();
typeOf(x.neg().cache()).is<CachedTensorPromise<'f32'>>();
typeOf(x.neg().cache().getCache()).is<Tensor<'f32'> | undefined>();
typeOf(x.packed()).is<Tensor<'f32'>>();
typeOf(scope(() => ({ kept: x.neg().materialize() }))).is<{ kept: Tensor<'f32'> }>();

{
  using held = x.neg().materialize();
  typeOf(held).is<Tensor<'f32'>>();
}

const step = compile(
  ({ weights }: { weights: Value<'f32'> }, input: Tensor<'f32'>, rate: number) => ({
    next: weights.sub(input.mul(rate)),
    best: [input.argmax()],
    note: 'text',
  }),
);
const result = step({ weights: x }, x.neg(), 0.1);
typeOf(result.next).is<Tensor<'f32'>>();
typeOf(result.best).is<Tensor<'i32'>[]>();
typeOf(result.note).is<string>();
// @ts-expect-error: the wrong dtype.
step({ weights: labels }, x, 0.1);
// @ts-expect-error: an argument is missing.
step({ weights: x }, x);

declare const options: RunOptions;
const kept = await x.materializeAsync({ keep: true });
typeOf(kept).is<DeviceTensor<'f32'>>();
typeOf(await kept.read()).is<Tensor<'f32'>>();
typeOf(await kept.argmax().materializeAsync(options)).is<Tensor<'i32'>>();
typeOf(await materializeAsync([kept], { keep: true })).is<[DeviceTensor<'f32'>]>();
typeOf((await step.runAsync([{ weights: kept }, kept, 0.1], { keep: true })).next).is<
  DeviceTensor<'f32'>
>();
typeOf((await step.runAsync([{ weights: kept }, x, 0.1])).next).is<Tensor<'f32'>>();
