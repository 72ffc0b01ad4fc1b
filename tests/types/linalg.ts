// Result types of `linalg` and `fft`.
import {
  dim,
  fft,
  linalg,
  slot,
  tensor,
  type Complex,
  type SkeletonPromise,
  type TensorPromise,
} from 'lazuli';
import { typeOf } from './exactly.js';

const single = tensor([[1]], { dtype: 'f32' });
const whole = tensor([[1]], { dtype: 'u8' });

typeOf(linalg.inv(single)).is<TensorPromise<'f32'>>();
typeOf(linalg.det(whole)).is<TensorPromise<'f64'>>();
typeOf(linalg.solve(single, single)).is<TensorPromise<'f32'>>();
typeOf(linalg.inv(single, { check: false })).is<TensorPromise<'f32'>>();
typeOf(linalg.lstsq(single, whole, { rcond: 1e-3 })).is<TensorPromise<'f64'>>();
typeOf(linalg.solve(single, slot([1], 'f32'))).is<SkeletonPromise<'f32'>>();
typeOf(linalg.svd(single)[2]).is<TensorPromise<'f32'>>();
typeOf(linalg.norm(single.cast('f16'), 0)).is<TensorPromise<'f16'>>();

typeOf(fft.rfft(single.cast('f16'))).is<TensorPromise<'c64'>>();
typeOf(fft.rfft(whole, { n: 8 })).is<TensorPromise<'c128'>>();
typeOf(fft.irfftn(fft.rfftn(whole))).is<TensorPromise<'f64'>>();
typeOf(fft.fftfreq(dim('n'), { dtype: 'f32' })).is<SkeletonPromise<'f32'>>();
typeOf(fft.fftshift(whole)).is<TensorPromise<'u8'>>();
typeOf(linalg.solve(single, fft.fft(single))).is<TensorPromise<'c64'>>();
typeOf(fft.fft(single).item()).is<Complex>();
typeOf(tensor([1, { re: 0, im: 1 }]).dtype).is<'c128'>();
typeOf(fft.irfft(single, { n: dim('n') })).is<SkeletonPromise<'f32'>>();
