// Whole programs. Each takes its inputs from the host and gives one output there, in every run. What
// is `resident` is on the device beforehand, and any other output stays there.
//
// Each library runs the `model`, unless its adapter has its own code under the program's name.

import { decoder, DECODER, jacobi, resnet18 } from './graphs.mjs';
import { miniLm } from './minilm.mjs';

const F32_NETWORK = 1e-3;

function sentence(tokens) {
  const integers = (name, below) => ({
    name,
    shape: [1, tokens],
    dtype: 'i64',
    fill: 'indices',
    below,
  });
  const mask = { ...integers('attention_mask'), fill: 'ones' };
  return [integers('input_ids', 30_000), mask, integers('token_type_ids', 1)];
}

function token(layers) {
  const { hidden, shared, past, width } = DECODER;
  const caches = Array.from({ length: layers }, (_, layer) =>
    ['key', 'value'].map((kind) => ({
      name: `past_${kind}${layer}`,
      shape: [1, shared, past, width],
      resident: true,
    })),
  );
  return [{ name: 'embedding', shape: [1, 1, hidden] }, ...caches.flat()];
}

/** Two convolutions of 3 by 3, each with a max pool, then a dense layer. The labels are probabilities. */
function batch(count) {
  const weights = (...shape) => ({ shape, scale: 0.1, resident: true });
  return [
    { shape: [count, 28, 28, 1] },
    { shape: [count, 10], fill: 'positive' },
    weights(3, 3, 1, 32),
    weights(3, 3, 32, 64),
    weights(7 * 7 * 64, 10),
  ];
}

export const LEARNING_RATE = 0.01;

export function listPrograms(size) {
  const [side, steps] = [size(1024), size(160)];
  const programs = [
    {
      name: 'minilm',
      title: `MiniLM, ${size(128)} tokens`,
      model: miniLm,
      inputs: sentence(size(128)),
    },
    {
      name: 'resnet18',
      title: `ResNet-18, ${size(224)}²`,
      model: () => resnet18(size(224)),
      inputs: [{ name: 'pixels', shape: [1, 3, size(224), size(224)] }],
    },
    {
      name: 'decoder',
      title: `a token of ${size(30)} layers at 4 bits`,
      model: () => decoder(size(30), size(49_152)),
      inputs: token(size(30)),
    },
    { name: 'training', title: `a training step, ${size(128)} images`, inputs: batch(size(128)) },
    {
      name: 'jacobi',
      title: `jacobi_2d f32 ${side}², ${steps} steps`,
      model: () => jacobi(side, steps),
      inputs: [{ name: 'grid', shape: [side, side], resident: true }],
      steps,
    },
  ];
  return programs.map((program) => ({ ...program, isProgram: true, tolerance: F32_NETWORK }));
}
