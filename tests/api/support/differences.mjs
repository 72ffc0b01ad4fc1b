// Checks gradients against central differences, in f64.
import { grad, materialize, scope } from 'lazuli';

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
    const actual = dot([gradients[which]], [direction]).item();
    const isClose = Math.abs(actual - expected) <= TOLERANCE * (1 + Math.abs(expected));
    if (isClose && `${gradients[which].shape}` === `${input.shape}`) return;
    throw new Error(`${label} in input ${which} is ${actual}, expected ${expected}`);
  });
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
  });
}

/** The gradients of the sum of `result`, as arrays. */
export const gradientsOf = (result, values) =>
  materialize(grad(result.sum(), values)).map((gradient) => gradient.toArray());
