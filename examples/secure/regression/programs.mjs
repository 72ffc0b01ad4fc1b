// The three computations, which every party builds alike. The weights pass between them as shares.
import { zeros } from 'lazuli';
import { computation, concat, fixed, host, mirrored, replicated } from 'lazuli/secure';

export const STEPS = 1000;
export const BATCH = 25;
export const TRAINING_ROWS = 250;
export const TEST_ROWS = 83;
// Two for each owner's columns, and the bias.
export const WEIGHTS = 5;
const RATE = 0.5;

/** The rows of a step. */
export const batchOf = (step) => [0, BATCH].map((row) => ((step * BATCH) % TRAINING_ROWS) + row);

// These three take tensors and secure values alike.
const withOnes = (x) => x.pad([[0, 0], [0, 1]], { value: 1 }); // prettier-ignore
export const scoresOf = (x, w) => withOnes(x).matmul(w);
export function descend(x, y, w) {
  const errors = scoresOf(x, w).sigmoid().sub(y);
  return w.sub(errors.matmul(withOnes(x)).mul(RATE / BATCH));
}

export function programs() {
  const hosts = ['station', 'laboratory', 'helper'].map((name) => host(name));
  const [station, laboratory] = hosts;
  const shared = replicated(hosts);
  const real = fixed();

  // Each owner has scaled its columns to a standard deviation of 1.
  const columnsOf = (owner, rows) => owner.input('columns', [rows, 2], real, { range: [-8, 8] });
  const table = (rows) =>
    concat(
      [station, laboratory].map((owner) => shared.share(columnsOf(owner, rows))),
      1,
    );
  const isMale = laboratory.input('isMale', [BATCH], real, { range: [0, 1] });
  const weights = shared.input('weights', [WEIGHTS], real, { range: [-100, 100] });

  const nothing = shared.share(mirrored(hosts).constant(zeros([WEIGHTS]), real));
  // Only the decision is revealed, since five exact scores would give the weights away.
  const decisions = scoresOf(table(TEST_ROWS), weights).greater(0);
  return {
    start: computation({ weights: nothing.keep() }),
    step: computation({ weights: descend(table(BATCH), isMale, weights).keep() }),
    predict: computation({ isMale: decisions.reveal(station) }),
  };
}
