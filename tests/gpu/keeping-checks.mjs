// Results that stay on the device.
import {
  assert,
  assertSame,
  counting,
  rejectsWith,
  useNewDevice,
  wholeNumbers,
} from './compare.mjs';
import { afterNextSubmit, withoutMemory } from './faults.mjs';

const KEEP = { device: 'gpu', keep: true };

const kept = (value) => value.add(0).materializeAsync(KEEP);
const assertReads = async (label, actual, expected) =>
  assertSame(label, await actual.read(), expected.materialize());

export async function keptResults(lib) {
  const x = wholeNumbers(lib, [40, 30]);
  const [y, first] = await counting(lib, () => x.mul(2).materializeAsync(KEEP));
  const [[z, sums], second] = await counting(lib, () =>
    lib.materializeAsync([y.add(1).transpose(), y.sum(0)], KEEP),
  );
  assert(
    first.gpuDownloadedBytes + second.gpuDownloadedBytes + second.gpuUploadedBytes === 0,
    'data moved',
  );
  await rejectsWith(
    'InvalidArgument',
    Promise.resolve().then(() => sums.sum().item()),
  );
  await assertReads('a view', z, x.mul(2).add(1).transpose());
  const [row, { gpuDownloadedBytes }] = await counting(lib, () => y.slice(7).materializeAsync());
  assert(gpuDownloadedBytes === 4 * 30, `a row took ${gpuDownloadedBytes} bytes`);
  assertSame('a row', row, x.slice(7).mul(2).materialize());

  const through = lib.compile((a, b) => [a, b.add(a.sum())]);
  const [same, shifted] = await through.runAsync([y, z], { device: 'gpu' });
  assertSame('an argument', same, x.mul(2).materialize());
  assertSame(
    'a transposed argument',
    shifted,
    x.mul(2).add(1).transpose().add(x.sum().mul(2)).materialize(),
  );
  const captured = await lib.compile((a) => a.matmul(y.transpose().neg())).runAsync([x], KEEP);
  await assertReads('a captured one', captured, x.matmul(x.transpose().mul(-2)));
  assertSame(
    "a CPU's step",
    await lib.fft.rfft(y).materializeAsync({ device: 'gpu' }),
    lib.fft.rfft(x.mul(2)).materialize(),
  );
  assertSame(
    'the CPU alone',
    await sums.neg().materializeAsync({ device: 'cpu' }),
    x.sum(0).mul(-2).materialize(),
  );
}

export async function assignmentsInPlace(lib) {
  for (const dtype of ['f32', 'i8', 'i64']) {
    const write = lib.compile((cache, at, row) => {
      const grown = cache.withAt([at], row);
      return grown.withSlice([0, '1:4'], grown.slice(0, '0:3').add(1));
    });
    const start = wholeNumbers(lib, [301, 33], dtype);
    const [versions, expected] = [[await kept(start)], [start]];
    for (let step = 0; step < 6; step++) {
      const inputs = [
        lib.tensor([5 + (step % 4)], { dtype: 'i32' }),
        wholeNumbers(lib, [1, 33], dtype, step),
      ];
      const [next, { gpuLiveBytes }] = await counting(lib, () =>
        write.runAsync([versions[step], ...inputs], KEEP),
      );
      assert(
        gpuLiveBytes < start.bytes().length / 4,
        `${dtype}: step ${step} took ${gpuLiveBytes} more bytes`,
      );
      versions.push(next);
      expected.push(write(expected[step], ...inputs));
    }
    // An old version outlives the disposal, or the move to the host, of those after it.
    versions[2].dispose();
    await versions[6].sum().materializeAsync({ device: 'cpu' });
    for (const step of [4, 0, 6, 5, 1, 3])
      await assertReads(`${dtype} version ${step}`, versions[step], expected[step]);
  }

  const start = wholeNumbers(lib, [301, 33]);
  const cache = await kept(start);
  const branches = await Promise.all(
    [1, 2, 3].map((row) => cache.withSlice([row], 9).materializeAsync(KEEP)),
  );
  for (const [at, branch] of branches.entries())
    await assertReads('a branch', branch, start.withSlice([at + 1], 9));
  const other = await kept(start);
  await rejectsWith(
    'IndexOutOfBounds',
    other.withAt([lib.tensor([3n, 400n])], 7).materializeAsync(KEEP),
  );
  await assertReads('after a failure', other, start);
}

