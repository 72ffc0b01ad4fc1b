// Gradients are ordinary graphs, so those of a dense network run wholly on the GPU.
import { assertSame, matchesCpu, wholeNumbers } from './compare.mjs';

export async function gradients(lib) {
  const x = wholeNumbers(lib, [40, 24]);
  const parameters = [[24, 36], [36], [36, 20]].map((shape) => wholeNumbers(lib, shape));
  const [first, bias, second] = parameters;
  const scores = x.matmul(first).add(bias).relu().matmul(second).div(256);
  const loss = scores
    .logSoftmax()
    .mul(wholeNumbers(lib, [40, 20]).abs())
    .mean();
  await matchesCpu(lib, 'a network', lib.grad(loss, parameters), 1e-5);

  const y = lib.tensor([-1, 0, 4], { dtype: 'f32' });
  const [masked] = lib.grad(y.greater(0).where(y.sqrt(), 0).sum(), [y]);
  const expected = lib.tensor([0, 0, 0.25], { dtype: 'f32' });
  assertSame('a masked root', await masked.materializeAsync({ device: 'gpu' }), expected, 1e-6);
}
