// Trains the vendor's classifier, in the clear.
import { compile, grad, materialize, rng, zeros } from 'lazuli';
import { loadMnist } from '../mnist.mjs';
import { CLASSES, HIDDEN, PIXELS, scoresOf } from './program.mjs';

const BATCH = 100;
const RATE = 0.3;

export const scaled = (images) => images.cast('f32').div(255);

const step = compile((model, images, labels) => {
  const targets = labels.oneHot(CLASSES, { dtype: 'f32' });
  const loss = scoresOf(scaled(images), model).logSoftmax().mul(targets).sum().div(-BATCH);
  const slopes = grad(loss, Object.values(model));
  return Object.fromEntries(
    Object.entries(model).map(([name, weights], i) => [name, weights.sub(slopes[i].mul(RATE))]),
  );
});

/** One pass over the training digits. */
export async function train() {
  const { images, labels } = await loadMnist('train');
  const random = rng(1);
  const [w1, b1, w2, b2] = materialize([
    random.normal([PIXELS, HIDDEN], { std: Math.sqrt(2 / PIXELS), dtype: 'f32' }),
    zeros([HIDDEN], { dtype: 'f32' }),
    random.normal([HIDDEN, CLASSES], { std: Math.sqrt(2 / HIDDEN), dtype: 'f32' }),
    zeros([CLASSES], { dtype: 'f32' }),
  ]);
  let model = { w1, b1, w2, b2 };
  for (let start = 0; start < labels.size; start += BATCH) {
    const batch = [start, start + BATCH];
    model = step(model, images.slice(batch), labels.slice(batch));
  }
  return model;
}
