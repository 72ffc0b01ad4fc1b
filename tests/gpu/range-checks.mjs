// Sums that are long, or that come near the ends of f32's range.
import {
  assert,
  assertSame,
  matchesCpu,
  onGpu,
  useFastDevice,
  useNewDevice,
  wholeNumbers,
} from './compare.mjs';

const F32 = { dtype: 'f32' };

function assertNear(label, result, exact, tolerance) {
  const wrong = result
    .data()
    .find((got) => !(Math.abs(got - exact) <= tolerance * Math.abs(exact)));
  assert(wrong === undefined, `${label} is ${wrong}, expected ${exact}`);
}

// Bindings this small leave as little room for partial sums as a huge output does on a real device.
export async function longSums(lib, gpu) {
  await useNewDevice(lib, gpu, { maxStorageBufferBindingSize: 2 ** 16 });
  const check = async (label, root, exact) =>
    assertNear(label, (await onGpu(lib, label, [root]))[0], exact, 1e-4);
  const ones = (shape) => lib.ones(shape, F32).materialize();

  const tenth = Math.fround(0.1);
  const tenths = (shape) => lib.tensor([tenth], F32).broadcast(shape);
  await check('a narrow product', tenths([3, 1e6]).matmul(tenths([1e6, 3])), 1e6 * tenth ** 2);
  await check(
    'a tiled product',
    tenths([64, 70_000]).matmul(tenths([70_000, 64])),
    70_000 * tenth ** 2,
  );

  const many = ones([1, 1]).broadcast([1, 2e7]);
  await check('more ones than f32 can count to', many.matmul(many.transpose()), 2e7);

  // The worst case: added in order, every term after the first is rounded away.
  const crumb = 0.99 * 2 ** -24;
  const lopsided = (length) =>
    lib.tensor(Float32Array.from({ length }, (_, i) => (i === 0 ? 1 : crumb)));
  await check(
    'a lopsided product',
    lopsided(4000)
      .broadcast([64, 4000])
      .matmul(ones([1, 64]).broadcast([4000, 64])),
    1 + 3999 * crumb,
  );
  const terms = ones([2100, 1, 1])
    .mul(lopsided(2000).unsqueeze(1))
    .mul(ones([8]));
  await check('a lopsided sum', terms.sum([1, 2]), 8 * (1 + 1999 * crumb));
}

// The tiled product uses the device's own arithmetic, which may flush subnormals.
export async function tinyProducts(lib) {
  const product = (left, right) => {
    const filled = (value) => lib.full([20, 20], value, F32).materialize();
    return filled(left).matmul(filled(right));
  };
  for (const [left, right] of [
    [1e-40, 1e30],
    [1e30, -1e-40],
    [1e-19, 1e-20],
  ]) {
    const result = await product(left, right).materializeAsync({ device: 'gpu' });
    assertNear(`${left} by ${right}`, result, 20 * Math.fround(left) * Math.fround(right), 1e-5);
  }

  // Subnormal weights beside larger ones, and rows of zeros, are no reason to leave the GPU.
  const weights = wholeNumbers(lib, [20, 20])
    .mul(30)
    .softmax()
    .mul(lib.arange(20, F32).unsqueeze(1));
  const values = wholeNumbers(lib, [20, 20], 'f32', 2).add(5);
  await matchesCpu(lib, 'attention', weights.materialize().matmul(values.materialize()), 1e-6);
}

export async function secondOpinions(lib, gpu) {
  await useFastDevice(lib, gpu);
  const runsAgain = async (label, root) => {
    const before = lib.stats().gpuDispatches;
    const result = await root.materializeAsync();
    assert(lib.stats().gpuDispatches > before, `${label}: 'auto' did not try the GPU`);
    assertSame(label, result, root.materialize());
    return result;
  };
  const spaced = (filler, values, gap) => {
    const data = new Float32Array(4096).fill(filler);
    values.forEach((value, i) => (data[i * gap] = value));
    return lib.tensor(data);
  };

  // The CPU combines neighbours first, and the GPU elements that are far apart.
  const seesaw = spaced(0, [3e38, -3e38, 3e38, -3e38], 1);
  const [forced] = await onGpu(lib, 'an overflow', [seesaw.sum()]);
  assert(!Number.isFinite(forced.item()), "the GPU's order no longer overflows here");
  assertNear('a sum', await runsAgain('a sum', seesaw.sum()), 0, 0);
  await runsAgain('an overflow that a comparison hides', seesaw.sum().less(1));
  assertNear(
    'prod',
    await runsAgain('prod', spaced(1, [1e-30, 1e30, 1e-30, 1e30], 1).prod()),
    1,
    1e-6,
  );

  const overflowing = lib.full([20, 20], 1e30, F32).materialize();
  const steps = lib.stats().cpuSteps;
  await overflowing.matmul(overflowing).materializeAsync();
  assert(lib.stats().cpuSteps > steps, 'a product that overflows did not run again');

  // This sum is 1 in the CPU's order, and just past it in the GPU's.
  const cosine = spaced(0, [1, 2 ** -24, 0, 2 ** -24], 1).sum();
  const [past] = await onGpu(lib, 'a cosine', [cosine]);
  assert(past.item() > 1, "the GPU's order no longer passes 1 here");
  await runsAgain('an angle', cosine.acos());
  await runsAgain('an angle from the CPU', cosine.cast('f64').acos());

  // What the inputs hold, or a selection leaves out, raises no doubt.
  const scores = spaced(1, [-Infinity, 0, NaN, -1], 7);
  await onGpu(lib, 'special inputs', [scores.exp().sum()], 'auto');
  await onGpu(lib, 'a masked logarithm', [scores.greater(0).where(scores.log(), 0).sum()], 'auto');
}
