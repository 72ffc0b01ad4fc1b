// Placement, caching and faults. Each check gets the library and a GPU object.
import {
  assert,
  assertSame,
  counting,
  matchesCpu,
  rejectsWith,
  useFastDevice,
  useNewDevice,
  wholeNumbers,
} from './compare.mjs';
import { withoutMemory } from './faults.mjs';

const ON_GPU = { device: 'gpu' };

const product = (lib, seed) =>
  wholeNumbers(lib, [40, 50], 'f32', seed).matmul(wholeNumbers(lib, [50, 30]));

// A step that only the CPU has, and that is exact on whole numbers.
const onCpu = (lib, x) => x.cast('f64').matmul(lib.eye(x.shape.at(-1)).materialize());

export async function placement(lib) {
  const mixed = onCpu(lib, product(lib).sum(0, { keepDims: true }))
    .sort()
    .tanh();
  const { steps } = mixed.explain(ON_GPU);
  const placed = `${steps.map((step) => step.device)}`;
  assert(placed === 'gpu,gpu,gpu,cpu,gpu,cpu', `placed on ${placed}`);
  assert(
    /f64 products/.test(steps[3].why) && /tanh of f64/.test(steps[5].why),
    `${mixed.explain(ON_GPU)}`,
  );
  assertSame('mixed', await mixed.materializeAsync(ON_GPU), mixed.materialize());
  const aside = [product(lib, 1), lib.arange(30).tanh().cast('f32'), product(lib, 2)].reduce(
    (a, b) => a.add(b).cumsum(),
  );
  const [, { gpuSubmits, cpuSteps }] = await counting(lib, () => aside.materializeAsync(ON_GPU));
  assert(
    gpuSubmits === 1 && cpuSteps > 0,
    `a step of the CPU's that needs nothing made ${gpuSubmits} submits`,
  );

  const tiny = lib.tensor([1, 2], { dtype: 'f32' }).sum();
  const before = lib.stats().gpuDispatches;
  assert((await tiny.materializeAsync()).item() === 3, 'wrong sum');
  await product(lib).materializeAsync({ device: 'cpu' });
  assert(lib.stats().gpuDispatches === before, 'tiny work, or work for the CPU, was dispatched');
  assert(/transfers/.test(tiny.explain().steps[0].why), 'the choice is not explained');
}

// The CPU fuses a selection onto its product, and the GPU takes what it can of the two.
export async function selections(lib) {
  const scores = wholeNumbers(lib, [9, 20], 'f32', 1)
    .matmul(wholeNumbers(lib, [20, 700]))
    .abs();
  const stored = scores.materialize();
  for (const [select, devices] of [
    [(x) => x.argmax(1), 'gpu,gpu'],
    [(x) => x.topkWithIndices(3)[0], 'gpu,gpu,gpu'],
    [(x) => x.cast('f64').asin().argmin(1), 'gpu,cpu'],
    [(x) => x.add(lib.arange(700, { dtype: 'i32' }).cast('f32')).slice(4, '600:'), 'gpu,gpu'],
  ]) {
    const placed = `${select(scores)
      .explain(ON_GPU)
      .steps.map((step) => step.device)}`;
    assert(placed === devices, `${select} was placed on ${placed}`);
    const result = await select(scores).materializeAsync(ON_GPU);
    assertSame(`${select}`, result, select(stored).materialize());
  }
}

export async function profiles(lib) {
  const mixed = onCpu(lib, product(lib)).sum(0);
  const profile = await mixed.profile(ON_GPU);
  const placed = `${profile.steps.map((step) => step.device)}`;
  assert(placed === 'gpu,cpu,gpu', `ran on ${placed}`);
  const isTimed = ({ device, ms }) => (device === 'gpu' ? ms > 0 : ms >= 0);
  assert(profile.steps.every(isTimed), `a step has no time in ${profile}`);
  assert(/ms with transfers/.test(`${profile}`), 'what was timed is not said');
}

// One plan serves every offset, on either side of a step that the CPU does.
export async function movingSlices(lib) {
  for (const row of [0, 7, 31, 7]) {
    const rows = product(lib).slice([row, row + 4]);
    const results = [
      rows,
      rows.mul(2).sum(0),
      onCpu(lib, rows)
        .slice(row % 4)
        .neg(),
    ];
    const onGpu = await lib.materializeAsync(results, ON_GPU);
    const whole = product(lib)
      .materialize()
      .slice([row, row + 4]);
    const expected = [
      whole,
      whole.mul(2).sum(0),
      onCpu(lib, whole)
        .materialize()
        .slice(row % 4)
        .neg(),
    ];
    onGpu.forEach((result, at) => assertSame(`row ${row}`, result, expected[at].materialize()));
  }
}

