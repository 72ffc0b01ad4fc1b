import { arange, dim, materializeAsync, ones, scope, slot, stats, Tensor, tensor } from 'lazuli';
import { loadNpy, saveNpy } from 'lazuli/io';
import { startEngine } from './support/engine.mjs';

await startEngine();

// Many slices of work on any machine, with a known answer.
const COUNT = 2 ** 24;
const slowFrom = (x) => x.broadcast([COUNT]).atan2(1).sign().sum();
const slow = () => slowFrom(tensor([2]));

test('it gives new tensors, for one root or several', async () => {
  const x = tensor([1, 2]);
  const results = [
    await x.materializeAsync(),
    await x.neg().materializeAsync({ device: 'cpu' }),
    ...(await materializeAsync([x.sum(), x.max()], { device: 'auto' })),
  ];
  for (const result of results) expect(result).toBeInstanceOf(Tensor);
  expect(results[0]).not.toBe(x);
  expect(results.map((result) => result.toArray())).toEqual([[1, 2], [-1, -2], 3, 2]);
});

test.each([
  ['a reduction', slow],
  [
    'a product',
    () =>
      ones([1500, 1500])
        .materialize()
        .matmul(ones([1500, 1500]).materialize()),
  ],
  [
    'a sort',
    () =>
      arange(2 ** 22)
        .sin()
        .materialize()
        .argsort(),
  ],
])('the event loop turns during %s, and progress rises to 1', async (_, build) => {
  const [value, progress] = [build(), []];
  let turns = 0;
  const timer = setInterval(() => turns++, 0);
  const result = await value.materializeAsync({
    onProgress: (fraction) => progress.push(fraction),
  });
  clearInterval(timer);
  result.dispose();
  expect(turns).toBeGreaterThan(0);
  expect(progress).toEqual(progress.toSorted((a, b) => a - b));
  expect(progress[0]).toBeGreaterThanOrEqual(0);
  expect(progress[0]).toBeLessThan(1);
  expect(progress.at(-1)).toBe(1);
});

// Each ends only if a timer fires. The count is far more than 10 ms hold, and stops a hang.
const SHORT_WORK = {
  'a method': (x) => (signal) => x.neg().materializeAsync({ signal }),
  'several roots': (x) => (signal) => materializeAsync([x.neg(), x.abs()], { signal }),
  'a run with no steps': (x) => (signal) => x.materializeAsync({ signal }),
  'a skeleton': (x) => {
    const input = slot([2], 'f64');
    const skeleton = input.neg().intoSkeleton([input]);
    return (signal) => skeleton.runAsync([x], { signal });
  },
  'a save': (x) => (signal) => saveNpy(x).then(() => signal.throwIfAborted()),
  'a load': async (x) => {
    const file = await saveNpy(x);
    return (signal) => loadNpy(file, { signal });
  },
};

test.each(Object.keys(SHORT_WORK))('a timer ends a loop of short runs: %s', async (name) => {
  const run = await SHORT_WORK[name](tensor([1, 2]));
  const signal = AbortSignal.timeout(10);
  const loop = async () => {
    for (let i = 0; i < 200_000; i++) await run(signal);
  };
  await expect(loop()).rejects.toBeDefined();
  expect(signal.aborted).toBe(true);
});

test('a short run waits for no turn when the event loop has just had one', async () => {
  const x = tensor([1, 2]);
  await new Promise((resolve) => setTimeout(resolve, 20));
  let hasTurned = false;
  setImmediate(() => (hasTurned = true));
  await x.materializeAsync();
  expect(hasTurned).toBe(false);
});

test('a long run does not keep a short one waiting until it ends', async () => {
  const finished = [];
  await Promise.all([
    slow()
      .materializeAsync()
      .then(() => finished.push('long')),
    ones([2])
      .neg()
      .materializeAsync()
      .then(() => finished.push('short')),
  ]);
  expect(finished).toEqual(['short', 'long']);
});

test('aborting stops the work and frees its scratch', async () => {
  const [value, controller] = [slow().add(arange(1e5).cumsum()), new AbortController()];
  const { liveBytes } = stats();
  const progress = [];
  const onProgress = (fraction) => controller.abort(`after ${progress.push(fraction)}`);
  await expect(
    value.materializeAsync({ signal: controller.signal, onProgress }),
  ).rejects.toMatchObject({ code: 'Aborted', cause: 'after 1' });
  expect(progress).toHaveLength(1);
  expect(stats().liveBytes).toBeLessThanOrEqual(liveBytes);
});

test('a signal that is already aborted runs nothing', async () => {
  const { cpuSteps } = stats();
  await expect(slow().materializeAsync({ signal: AbortSignal.abort() })).rejects.toMatchObject({
    code: 'Aborted',
  });
  expect(stats().cpuSteps).toBe(cpuSteps);
});

test('an error from onProgress rejects the run', async () => {
  const error = new Error('from the callback');
  const onProgress = () => {
    throw error;
  };
  await expect(slow().materializeAsync({ onProgress })).rejects.toBe(error);
});

test.each([
  [{ device: 'gpu' }, 'DeviceUnavailable'],
  [{ device: 'tpu' }, 'InvalidArgument'],
  [{ signal: {} }, 'InvalidArgument'],
  [{ onProgress: 1 }, 'InvalidArgument'],
  [{ progress: 1 }, 'InvalidArgument'],
])('%j rejects with %s', async (options, code) => {
  await expect(ones([1]).materializeAsync(options)).rejects.toMatchObject({ code });
});

test('a fault at run time rejects', async () => {
  await expect(ones([1]).take([1]).materializeAsync()).rejects.toMatchObject({
    code: 'IndexOutOfBounds',
  });
});

test("other work, other work's errors and disposal do not disturb a run", async () => {
  const onProgress = () => {
    expect(scope(() => arange(100).sum().item())).toBe(4950);
    expect(() => ones([1]).take([1]).materialize()).toThrow();
  };
  let running;
  scope(() => void (running = slow().materializeAsync({ onProgress })));
  expect((await running).item()).toBe(COUNT);
});

test('one skeleton serves overlapping runs of different sizes, even once disposed', async () => {
  const input = slot([dim('n')], 'f64');
  const skeleton = slowFrom(input.max()).add(input).intoSkeleton([input]);
  const runs = [[1], [-2, -3]].map((values) => skeleton.runAsync([tensor(values)]));
  skeleton.dispose();
  expect((await Promise.all(runs)).map((result) => result.toArray())).toEqual([
    [COUNT + 1],
    [-COUNT - 2, -COUNT - 3],
  ]);
});

test('runAsync computes a promise among its inputs in slices too', async () => {
  const [input, controller] = [slot([], 'f64'), new AbortController()];
  const skeleton = input.neg().intoSkeleton([input]);
  const run = skeleton.runAsync([slow()], { signal: controller.signal });
  controller.abort();
  await expect(run).rejects.toMatchObject({ code: 'Aborted' });
  const progress = [];
  const result = await skeleton.runAsync([slow()], {
    onProgress: (fraction) => progress.push(fraction),
  });
  expect(result.item()).toBe(-COUNT);
  expect(progress).toEqual(progress.toSorted((a, b) => a - b));
});
