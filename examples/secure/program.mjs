// The computation, which every party builds alike.
import { computation, fixed, host, replicated } from 'lazuli/secure';

export const PIXELS = 28 * 28;
export const HIDDEN = 64;
export const CLASSES = 10;

/** The classifier's scores. It takes tensors and secure values alike. */
export const scoresOf = (images, { w1, b1, w2, b2 }) =>
  images.matmul(w1).add(b1).relu().matmul(w2).add(b2);

/** A client's digits, read by a vendor's classifier, with a helper that owns nothing. */
export function classification(count) {
  const [client, vendor, helper] = ['client', 'vendor', 'helper'].map((name) => host(name));
  const shared = replicated([client, vendor, helper]);
  const real = fixed(14, 23, { ring: 'ring64' });
  const weights = (name, shape) => shared.share(vendor.input(name, shape, real));

  const scores = scoresOf(shared.share(client.input('images', [count, PIXELS], real)), {
    w1: weights('w1', [PIXELS, HIDDEN]),
    b1: weights('b1', [HIDDEN]),
    w2: weights('w2', [HIDDEN, CLASSES]),
    b2: weights('b2', [CLASSES]),
  });
  // Only the decision is revealed. Each exact score is an equation in the weights, so a client
  // that saw enough of them could solve for the vendor's model.
  return computation({ digits: scores.argmax(1).reveal(client) });
}
