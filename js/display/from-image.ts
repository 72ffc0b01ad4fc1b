// The pixels of a canvas as a tensor.
import { invalid } from '../base/arguments.js';
import { bytesOf, dtypeOfArray } from '../base/dtype.js';
import { OpError } from '../base/errors.js';
import { refuseSurplus } from '../base/surplus.js';
import { uploadBytes } from '../values/upload.js';
import { Tensor } from '../values/classes.js';
import type { Pixels } from './image.js';

/** Copies an `ImageData`, or an object with its fields, into a `u8` tensor `[height, width, 4]`. */
export function fromImage(image: Pixels): Tensor<'u8'> {
  refuseSurplus('fromImage', arguments, 1);
  const { data, width, height } = Object(image) as Pixels;
  if (data === undefined) {
    const expected = "{ data, width, height }, as from a canvas context's getImageData()";
    throw invalid('fromImage', 'the image', expected, image);
  }
  if (dtypeOfArray(data) !== 'u8')
    throw invalid('fromImage', 'data', 'a Uint8ClampedArray or a Uint8Array', data);
  for (const [name, size] of Object.entries({ width, height })) {
    if (!Number.isInteger(size) || size < 0)
      throw invalid('fromImage', name, 'a count of pixels', size);
  }
  if (data.length !== 4 * width * height) {
    throw new OpError(
      'InvalidArgument',
      `fromImage: ${width} by ${height} RGBA pixels are ${4 * width * height} bytes, but data has ${data.length}`,
    );
  }
  const bytes = bytesOf(data) as Uint8Array;
  return uploadBytes(Tensor<'u8'>, 'fromImage', bytes, 'u8', [height, width, 4]);
}