export async function skeletonsAndCaches(lib) {
  const corpus = wholeNumbers(lib, [504, 32]);
  const queries = lib.slot([lib.dim('n'), 32], 'f32');
  const search = queries.matmul(corpus.transpose()).argmax(1).intoSkeleton([queries]);
  for (const [run, count] of [3, 20, 1].entries()) {
    const batch = wholeNumbers(lib, [count, 32]);
    const before = lib.stats().gpuUploadedBytes;
    assertSame(`${count} queries`, await search.runAsync([batch], ON_GPU), search.run([batch]));
    const uploaded = lib.stats().gpuUploadedBytes - before;
    assert(
      uploaded === 4 * (batch.size + (run === 0 ? corpus.size : 0)),
      `run ${run} uploaded ${uploaded} bytes`,
    );
  }
  for (const [row, scale] of [
    [0, 2],
    [1, 2],
    [1, 3],
  ]) {
    // prettier-ignore
    await matchesCpu(lib, 'one plan on other slices and scalars', corpus.slice(row).mul(scale));
  }
  const cached = product(lib).cache();
  await cached.sum().materializeAsync(ON_GPU);
  assertSame('cache', cached.getCache(), product(lib).materialize());
}

export async function overlapAbortAndDispose(lib) {
  const jobs = [1, 2, 3, 4].map((seed) => onCpu(lib, product(lib, seed)).sum(0));
  const results = await Promise.all(jobs.map((job) => job.materializeAsync(ON_GPU)));
  results.forEach((result, i) => assertSame(`job ${i}`, result, jobs[i].materialize()));

  const input = wholeNumbers(lib, [300, 70]);
  const expected = input.sum(0).materialize();
  const sum = input.sum(0);
  const pending = sum.materializeAsync(ON_GPU);
  input.dispose();
  sum.dispose();
  assertSame('disposed input', await pending, expected);

  const controller = new AbortController();
  const aborted = jobs[0].materializeAsync({ ...ON_GPU, signal: controller.signal });
  controller.abort();
  await rejectsWith('Aborted', aborted);
  await matchesCpu(lib, 'after the abort', product(lib));
}

// The clock is the test's own: a step takes the CPU a minute in calibration, and no time afterwards.
export async function learning(lib, gpu) {
  await useFastDevice(lib, gpu);
  const job = wholeNumbers(lib, [60, 60]).matmul(wholeNumbers(lib, [60, 60]));
  const devices = [];
  // Each submit takes an hour.
  performance.now = () => 3_600_000 * lib.stats().gpuSubmits;
  try {
    for (let run = 0; run < 6; run++) {
      const [, { cpuSteps }] = await counting(lib, () => job.materializeAsync());
      devices.push(cpuSteps > 0 ? 'cpu' : 'gpu');
    }
  } finally {
    delete performance.now;
  }
  assert(`${devices}` === 'gpu,gpu,cpu,cpu,cpu,cpu', `'auto' chose ${devices}`);
  assert(/earlier runs/.test(job.explain().steps[0].why), `${job.explain()}`);
}

export async function deviceErrors(lib, gpu) {
  const device = await useNewDevice(lib, gpu);
  const createBindGroup = device.createBindGroup.bind(device);
  device.createBindGroup = (descriptor) => createBindGroup({ ...descriptor, entries: [] });
  await rejectsWith('DeviceUnavailable', product(lib).materializeAsync(ON_GPU));
  device.createBindGroup = createBindGroup;
  await withoutMemory(device, () =>
    rejectsWith('OutOfMemory', product(lib).materializeAsync(ON_GPU)),
  );
  await matchesCpu(lib, 'after the errors', product(lib));
}

export async function lostDevice(lib, gpu) {
  const device = await useFastDevice(lib, gpu);
  const job = wholeNumbers(lib, [200, 200]).matmul(wholeNumbers(lib, [200, 200]));
  assert(job.explain().steps[0].device === 'gpu', `'auto' chose the CPU: ${job.explain()}`);
  const [automatic, forced] = [
    job.materializeAsync(),
    rejectsWith('DeviceUnavailable', job.materializeAsync(ON_GPU)),
  ];
  device.destroy();
  assertSame('after the loss', await automatic, job.materialize());
  await forced;
  await device.lost;
  assert(lib.info().gpu === null, 'the lost device is still reported');
  await rejectsWith('DeviceUnavailable', job.materializeAsync(ON_GPU));
  await useNewDevice(lib, gpu);
  await matchesCpu(lib, 'on a new device', job);
}
