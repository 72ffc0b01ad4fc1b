// Searches MNIST for a drawing, and trains a network on it.
import { fromImage, materialize, rng, scope } from 'lazuli';
import { loadNpz } from 'lazuli/io';
import { answer } from './answer.mjs';
import { download, loading, startEngine } from './downloads.mjs';
import { logitsOf, newState, trainOn } from './network.mjs';

const NEIGHBOURS = 12;
const VOTERS = 5;
const BATCH = 100;
const EPOCHS = 6;
const STEPS_BETWEEN_TESTS = 25;
const REPORT_MILLISECONDS = 60;

const scaled = (pixels) => pixels.cast('f32').div(255);
const unitRows = (x) => x.div(x.mul(x).sum(-1, { keepDims: true }).sqrt());

let digits;
let state;
let isStopping = false;

async function load(url, onProgress) {
  await startEngine();
  const file = await loading('The digits', async () =>
    loadNpz(await download(url), { onProgress }),
  );
  const directions = unitRows(scaled(file.get('images'))).materialize();
  digits = { ...Object.fromEntries(file), directions };
}

function read({ images, labels, directions }, image) {
  const drawing = scaled(fromImage(image).slice('...', 3).reshape([784]));
  const start = performance.now();
  const [similarities, nearest] = materialize(
    directions.matmul(unitRows(drawing)).topkWithIndices(NEIGHBOURS),
  );
  const milliseconds = performance.now() - start;
  const neighbours = nearest.toArray().map((index, rank) => ({
    image: images.slice(index).reshape([28, 28]).toImageData(),
    label: labels.get(index),
    similarity: similarities.get(rank),
  }));
  const votes = similarities
    .slice([0, VOTERS])
    .matmul(labels.take(nearest.slice([0, VOTERS])).oneHot(10));
  const probabilities = state && logitsOf(state.weights, drawing).softmax().toArray();
  return {
    neighbours,
    vote: votes.argmax().item(),
    searched: labels.size,
    milliseconds,
    probabilities,
  };
}

const accuracyOn = (images, labels) =>
  logitsOf(state.weights, scaled(images)).argmax(1).equal(labels).mean().item();

async function train({ images, labels, testImages, testLabels }, report) {
  const random = rng(1);
  const batches = labels.size / BATCH;
  const totalSteps = EPOCHS * batches;
  const start = performance.now();
  let reportedAt = start;
  let losses = [];
  let order;
  let step = 0;
  state = newState(random);
  while (step < totalSteps && !isStopping) {
    if (step % batches === 0)
      order = random.permutation(labels.size).reshape([batches, BATCH]).materialize();
    const batch = order.slice(step++ % batches);
    const next = trainOn(state, scaled(images.take(batch)), labels.take(batch), step);
    state = next.state;
    losses.push(next.loss.item());
    const isTested = step % STEPS_BETWEEN_TESTS === 0;
    if (!isTested && performance.now() - reportedAt < REPORT_MILLISECONDS) continue;
    report({
      losses,
      totalSteps,
      accuracy: isTested ? accuracyOn(testImages, testLabels) : undefined,
    });
    losses = [];
    // Lets a drawing, or the call to stop, come in.
    await new Promise((resolve) => setTimeout(resolve));
    reportedAt = performance.now();
  }
  return {
    isComplete: step === totalSteps,
    milliseconds: performance.now() - start,
    accuracy: accuracyOn(testImages, testLabels),
  };
}

answer({
  load,
  read: (image) => scope(() => read(digits, image)),
  train(_, report) {
    isStopping = false;
    return train(digits, report);
  },
  stop() {
    isStopping = true;
  },
});
