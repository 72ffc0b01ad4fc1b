// Five whole programs. Each loads once, and gives a function that starts it afresh. That gives a
// step, which resolves to the one value that is wanted on the host, and the bytes of its inputs.
import { compile, grad, iterate, materialize, rng, tensor } from 'lazuli';
import { adam, crossEntropy, dropout } from 'lazuli/nn';
import { loadOnnx } from 'lazuli/onnx';
import { resnet18 } from '../../bench/gpu/graphs.mjs';
import { loadLlama } from '../../examples/models/llama.mjs';

const F32 = { dtype: 'f32' };
const SENTENCES = ['Hello there.', 'Rain is likely later today.', 'The library opens at nine on most weekdays.', 'A kitten sleeps.', 'Trains run every ten minutes from here to the coast.']; // prettier-ignore

const STEPS = [0, 1, 2, 3, 4];

/** For a model that has no state. */
const stepsOf = (model, inputs) => () => {
  let count = 0;
  return async (options) => {
    const own = inputs[count];
    const [output] = Object.values(await model.runAsync(own, options));
    count++;
    return [output, Object.values(own).reduce((bytes, x) => bytes + x.bytes().length, 0)];
  };
};

async function minilm() {
  // Importing it downloads the tokenizer.
  const { loadMiniLm, tokenize } = await import('../../examples/models/minilm.mjs');
  return stepsOf(
    await loadMiniLm(),
    SENTENCES.map((text) => materialize(tokenize([text]))),
  );
}

async function resnet() {
  const inputs = STEPS.map((seed) => ({
    pixels: rng(seed).normal([1, 3, 32, 32], F32).materialize(),
  }));
  return stepsOf(await loadOnnx(resnet18(32)), inputs);
}

async function decoder() {
  const startText = await loadLlama('HuggingFaceTB/SmolLM2-135M-Instruct', 4);
  const text = [504, 6376, 314, 4461, 975];
  // The CPU rounds a single row to 16 bits, so it reads all the tokens at once.
  const expected = startText(text.length).read(text, true);
  return () => {
    const { readAsync } = startText(64);
    let count = 0;
    return async (options) => {
      const logits =
        options.device === 'cpu'
          ? expected.slice(count).materialize()
          : await readAsync([text[count]], options);
      count++;
      return [logits, 0];
    };
  };
}

function training() {
  const optimizer = adam({ learningRate: 0.01 });
  const update = compile((params, state, images, labels, random) => {
    const first = images
      .conv2d(params.first, { padding: 'same' })
      .add(params.bias)
      .relu()
      .maxPool2d(2);
    const second = first.conv2d(params.second, { stride: 2 }).relu().avgPool2d(2);
    const loss = crossEntropy(
      dropout(second.reshape([8, -1]), 0.1, random).matmul(params.dense),
      labels,
    );
    return { loss, ...optimizer.update(params, grad(loss, params), state) };
  });
  const batches = STEPS.map((seed) => rng(seed).uniform([8, 20, 20, 1], F32).materialize());
  return () => {
    const weights = (...shape) =>
      rng(shape.length)
        .normal(shape, { ...F32, std: 0.2 })
        .materialize();
    let params = {
      first: weights(3, 3, 1, 8),
      bias: weights(8),
      second: weights(3, 3, 8, 12),
      dense: weights(48, 10),
    };
    let [state, count] = [optimizer.init(params), 0];
    return async (options) => {
      const images = batches[count];
      const inputs = [params, state, images, tensor([3, 1, 4, 1, 5, 9, 2, 6]), rng(count)];
      const result = await update.runAsync(inputs, { keep: true, ...options });
      ({ params, state } = result);
      count++;
      return [result.loss, 4 * images.size + 8 * 8];
    };
  };
}

function jacobi() {
  const [middle, before, after] = ['1:-1', ':-2', '2:'];
  const relax = (a) => {
    const neighbours = [[middle, before], [middle, after], [after, middle], [before, middle]]; // prettier-ignore
    const sum = neighbours.reduce(
      (total, place) => total.add(a.slice(...place)),
      a.slice(middle, middle),
    );
    return a.withSlice([middle, middle], sum.mul(0.2));
  };
  const sweep = compile((grid) => iterate(relax, grid, { count: 40 }).state);
  return () => {
    let grid = rng(1).uniform([90, 90], F32).materialize();
    return async (options) => [
      (grid = await sweep.runAsync([grid], { keep: true, ...options })),
      0,
    ];
  };
}

export const PROGRAMS = {
  minilm: { load: minilm, tolerance: 2e-5 },
  resnet18: { load: resnet, tolerance: 2e-5 },
  decoder: { load: decoder, tolerance: 2e-4, hasState: true },
  training: { load: training, tolerance: 2e-5, hasState: true },
  jacobi: { load: jacobi, tolerance: 0, hasState: true },
};
