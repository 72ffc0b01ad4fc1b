// Trees, transforms, layers, optimizers and models.
import {
  compile,
  grad,
  iterate,
  jvp,
  rng,
  slot,
  tensor,
  vmap,
  type DType,
  type Rng,
  type SkeletonPromise,
  type Tensor,
  type TensorPromise,
  type Value,
} from 'lazuli';
import { adam, attention, clipByNorm, crossEntropy, dropout, layerNorm, sample } from 'lazuli/nn';
import { loadOnnx } from 'lazuli/onnx';
import { typeOf } from './exactly.js';

const x = tensor([[1, 2]], { dtype: 'f32' });
const rows = slot([1, 2], 'f32');

typeOf(iterate((state) => state.mul(2), x, { count: 3 }).state).is<TensorPromise<'f32'>>();
typeOf(vmap((row: Value<'f32'>) => row.sum())(x)).is<TensorPromise<'f32'>>();
typeOf(jvp((y) => y.exp(), [x], [x])[1]).is<TensorPromise<'f32'>>();

typeOf(x.matmul(x.quantize({ bits: 4 }))).is<TensorPromise<'f32'>>();
typeOf(x.quantize().take(rows.cast('i32'))).is<SkeletonPromise<'f32'>>();
// @ts-expect-error Only what can run can be quantised.
rows.quantize();

typeOf(layerNorm(x, { scale: [1, 2], eps: 0.1 })).is<TensorPromise<'f32'>>();
typeOf(layerNorm(x, { scale: rows })).is<SkeletonPromise<'f32'>>();
typeOf(attention(x, x, x, { causal: true })).is<TensorPromise<'f32'>>();
typeOf(attention(x, rows, x)).is<SkeletonPromise<'f32'>>();
typeOf(sample(x, rng(0))).is<TensorPromise<'i32'>>();

const params = { w: x, rest: new Map([['b', x]]) };
const gradients = grad(crossEntropy(x, [0]), params);
typeOf(gradients.rest).is<Map<string, TensorPromise<'f32'>>>();
const optimizer = adam({ learningRate: (step) => step.add(1).pow(-0.5) });
const next = optimizer.update(params, clipByNorm(gradients, 1), optimizer.init(params));
typeOf(next.params.w).is<Tensor<'f32'>>();
optimizer.update(next.params, gradients, next.state);

const drop = compile((y: Value<'f32'>, random: Rng) => dropout(y, 0.5, random));
typeOf(drop(x, rng(0))).is<Tensor<'f32'>>();

const model = await loadOnnx('model.onnx', { externalData: { 'w.bin': new Uint8Array() } });
typeOf(model.run({ x, ids: [[1, 2]] }).y).is<Tensor>();
typeOf(model.apply({ x }, { weights: model.weights }).y).is<TensorPromise>();
typeOf(model.apply({ x: rows }).y).is<SkeletonPromise<DType>>();
