// A value as the pixels of a canvas.
import { dtypeInfo, type DType } from '../base/dtype.js';
import { allocating, OpError } from '../base/errors.js';
import { Value } from '../values/classes.js';
import { readBytes } from '../ops/copy-out.js';
import { composite } from '../ops/composite.js';

/** RGBA bytes, row by row from the top left. A canvas's `ImageData` is one. */
export interface Pixels {
  /** Four bytes for each pixel. */
  readonly data: Uint8ClampedArray | Uint8Array;
  /** The number of columns. */
  readonly width: number;
  /** The number of rows. */
  readonly height: number;
}

/** An `ImageData` where the runtime has that class, and otherwise an object with its fields. */
export type DrawnImage = typeof globalThis extends { ImageData: { prototype: infer T } }
  ? T
  : Pixels;

function drawImage(value: Value<DType, false>): DrawnImage {
  const { shape, dtype } = value;
  const [height, width, channels = 1] = shape;
  if (shape.length < 2 || shape.length > 3 || channels > 4 || value.size === 0) {
    throw new OpError(
      'InvalidArgument',
      'toImageData: the shape must be [height, width] or [height, width, 1 to 4 channels], ' +
        `and not empty, got [${shape.join(', ')}]`,
    );
  }
  const white = ['float', 'bool'].includes(dtypeInfo(dtype).kind) ? 255 : 1;
  // A cast from a float saturates, and turns NaN into 0.
  const levels = composite<Uint8Array<ArrayBuffer>>('toImageData', () =>
    readBytes(
      'toImageData',
      dtype === 'u8' ? value : value.cast('f64').mul(white).round().cast('u8'),
    ),
  );
  const length = 4 * width * height;
  const data = allocating(
    'toImageData',
    length,
    () => new Uint8ClampedArray(channels === 4 ? levels.buffer : new ArrayBuffer(length)),
  );
  const colourStep = channels === 3 ? 1 : 0;
  for (let from = 0, to = 0; channels < 4 && to < length; from += channels, to += 4) {
    data[to] = levels[from];
    data[to + 1] = levels[from + colourStep];
    data[to + 2] = levels[from + 2 * colourStep];
    data[to + 3] = channels === 2 ? levels[from + 1] : 255;
  }
  return typeof ImageData === 'function'
    ? new ImageData(data, width, height)
    : { data, width, height, colorSpace: 'srgb' };
}

export abstract class ImageMethods<D extends DType> extends Value<D, false> {
  /**
   * Draws a `[height, width]` or `[height, width, channels]` value as RGBA pixels. One to four
   * channels are grey, grey and alpha, RGB, or RGBA. Floats run from 0 to 1, and integers to 255.
   */
  toImageData(): DrawnImage {
    return drawImage(this);
  }
}
