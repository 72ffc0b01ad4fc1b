// The tests are in order: the first ones run before the engine has started.
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dim, dtypeInfo, info, init, stats, tensor, zeros } from 'lazuli';
import { startEngine, threads } from './support/engine.mjs';
import { codeOf } from './support/errors.mjs';
import { runScenario } from './support/scenario.mjs';

const wasmFile = (name) => new URL(`../../dist/wasm/${name}`, import.meta.url);

test('nothing but dtypeInfo works before init', () => {
  for (const call of [() => tensor([1]), () => zeros([1]), () => dim('n'), info, stats]) {
    expect(codeOf(call)).toBe('NotInitialized');
  }
  expect(dtypeInfo('f32').bytes).toBe(4);
});

test.each([
  { threads: 0 },
  { threads: 1.5 },
  { threads: '2' },
  { maxMemory: 1000 },
  { locateFile: 'here' },
  { thread: 2 },
  4,
])('init(%j) is refused', async (options) => {
  await expect(init(options)).rejects.toMatchObject({ code: 'InvalidArgument' });
});

test('a missing or broken wasm file is LoadFailed, and names the place', async () => {
  for (const name of ['absent.wasm', 'lazuli.js']) {
    await expect(startEngine({ locateFile: () => wasmFile(name) })).rejects.toMatchObject({
      code: 'LoadFailed',
      message: expect.stringMatching(name),
    });
  }
});

test('a load that fails leaves no worker to keep the process alive', async () => {
  expect(await runScenario('failed-load')).toMatchObject({ code: 'LoadFailed' });
});

test('init loads the build that the run asks for, once', async () => {
  const asked = [];
  const locateFile = (name) => wasmFile(asked[asked.push(name) - 1]);
  await Promise.all([startEngine({ locateFile }), startEngine({ locateFile })]);
  const { threads: count, relaxedSimd } = info();
  const build = `lazuli${count > 1 ? '-threads' : ''}${relaxedSimd ? '-relaxed' : ''}`;
  expect(asked).toEqual([`${process.env.LAZULI_BUILD ?? build}.wasm`]);
  expect(asked).toEqual([`${build}.wasm`]);
  expect(count).toBe(threads ?? Math.min(availableParallelism(), 8));
});

test('relaxed SIMD is used wherever the runtime has it', () => {
  expect(info().relaxedSimd).toBe(
    WebAssembly.validate(readFileSync(wasmFile('lazuli-relaxed.wasm'))),
  );
});

test('info says why there is only one thread', () => {
  const { threads: count, threadsReason, gpu } = info();
  expect(threadsReason).toEqual(count === 1 ? expect.stringMatching(/threads/) : null);
  expect(gpu).toBeNull();
});

test('calling init again is harmless', async () => {
  const [x, before] = [tensor([1, 2]), info()];
  await init({ threads: 7 });
  expect(info()).toEqual(before);
  expect(x.sum().item()).toBe(3);
});

test('stats has its counters', () => {
  const x = tensor(new Float32Array(1000));
  expect(Object.keys(stats())).toEqual(
    expect.arrayContaining([
      'liveBytes',
      'peakBytes',
      'plansBuilt',
      'cpuSteps',
      'gpuDispatches',
      'gpuUploadedBytes',
    ]),
  );
  expect(stats().liveBytes).toBeGreaterThanOrEqual(4 * x.size);
  expect(stats().peakBytes).toBeGreaterThanOrEqual(stats().liveBytes);
});
