// Trains the network, then scores its saved weights with plain loops.
import { join } from 'node:path';
import { loadSafetensors } from 'lazuli/io';
import { loadMnist } from '../../examples/mnist.mjs';
import { startEngine } from '../api/support/engine.mjs';
import { outputOf, temporaryFolder } from '../package/programs.mjs';

await startEngine();
const file = join(temporaryFolder(), 'mnist.safetensors');

function layer(inputs, weights, biases) {
  const width = biases.length;
  const sums = new Float64Array(biases);
  inputs.forEach((input, i) => {
    if (input !== 0) for (let j = 0; j < width; j++) sums[j] += input * weights[i * width + j];
  });
  return sums;
}

test('train-mnist passes 97%, and saves the network that does so', async () => {
  const output = outputOf(process.execPath, ['examples/train-mnist.mjs', file]);
  const losses = [...output.matchAll(/^Epoch \d of 4: loss ([\d.]+)/gm)].map(([, loss]) => +loss);
  expect(losses).toHaveLength(4);
  expect(losses).toEqual(losses.toSorted((a, b) => b - a));
  const [trained, loaded] = [...output.matchAll(/accuracy ([\d.]+)%/g)]
    .slice(-2)
    .map(([, x]) => +x);
  expect(loaded).toBe(trained);
  expect(loaded).toBeGreaterThan(97);

  const saved = await loadSafetensors(file);
  const [w1, b1, w2, b2] = ['w1', 'b1', 'w2', 'b2'].map((name) => saved.get(name).data());
  const { images, labels } = await loadMnist('test');
  const pixels = images.div(255).data();
  const right = labels.data().filter((label, i) => {
    const hidden = layer(pixels.subarray(784 * i, 784 * (i + 1)), w1, b1).map((x) =>
      x > 0 ? x : 0,
    );
    const scores = layer(hidden, w2, b2);
    return scores.indexOf(Math.max(...scores)) === label;
  });
  // In f64, a digit whose best two scores all but tie may go the other way.
  expect(Math.abs(right.length - 100 * loaded)).toBeLessThan(1.5);
}, 120_000);
