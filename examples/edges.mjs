// Blurs an image, and finds its edges with the Sobel operator.
// Usage: node examples/edges.mjs [IMAGE] [OUTPUT FOLDER]
import { arange, fromImage, init, linalg, stack, tensor } from 'lazuli';
import { readImage, samplePath, writeImage } from './media.mjs';

const [path = samplePath('camera.png'), folder = 'build/examples'] = process.argv.slice(2);
const [SIGMA, RADIUS] = [2, 6];
const f32 = { dtype: 'f32' };

// Filters each plane of [planes, height, width, 1] by [rows, columns, filters], repeating its border.
function correlate(planes, filters) {
  const [rows, columns] = filters.shape.map((size) => Array(2).fill(size >> 1));
  const padded = planes.pad([[0, 0], rows, columns, [0, 0]], { mode: 'edge' });
  return padded.conv2d(filters.unsqueeze(2));
}

await init();
const rgba = fromImage(await readImage(path));
console.log(`Read ${path}`);
const planes = rgba.slice('...', ':3').transpose([2, 0, 1]).unsqueeze(-1).cast('f32').div(255);

// A Gaussian blur is one along the columns, then one along the rows.
const bell = arange(-RADIUS, RADIUS + 1, f32)
  .div(SIGMA)
  .pow(2)
  .mul(-0.5)
  .softmax();
const down = correlate(planes, bell.reshape([-1, 1, 1]));
const blurred = correlate(down, bell.reshape([1, -1, 1]))
  .squeeze(-1)
  .transpose([1, 2, 0])
  .materialize();
await writeImage(folder, 'blurred.png', blurred.toImageData());

const brightness = blurred.matmul(tensor([0.299, 0.587, 0.114], f32));
const across = tensor([[1], [2], [1]], f32).mul(tensor([-1, 0, 1], f32));
const slopes = correlate(
  brightness.unsqueeze(0).unsqueeze(-1),
  stack([across, across.transpose()], -1),
);
const strength = linalg.norm(slopes.squeeze(0), -1).materialize();
await writeImage(folder, 'edges.png', strength.toImageData());

console.log(`Strongest edge: ${strength.max().item().toFixed(4)}`);
console.log(`Mean strength: ${strength.mean().item().toFixed(4)}`);