export async function spilling(lib, gpu) {
  // A budget is four of the largest buffers.
  const device = await useNewDevice(lib, gpu, { maxBufferSize: 2 ** 16 });
  const start = wholeNumbers(lib, [100, 100]);
  const states = [await kept(start)];
  for (let step = 0; step < 40; step++) {
    const last = states[step];
    states.push(
      await (step % 3 === 0 ? last.add(1) : last.withSlice([step], step)).materializeAsync(KEEP),
    );
    assert(
      lib.stats().gpuLiveBytes < 2 ** 18 + 3 * 40_000,
      `${lib.stats().gpuLiveBytes} bytes are held`,
    );
  }
  let expected = start;
  for (let step = 0; step <= 40; step++) {
    await assertReads(`state ${step}`, states[step], expected);
    expected = (step % 3 === 0 ? expected.add(1) : expected.withSlice([step], step)).materialize();
  }

  const cache = await kept(start);
  const next = await withoutMemory(device, () => cache.withSlice([1], 9).materializeAsync(KEEP), 1);
  await assertReads('after a second try', next, start.withSlice([1], 9));
  await assertReads('what it was made from', cache, start);
  const moved = await kept(start);
  await useNewDevice(lib, gpu);
  await assertReads('from the device that was replaced', moved, start);
}

export async function lostData(lib, gpu) {
  const device = await useNewDevice(lib, gpu);
  const x = wholeNumbers(lib, [40, 30]);
  const [onlyThere, alsoHere] = [await kept(x), await kept(x)];
  await alsoHere.sum().materializeAsync({ device: 'cpu' });
  afterNextSubmit(device, () => device.destroy());
  await rejectsWith('DeviceUnavailable', onlyThere.read());
  await useNewDevice(lib, gpu);
  await rejectsWith('DeviceUnavailable', onlyThere.read());
  await rejectsWith('DeviceUnavailable', onlyThere.add(1).materializeAsync(KEEP));
  await assertReads('what the host had too', alsoHere, x);
}

export async function cheapRepeats(lib) {
  const assertWarm = async (label, run, expected) => {
    const [result, cost] = await counting(lib, run);
    const { gpuShadersCompiled, gpuSchedulesBuilt, gpuSubmits, cpuSteps } = cost;
    assert(
      gpuShadersCompiled + gpuSchedulesBuilt + cpuSteps === 0 && gpuSubmits === 1,
      `${label}: ${JSON.stringify(cost)}`,
    );
    assertSame(label, result, expected, 1e-4);
  };
  const [data, weights] = [wholeNumbers(lib, [2000]), wholeNumbers(lib, [24, 36])];
  const shifted = (offset, factor) =>
    data
      .slice([offset, offset + 960])
      .reshape([40, 24])
      .matmul(weights)
      .mul(factor)
      .slice(offset % 40)
      .add(lib.scalar(offset));
  await shifted(0, 2).materializeAsync({ device: 'gpu' });
  for (const [offset, factor] of [
    [4, 3],
    [7, 3],
    [1001, -1],
  ]) {
    // prettier-ignore
    const value = shifted(offset, factor);
    await assertWarm(
      `offset ${offset}`,
      () => value.materializeAsync({ device: 'gpu' }),
      value.materialize(),
    );
  }

  const tokens = lib.slot([lib.dim('length'), 24], 'f32');
  const hidden = tokens.matmul(weights).div(16);
  const mixed = hidden.matmul(hidden.transpose()).softmax().matmul(hidden).cumsum(0).max(1).sort();
  const skeleton = mixed.intoSkeleton([tokens]);
  await skeleton.runAsync([wholeNumbers(lib, [24, 24])], { device: 'gpu' });
  for (const length of [5, 36, 131, 300]) {
    const inputs = [wholeNumbers(lib, [length, 24]).div(8).materialize()];
    await assertWarm(
      `length ${length}`,
      () => skeleton.runAsync(inputs, { device: 'gpu' }),
      skeleton.run(inputs),
    );
  }
}
