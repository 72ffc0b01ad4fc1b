// Placement, caching, limits and faults. Each check gets the library and a GPU object.
import {
  assert,
  assertSame,
  matchesCpu,
  rejectsWith,
  useFastDevice,
  useNewDevice,
  wholeNumbers,
} from './compare.mjs';
import * as kernels from './kernel-checks.mjs';

const ON_GPU = { device: 'gpu' };

const product = (lib, seed) =>
  wholeNumbers(lib, [40, 50], 'f32', seed).matmul(wholeNumbers(lib, [50, 30]));

export async function complexAndBf16StayOnTheCpu(lib) {
  const x = product(lib);
  const z = lib.complex(x, 1).materialize();
  const cases = [
    [lib.complex(x, x).mul(z).real(), 'cpu', /c64/],
    [x.cast('bf16').matmul(x.transpose()), 'gpu,cpu,cpu', /bf16/],
    [z.bitcast('f32').mul(2), 'gpu', /asked/],
  ];
  for (const [value, devices, reason] of cases) {
    const { steps } = value.explain(ON_GPU);
    const places = `${steps.map((step) => step.device)}`;
    assert(
      places === devices && reason.test(steps.at(-1).why),
      `placed on ${places}: ${steps.at(-1).why}`,
    );
    const [there, here] = [await value.materializeAsync(ON_GPU), value.materialize()];
    assertSame(places, there, here);
  }
}

export async function placement(lib) {
  const mixed = product(lib).sort().mul(2).sum(0).cast('f64').div(3);
  const { steps } = mixed.explain(ON_GPU);
  assert(
    `${steps.map((step) => step.device)}` === 'gpu,cpu,gpu,cpu',
    `placed on ${steps.map((step) => step.device)}`,
  );
  assert(/f64/.test(steps[3].why), `the reason was "${steps[3].why}"`);
  assertSame('mixed', await mixed.materializeAsync(ON_GPU), mixed.materialize());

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
    [(x) => x.topkWithIndices(3)[0], 'gpu,cpu,cpu'],
    [(x) => x.cast('f64').argmin(1), 'gpu,cpu'],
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
  const mixed = product(lib).sum(0).sort().mul(2);
  const profile = await mixed.profile(ON_GPU);
  const placed = `${profile.steps.map((step) => step.device)}`;
  assert(placed === 'gpu,gpu,cpu,gpu', `ran on ${placed}`);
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
      rows
        .sort()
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
      whole
        .sort()
        .materialize()
        .slice(row % 4)
        .neg(),
    ];
    onGpu.forEach((result, at) => assertSame(`row ${row}`, result, expected[at].materialize()));
  }
}

export async function skeletonsAndCaches(lib) {
  const corpus = wholeNumbers(lib, [500, 32]);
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
  const jobs = [1, 2, 3, 4].map((seed) => product(lib, seed).sort().sum(0));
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

export async function defaultLimits(lib, gpu) {
  const limits = {
    maxBufferSize: 2 ** 28,
    maxStorageBufferBindingSize: 2 ** 27,
    maxStorageBuffersPerShaderStage: 8,
    maxComputeWorkgroupsPerDimension: 65535,
  };
  await useNewDevice(lib, gpu, limits);
  const data = new Float32Array(34_000_000).fill(-1);
  data[33_999_990] = 7;
  const long = lib.tensor(data);
  const [largest, position] = await lib.materializeAsync(long.maxWithIndices(), ON_GPU);
  assert(
    largest.item() === 7 && position.item() === 33_999_990,
    `found ${largest.item()} at ${position.item()}`,
  );
  long.dispose();
  await matchesCpu(
    lib,
    '70,000 batches',
    wholeNumbers(lib, [70_000, 3, 4]).matmul(wholeNumbers(lib, [70_000, 4, 2])),
  );
}

// Limits far below any device's make small inputs split in every way that large ones do.
export async function tinyLimits(lib, gpu) {
  const limits = {
    maxBufferSize: 16384,
    maxStorageBufferBindingSize: 8192,
    maxStorageBuffersPerShaderStage: 6,
    maxComputeWorkgroupsPerDimension: 64,
  };
  await useNewDevice(lib, gpu, limits);
  await kernels.reductions(lib);
  await kernels.elementwise(lib);
  const [a, b] = [wholeNumbers(lib, [3, 70, 90]), wholeNumbers(lib, [90, 80])];
  await matchesCpu(
    lib,
    'split product',
    a
      .matmul(b)
      .add(wholeNumbers(lib, [80]))
      .cast('f16'),
  );
  await matchesCpu(
    lib,
    'a second row of workgroups',
    wholeNumbers(lib, [40, 1]).broadcast([40, 10_000]).add(1).sum(1),
  );
  await matchesCpu(
    lib,
    'rows longer than a binding',
    wholeNumbers(lib, [3, 5000]).maxWithIndices(0),
  );
  const terms = [1, 2, 3, 4].map((seed) => wholeNumbers(lib, [30], 'f32', seed));
  await matchesCpu(
    lib,
    'an epilogue with many inputs',
    terms.reduce((sum, term) => sum.add(term), product(lib)),
  );
}

export async function deviceErrors(lib, gpu) {
  const device = await useNewDevice(lib, gpu);
  const createBindGroup = device.createBindGroup.bind(device);
  device.createBindGroup = (descriptor) => createBindGroup({ ...descriptor, entries: [] });
  await rejectsWith('DeviceUnavailable', product(lib).materializeAsync(ON_GPU));
  device.createBindGroup = createBindGroup;

  const popErrorScope = device.popErrorScope.bind(device);
  device.popErrorScope = () => popErrorScope().then(() => ({ message: 'no memory is left' }));
  await rejectsWith('OutOfMemory', product(lib).materializeAsync(ON_GPU));
  device.popErrorScope = popErrorScope;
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
