// Work past a device's limits on bindings, buffers and workgroups.
import { assert, assertSame, matchesCpu, useNewDevice, wholeNumbers } from './compare.mjs';
import { conformance } from './conformance-checks.mjs';
import * as kernels from './kernel-checks.mjs';
import { checkRandomPrograms } from './random-programs.mjs';
import * as steps from './step-checks.mjs';

const ON_GPU = { device: 'gpu' };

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
export async function tinyLimits(lib, gpu, cases) {
  const limits = {
    maxBufferSize: 16384,
    maxStorageBufferBindingSize: 8192,
    maxStorageBuffersPerShaderStage: 6,
    maxComputeWorkgroupsPerDimension: 64,
  };
  await useNewDevice(lib, gpu, limits);
  await kernels.reductions(lib);
  await kernels.elementwise(lib);
  for (const name of ['convolutions', 'scans', 'gathers', 'scatters', 'assignments', 'loops'])
    await steps[name](lib);
  await conformance(
    lib,
    gpu,
    cases.filter((_, at) => at % 4 === 0),
  );
  await checkRandomPrograms(lib, 0, 12);
  const rows = wholeNumbers(lib, [40, 300]);
  await matchesCpu(lib, 'split sorts', [rows.argsort(), rows.topk(5)]);
  await matchesCpu(lib, 'split draws', lib.rng(1).uniform([5000], { dtype: 'f32' }));
  const heads = wholeNumbers(lib, [9, 30, 16]).div(4).materialize();
  await matchesCpu(
    lib,
    'split attention',
    lib.nn.attention(heads, heads, heads, { causal: true }),
    1e-5,
  );
  const coded = wholeNumbers(lib, [300, 100]).quantize({ bits: 8 });
  await matchesCpu(lib, 'split codes', wholeNumbers(lib, [5, 300]).matmul(coded), 1e-4);
  const long = wholeNumbers(lib, [5000]).sort();
  assert(
    /limits/.test(long.explain(ON_GPU).steps[0].why),
    'a row longer than a binding is not explained',
  );
  assertSame(
    'a row longer than a binding',
    await long.materializeAsync(ON_GPU),
    long.materialize(),
  );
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
    terms.reduce(
      (sum, term) => sum.add(term),
      wholeNumbers(lib, [40, 50]).matmul(wholeNumbers(lib, [50, 30])),
    ),
  );
}
