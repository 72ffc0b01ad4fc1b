// Checks each way to differentiate against central differences in f64, and `vmap` against a loop.
import { grad, jacobian, jvp, materialize, scope, stack, vmap } from 'lazuli';

const STEP = 1e-6;
// The differences are off by about STEP^2 and by rounding / STEP.
const TOLERANCE = 1e-6;

const dot = (as, bs) => as.map((a, i) => a.mul(bs[i]).sum()).reduce((sum, term) => sum.add(term));

/** Compares the slope of `lossOf` along a random direction in each input with its gradient's. */
function expectSlopes(random, label, lossOf, inputs) {
  const gradients = grad(lossOf(...inputs), inputs);
  inputs.forEach((input, which) => {
    const direction = random.uniform('f64', input.shape);
    const lossAt = (step) =>
      lossOf(...inputs.with(which, input.add(direction.mul(step)).materialize())).item();
    const expected = (lossAt(STEP) - lossAt(-STEP)) / (2 * STEP);
    const [, forward] = jvp((x) => lossOf(...inputs.with(which, x)), [input], [direction]);
    const slopes = { grad: dot([gradients[which]], [direction]), jvp: forward };
    for (const [mode, slope] of Object.entries(slopes)) {
      const actual = slope.item();
      const isClose = Math.abs(actual - expected) <= TOLERANCE * (1 + Math.abs(expected));
      if (isClose && `${gradients[which].shape}` === `${input.shape}`) continue;
      throw new Error(`${label} by ${mode} in input ${which} is ${actual}, expected ${expected}`);
    }
  });
}

function expectSame(label, actual, expected) {
  const isSame = `${actual.shape}` === `${expected.shape}`;
  if (!isSame || !actual.allClose(expected, { rtol: 1e-9, atol: 1e-9 }))
    throw new Error(`${label} is ${actual}, expected ${expected}`);
}

/** Maps `fn` over each input alone and over all, with the gradient inside and outside. */
function expectBatches(random, label, fn, lossOf, inputs) {
  const others = inputs.map((x) => x.mul(random.uniform('f64', [], 1.05, 1.1)).materialize());
  const choices = inputs.length > 1 ? [...inputs.keys(), 'all'] : ['all'];
  for (const choice of choices) {
    const inAxes = inputs.map((_, at) => (choice === 'all' || choice === at ? 0 : null));
    const second = inputs.map((x, at) => (inAxes[at] === null ? x : others[at]));
    const batches = inputs.map((x, at) => (inAxes[at] === null ? x : stack([x, others[at]])));
    const looped = (each) => stack([each(...inputs), each(...second)]);
    const mapped = (each) => vmap(each, { inAxes })(...batches);
    const at = inAxes.indexOf(0);
    const slope = (...point) => grad(lossOf(...point), [point[at]])[0];
    const where = `${label} over [${inAxes}]`;
    expectSame(`vmap of ${where}`, mapped(fn), looped(fn));
    expectSame(`vmap of the gradient of ${where}`, mapped(slope), looped(slope));
    const [outside] = grad(mapped(lossOf).sum(), [batches[at]]);
    expectSame(`the gradient of vmap of ${where}`, outside, looped(slope));
  }
}

/** A Jacobian's rows, weighted, are a gradient. */
function expectJacobian(random, label, fn, inputs) {
  const y = fn(...inputs);
  const weights = random.uniform('f64', y.shape);
  const [expected] = grad(y.mul(weights).sum(), [inputs[0]]);
  expectSame(
    `the Jacobian of ${label}`,
    weights.tensordot(jacobian(y, inputs[0]), y.rank),
    expected,
  );
}

/** Checks the first and second derivatives of a nonlinear function of what `fn` gives. */
export function expectDerivatives(random, fn, inputs) {
  scope(() => {
    const weights = random.uniform('f64', fn(...inputs).shape);
    const lossOf = (...point) =>
      fn(...point)
        .add(weights)
        .sin()
        .sum();
    expectSlopes(random, `the derivative of ${fn}`, lossOf, inputs);
    const directions = inputs.map(({ shape }) => random.uniform('f64', shape));
    // The squares keep a gradient of zeros, such as that of floor, a function of the inputs.
    const slopeOf = (...point) =>
      dot(grad(lossOf(...point).add(dot(point, point)), point), directions);
    expectSlopes(random, `the second derivative of ${fn}`, slopeOf, inputs);
    expectBatches(random, fn, fn, lossOf, inputs);
    expectJacobian(random, fn, fn, inputs);
  });
}

/** The gradients of the sum of `result`, as arrays. */
export const gradientsOf = (result, values) =>
  materialize(grad(result.sum(), values)).map((gradient) => gradient.toArray());
