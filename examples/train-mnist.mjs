// Trains a 784-128-10 network on MNIST with Adam, saves it as safetensors and loads it again.
//   node examples/train-mnist.mjs [mnist.safetensors]
import { writeFile } from 'node:fs/promises';
import { compile, grad, init, rng, scalar, zeros } from 'lazuli';
import { loadSafetensors, saveSafetensors } from 'lazuli/io';
import { loadMnist } from './mnist.mjs';

const FILE = process.argv[2] ?? 'mnist.safetensors';
const [EPOCHS, BATCH, RATE] = [4, 128, 0.004];
const F32 = { dtype: 'f32' };

function scores({ w1, b1, w2, b2 }, images) {
  const hidden = images.cast('f32').div(255).matmul(w1).add(b1).relu();
  return hidden.matmul(w2).add(b2);
}

const accuracy = (weights, { images, labels }) =>
  `${(100 * scores(weights, images).argmax(1).equal(labels).mean().item()).toFixed(2)}%`;

// Traced once. Each later call runs the plan, with `rate` as one of its inputs.
const trainStep = compile(({ weights, means, squares }, images, labels, rate) => {
  const likelihood = scores(weights, images).logSoftmax().mul(labels.oneHot(10, F32));
  const loss = likelihood.sum().div(-BATCH);
  const gradients = grad(loss, Object.values(weights));
  const next = { weights: {}, means: {}, squares: {}, loss };
  Object.keys(weights).forEach((name, i) => {
    const mean = means[name].mul(0.9).add(gradients[i].mul(0.1));
    const square = squares[name].mul(0.999).add(gradients[i].pow(2).mul(0.001));
    next.weights[name] = weights[name].sub(mean.mul(rate).div(square.sqrt().add(1e-8)));
    [next.means[name], next.squares[name]] = [mean, square];
  });
  return next;
});

await init();
const [train, test] = [await loadMnist('train'), await loadMnist('test')];
const random = rng(1);
const blank = {
  w1: zeros([784, 128], F32),
  b1: zeros([128], F32),
  w2: zeros([128, 10], F32),
  b2: zeros([10], F32),
};
const initial = ({ shape }) => random.normal(shape, { std: Math.sqrt(2 / shape[0]), ...F32 });
const weights = { ...blank, w1: initial(blank.w1), w2: initial(blank.w2) };
let state = { weights, means: blank, squares: blank };

const batches = Math.floor(train.labels.size / BATCH);
for (let epoch = 1, step = 1; epoch <= EPOCHS; epoch++) {
  const order = random.permutation(train.labels.size).materialize();
  let total = 0;
  for (let batch = 0; batch < batches; batch++, step++) {
    const chosen = order.slice([batch * BATCH, (batch + 1) * BATCH]);
    // The rate falls to 0, and makes up for the averages having started at 0.
    const remaining = 1 - step / (EPOCHS * batches);
    const rate = (RATE * remaining * Math.sqrt(1 - 0.999 ** step)) / (1 - 0.9 ** step);
    const { loss, ...next } = trainStep(
      state,
      train.images.take(chosen),
      train.labels.take(chosen),
      scalar(rate),
    );
    state = next;
    total += loss.item();
  }
  const progress = `loss ${(total / batches).toFixed(4)}, accuracy ${accuracy(state.weights, test)}`;
  console.log(`Epoch ${epoch} of ${EPOCHS}: ${progress}`);
}

await writeFile(FILE, await saveSafetensors(state.weights));
const loaded = Object.fromEntries(await loadSafetensors(FILE));
console.log(`Loaded from ${FILE}: accuracy ${accuracy(loaded, test)} on the 10,000 test digits`);
