// A 784-128-10 network, trained with Adam.
import { compile, grad, materialize, scalar, zeros } from 'lazuli';

const HIDDEN = 128;
const [RATE, BETA1, BETA2, EPSILON] = [0.003, 0.9, 0.999, 1e-8];
const F32 = { dtype: 'f32' };

export const logitsOf = ([w1, b1, w2, b2], images) =>
  images.matmul(w1).add(b1).relu().matmul(w2).add(b2);

export function newState(random) {
  const layer = (inputs, outputs) => [
    random.normal([inputs, outputs], { std: Math.sqrt(2 / inputs), ...F32 }),
    zeros([outputs], F32),
  ];
  const weights = materialize([...layer(784, HIDDEN), ...layer(HIDDEN, 10)]);
  const nothing = weights.map(({ shape }) => zeros(shape, F32));
  return { weights, means: nothing, squares: nothing };
}

// Forward pass, gradients and update are one plan, which is made once.
const update = compile((state, images, labels, rate) => {
  const logOdds = logitsOf(state.weights, images).logSoftmax();
  const loss = logOdds.mul(labels.oneHot(10, F32)).sum(1).mean().neg();
  const slopes = grad(loss, state.weights);
  const means = slopes.map((g, i) => state.means[i].mul(BETA1).add(g.mul(1 - BETA1)));
  const squares = slopes.map((g, i) => state.squares[i].mul(BETA2).add(g.mul(g).mul(1 - BETA2)));
  const weights = state.weights.map((w, i) =>
    w.sub(means[i].mul(rate).div(squares[i].sqrt().add(EPSILON))),
  );
  return { state: { weights, means, squares }, loss };
});

/** The next state and the batch's loss. Steps count from 1. */
export const trainOn = (state, images, labels, step) =>
  update(
    state,
    images,
    labels,
    scalar((RATE * Math.sqrt(1 - BETA2 ** step)) / (1 - BETA1 ** step)),
  );
