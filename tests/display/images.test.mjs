import { dtypeInfo, fromImage, tensor, zeros } from 'lazuli';
import { costOf, startEngine } from '../api/support/engine.mjs';
import { errorOf } from '../api/support/errors.mjs';
import { DTYPES, Random } from '../api/support/random.mjs';

await startEngine();

const greysOf = (values, dtype) =>
  [...tensor([values], { dtype }).toImageData().data].filter((_, at) => at % 4 === 0);

test('fromImage copies rows of RGBA pixels', () => {
  const data = Uint8ClampedArray.from({ length: 24 }, (_, at) => at);
  const image = fromImage({ data, width: 3, height: 2 });
  data.fill(0);
  expect([image.dtype, image.shape]).toEqual(['u8', [2, 3, 4]]);
  expect(image.slice(1, 0).toArray()).toEqual([12, 13, 14, 15]);
});

test('pixels survive the round trip, as bytes and as floats', () => {
  const random = new Random(1);
  for (let trial = 0; trial < 20; trial++) {
    const [width, height] = [1 + random.below(40), 1 + random.below(40)];
    const data = Uint8ClampedArray.from({ length: 4 * width * height }, () => random.below(256));
    const image = fromImage({ data, width, height });
    const float = image.cast(random.pick(['f16', 'f32', 'f64'])).div(255);
    for (const drawn of [image.toImageData(), float.toImageData()])
      expect([drawn.width, drawn.height, ...drawn.data]).toEqual([width, height, ...data]);
  }
});

test.each([
  [[[1, 2]], [1, 1, 1, 255, 2, 2, 2, 255]],
  [[[[1], [2]]], [1, 1, 1, 255, 2, 2, 2, 255]],
  [
    [[[1, 2]], [[3, 4]]],
    [1, 1, 1, 2, 3, 3, 3, 4],
  ],
  [
    [[[1, 2, 3]], [[4, 5, 6]]],
    [1, 2, 3, 255, 4, 5, 6, 255],
  ],
])('the channels of %j', (values, pixels) => {
  expect([...tensor(values, { dtype: 'u8' }).toImageData().data]).toEqual(pixels);
});

test('levels are rounded and clamped, and NaN is 0', () => {
  expect(greysOf([-1, 0.002, 0.25, 1, 7, NaN, Infinity], 'f32')).toEqual([
    0, 1, 64, 255, 255, 0, 255,
  ]);
  expect(greysOf([-5, 1, 200, 256], 'i16')).toEqual([0, 1, 200, 255]);
});

test.each(DTYPES)('the largest %s is white, and drawing leaks nothing', (dtype) => {
  const x = tensor([[0, dtypeInfo(dtype).max]], { dtype });
  let data;
  expect(costOf(() => ({ data } = x.transpose().toImageData())).liveBytes).toBe(0);
  expect([data[0], data[4]]).toEqual([0, dtype === 'i8' ? 127 : 255]);
});

test.each([[[]], [[4]], [[2, 2, 5]], [[1, 2, 2, 3]], [[0, 3]], [[2, 2, 0]]])(
  'toImageData refuses the shape %j',
  (shape) => {
    expect(errorOf(() => zeros(shape).toImageData())).toMatchObject({
      code: 'InvalidArgument',
      message: expect.stringContaining(`got [${shape.join(', ')}]`),
    });
  },
);

test.each([
  [null, /getImageData.*null/],
  [{ width: 1, height: 1 }, /getImageData/],
  [{ data: new Float32Array(4), width: 1, height: 1 }, /Float32Array/],
  [{ data: new Uint8Array(4), width: 0.5, height: 2 }, /width.*0\.5/],
  [{ data: new Uint8Array(4), width: 1 }, /height.*undefined/],
  [{ data: new Uint8Array(6), width: 2, height: 1 }, /8 bytes, but data has 6/],
])('fromImage refuses %j', (image, message) => {
  expect(errorOf(() => fromImage(image))).toMatchObject({
    code: 'InvalidArgument',
    message: expect.stringMatching(message),
  });
});
