// Whole programs: they match the CPU, stay on the GPU, and survive its faults. These run in Node.
import { assert, assertSame, counting, rejectsWith, useFastDevice } from './compare.mjs';
import { afterNextSubmit, withoutMemory } from './faults.mjs';
import { PROGRAMS } from './programs.mjs';

const [ON_GPU, ON_CPU] = [{ device: 'gpu' }, { device: 'cpu' }];

const onHost = (value) => value.read?.() ?? value;

async function checkProgram(lib, gpu, name) {
  const { load, tolerance, hasState } = PROGRAMS[name];
  const start = await load();
  const [step, reference] = [start(), start()];
  const matches = async (label, [value]) =>
    assertSame(label, await onHost(value), await onHost((await reference(ON_CPU))[0]), tolerance);
  const device = await useFastDevice(lib, gpu);

  // The first step has its state on the host, and the second on the device.
  for (const label of hasState ? ['first', 'second'] : ['first'])
    await matches(label, await step(ON_GPU));
  const [result, run] = await counting(lib, () => step(ON_GPU));
  const [output, read] = await counting(lib, () => onHost(result[0]));
  const cost = JSON.stringify(run);
  assert(run.cpuSteps + read.cpuSteps === 0, `a warm step used the CPU: ${cost}`);
  assert(run.gpuSubmits === 1, `a step is not one submit: ${cost}`);
  assert(
    run.gpuShadersCompiled + run.gpuSchedulesBuilt + run.plansBuilt === 0,
    `it is not warm: ${cost}`,
  );
  assert(run.gpuUploadedBytes <= result[1], `it uploaded more than its inputs: ${cost}`);
  const downloaded = run.gpuDownloadedBytes + read.gpuDownloadedBytes;
  assert(downloaded === output.bytes().length, `it downloaded ${downloaded} bytes`);
  await matches('warm', [output]);

  const controller = new AbortController();
  afterNextSubmit(device, () => controller.abort());
  await rejectsWith('Aborted', step({ ...ON_GPU, signal: controller.signal }));
  await withoutMemory(device, () => rejectsWith('OutOfMemory', step(ON_GPU)));
  await matches('after an abort and a want of memory', await step(ON_GPU));

  afterNextSubmit(device, () => device.destroy());
  if (hasState) await rejectsWith('DeviceUnavailable', step({}));
  else await matches('as the device is lost', await step({}));
  await device.lost;
  assert(lib.info().gpu === null, 'the device was not lost in the middle of the step');
  const [afresh] = await start()({});
  assert((await onHost(afresh)).isFinite().all().item(), 'it does not start again without a GPU');
}

export const programChecks = Object.fromEntries(
  Object.keys(PROGRAMS).map((name) => [name, (lib, gpu) => checkProgram(lib, gpu, name)]),
);
