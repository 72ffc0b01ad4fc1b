// Dtypes of new tensors and of reads. inferred-dtypes.mjs covers those of operations.
import {
  arange,
  concat,
  eye,
  fromBytes,
  full,
  linspace,
  stack,
  tensor,
  zeros,
  type DType,
  type Tensor,
  type TensorPromise,
} from 'lazuli';
import { typeOf } from './exactly.js';

typeOf(tensor([[1, 2]])).is<Tensor<'f64'>>();
typeOf(tensor([])).is<Tensor<'f64'>>();
typeOf(tensor(1n)).is<Tensor<'i64'>>();
typeOf(tensor([true, false])).is<Tensor<'bool'>>();
typeOf(tensor(new Uint8ClampedArray(1))).is<Tensor<'u8'>>();
typeOf(tensor([new Float32Array(1)])).is<Tensor<'f32'>>();
typeOf(tensor([1], { dtype: 'f16', shape: [1, 1] })).is<Tensor<'f16'>>();
typeOf(fromBytes(new Uint8Array(16), 'u128', [])).is<Tensor<'u128'>>();
typeOf(zeros([2])).is<TensorPromise<'f64'>>();
typeOf(full([2], 1n)).is<TensorPromise<'f64'>>();
typeOf(arange(5, { dtype: 'i8' })).is<TensorPromise<'i8'>>();
typeOf(arange(0, 5, 2)).is<TensorPromise<'f64'>>();
typeOf(linspace(0, 1, 5, { dtype: 'f32' })).is<TensorPromise<'f32'>>();
typeOf(eye(3)).is<TensorPromise<'f64'>>();

declare const bytes: Tensor<'u8'>;
declare const signed: Tensor<'i8'>;
declare const halves: Tensor<'f16'>;
declare const unknown: Tensor;

typeOf(concat([bytes, signed])).is<TensorPromise<'i16'>>();
typeOf(stack([halves, bytes.neg()])).is<TensorPromise<'f16'>>();
typeOf(bytes.matmul(signed, { dtype: 'i32' })).is<TensorPromise<'i32'>>();
typeOf(bytes.oneHot(3)).is<TensorPromise<'f64'>>();
typeOf(bytes.cast('bool')).is<TensorPromise<'bool'>>();
typeOf(halves.topkWithIndices(2)[1]).is<TensorPromise<'i32'>>();
typeOf(unknown.neg().dtype).is<DType>();

typeOf(bytes.data()).is<Uint8Array>();
typeOf(halves.data()).is<Float32Array>();
typeOf(bytes.cast('u128').data()).is<bigint[]>();
typeOf(bytes.sum().item()).is<bigint>();
typeOf(bytes.mean().item()).is<number>();
typeOf(bytes.less(1).get(0)).is<boolean>();
typeOf(bytes.shape).is<readonly number[]>();

// A tensor of a known dtype goes wherever one of any dtype does.
export const mixed: Tensor[] = [bytes, halves, tensor(true)];

// @ts-expect-error: the wanted type must not choose the dtype.
export const wished: Tensor<'f32'> = tensor([1]);
// @ts-expect-error: not a dtype.
bytes.cast('float32');
// @ts-expect-error: not an operand.
bytes.add('1');
// @ts-expect-error: not an option.
bytes.sum(0, { keepdims: true });
