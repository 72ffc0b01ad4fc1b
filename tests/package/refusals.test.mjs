// What `init` does when the runtime refuses it memory or workers.
import { installedProject, ON_TWO_THREADS, oneThread } from './installed.mjs';
import { outputOf } from './programs.mjs';

const { project } = installedProject();
const GIB = 2 ** 30;

/** Runs `setUp`, then prints `result`. Both are code. */
function outcomeOf(setUp, result = 'await compute()', flags = []) {
  const program = `import { compute } from './compute.js';
    import * as lazuli from 'lazuli';
    ${setUp};
    console.log(JSON.stringify(${result}));`;
  const parameters = [...flags, '--input-type=module', '-e', program];
  return JSON.parse(outputOf(process.execPath, parameters, { cwd: project }));
}

const grantingOnly = (largestShared, largestUnshared) => `
  let granted;
  WebAssembly.Memory = class extends WebAssembly.Memory {
    constructor(wanted) {
      const bytes = wanted.maximum * 65536;
      if (bytes > (wanted.shared ? ${largestShared} : ${largestUnshared}))
        throw new RangeError('could not allocate memory');
      super(wanted);
      granted = { bytes, shared: wanted.shared };
    }
  }`;
const WITH_GRANT = '{ ...(await compute()), granted }';

test('a refused shared memory falls back to a smaller one, and keeps the threads', () => {
  expect(outcomeOf(grantingOnly(1.5 * GIB, Infinity), WITH_GRANT)).toMatchObject({
    ...ON_TWO_THREADS,
    granted: { bytes: GIB, shared: true },
  });
});

test('the engine keeps within the smaller memory', () => {
  // 640 MiB of live tensors fit in 256 MiB only if the engine knows when to move some out.
  const sum = `await lazuli.init({ threads: 2 }).then(() =>
    Array.from({ length: 20 }, (_, index) => lazuli.full([2 ** 22], index).materialize())
      .reduce((total, x) => total + x.get(-1), 0))`;
  expect(outcomeOf(grantingOnly(GIB / 4, 0), sum)).toBe(190);
});

test.each([4 * GIB, GIB / 2])('with no shared memory, it takes %d bytes unshared', (bytes) => {
  expect(outcomeOf(grantingOnly(0, bytes), WITH_GRANT)).toMatchObject({
    ...oneThread(/refused shared memory/),
    granted: { bytes, shared: false },
  });
});

test('with too little of either, init fails with the cure, which works', () => {
  const setUp = `${grantingOnly(GIB / 16, GIB / 16)};
    const { code, message } = await lazuli.init().catch((error) => error);
    await lazuli.init({ threads: 2, maxMemory: ${GIB / 16} })`;
  expect(outcomeOf(setUp, '{ ...(await compute()), code, message }')).toMatchObject({
    ...ON_TWO_THREADS,
    code: 'OutOfMemory',
    message: expect.stringContaining('maxMemory'),
  });
});

test("where Node's permissions forbid workers, there is one thread", () => {
  const flag = ['--permission', '--experimental-permission'].find((name) =>
    process.allowedNodeEnvironmentFlags.has(name),
  );
  expect(outcomeOf('', undefined, [flag, '--allow-fs-read=*'])).toMatchObject(
    oneThread(/allow worker threads/),
  );
});

/** Starts three threads, of which the first `count` workers find no script. */
const losingWorkers = (count) => `
  import { syncBuiltinESMExports } from 'node:module';
  import threads from 'node:worker_threads';
  let made = 0;
  threads.Worker = class extends threads.Worker {
    constructor(program, options) {
      super(program, made++ < ${count} ? { ...options, workerData: options.workerData + '.absent' } : options);
    }
  };
  syncBuiltinESMExports();
  await lazuli.init({ threads: 3 });
  while (lazuli.info().threads > 3 - ${count}) await new Promise((resolve) => setTimeout(resolve, 10))`;

test('a worker that fails after init has returned is left out', () => {
  expect(outcomeOf(losingWorkers(1))).toMatchObject(ON_TWO_THREADS);
});

test('if all of them do, info says why', () => {
  expect(outcomeOf(losingWorkers(2))).toMatchObject(
    oneThread(/could not start from file:.*absent/),
  );
});
