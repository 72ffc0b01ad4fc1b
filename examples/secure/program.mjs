// The computation, which every party builds alike.
import { computation, fixed, host, replicated } from 'lazuli/secure';

export const PIXELS = 28 * 28;
export const HIDDEN = 64;
export const CLASSES = 10;
export const COUNT = 200;

// These are public. With them no score can overflow, so nothing has to be checked in secret.
const RANGES = { images: [0, 1], w1: [-0.5, 0.5], b1: [-0.5, 0.5], w2: [-2, 2], b2: [-2, 2] };

/** The classifier's scores. It takes tensors and secure values alike. */
export const scoresOf = (images, { w1, b1, w2, b2 }) =>
  images.matmul(w1).add(b1).relu().matmul(w2).add(b2);

/** A client's digits, read by a vendor's classifier, with a helper that owns nothing. */
export function classification(count, ranges = RANGES) {
  const [client, vendor, helper] = ['client', 'vendor', 'helper'].map((name) => host(name));
  const shared = replicated([client, vendor, helper]);
  const real = fixed(14, 23, { ring: 'ring64' });
  const input = (owner, name, shape) =>
    shared.share(owner.input(name, shape, real, { range: ranges[name] }));

  const scores = scoresOf(input(client, 'images', [count, PIXELS]), {
    w1: input(vendor, 'w1', [PIXELS, HIDDEN]),
    b1: input(vendor, 'b1', [HIDDEN]),
    w2: input(vendor, 'w2', [HIDDEN, CLASSES]),
    b2: input(vendor, 'b2', [CLASSES]),
  });
  // Only the decision is revealed. Each exact score is an equation in the weights, so a client
  // that saw enough of them could solve for the vendor's model.
  return computation({ digits: scores.argmax(1).reveal(client) });
}
