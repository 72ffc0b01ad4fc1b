// What the GPU checks share. Like them, it runs in Node and in a browser.

// SwiftShader takes seconds to compile the stores that this extension stands for. Without it, Dawn
// clears workgroup memory with a loop.
export const QUICK_COMPILING =
  'disable-dawn-features=use_vulkan_zero_initialize_workgroup_memory_extension';

export function assert(condition, message) {
  if (!condition) throw new Error(message);
}

export async function rejectsWith(code, promise) {
  const error = await promise.then(
    () => ({ code: 'no error' }),
    (thrown) => thrown,
  );
  assert(error.code === code, `expected ${code}, got ${error.code}: ${error.message}`);
}

/** Seeded whole numbers from -4 to 4, on which f32 sums and products are exact in any order. */
export function wholeNumbers(lib, shape, dtype = 'f32', seed = 1) {
  const data = new Int8Array(shape.reduce((count, size) => count * size, 1));
  let state = seed + data.length;
  for (let i = 0; i < data.length; i++) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    data[i] = ((state >>> 16) % 9) - 4;
  }
  return lib.tensor(data, { shape, dtype });
}

export function assertSame(label, actual, expected, tolerance = 0) {
  assert(
    `${actual.dtype}[${actual.shape}]` === `${expected.dtype}[${expected.shape}]`,
    `${label}: wrong dtype or shape`,
  );
  const [got, want] = [actual.data(), expected.data()];
  const at = want.findIndex(
    (y, i) =>
      !(
        got[i] === y ||
        Object.is(got[i], y) ||
        Math.abs(Number(got[i] - y)) <= tolerance * (1 + Math.abs(Number(y)))
      ),
  );
  assert(at < 0, `${label}: element ${at} is ${got[at]}, expected ${want[at]}`);
}

/** What `work` resolves to, and how far it moves each of the library's counters. */
export async function counting(lib, work) {
  const before = lib.stats();
  const result = await work();
  const moves = Object.entries(lib.stats()).map(([name, count]) => [name, count - before[name]]);
  return [result, Object.fromEntries(moves)];
}

/** The results of `roots`, which must come wholly from the GPU. */
export async function onGpu(lib, label, roots, device = 'gpu') {
  const before = lib.stats();
  const results = await lib.materializeAsync(roots, { device });
  const after = lib.stats();
  assert(after.gpuDispatches > before.gpuDispatches, `${label}: nothing was dispatched`);
  assert(after.cpuSteps === before.cpuSteps, `${label}: a step ran on the CPU`);
  return results;
}

/** Runs `roots` wholly on the GPU, and compares them with the CPU's results, which NumPy's check. */
export async function matchesCpu(lib, label, roots, tolerance = 0) {
  const list = [roots].flat();
  const before = lib.stats().gpuDispatches;
  const results = await onGpu(lib, label, list);
  lib.materialize(list).forEach((expected, i) => {
    assertSame(`${label}, root ${i}`, results[i], expected, tolerance);
    expected.dispose();
    results[i].dispose();
  });
  return lib.stats().gpuDispatches - before;
}

/** `gpu`, but with some limits lowered. `devices` collects those that it gives out. */
function restricted(gpu, limits) {
  const devices = [];
  const requestAdapter = async (options) => {
    const adapter = await gpu.requestAdapter(options);
    return {
      info: adapter.info,
      limits: new Proxy({}, { get: (_, key) => limits[key] ?? adapter.limits[key] }),
      async requestDevice(descriptor) {
        devices.push(await adapter.requestDevice(descriptor));
        return devices.at(-1);
      },
    };
  };
  return { requestAdapter, devices };
}

/** Replaces the library's device with a new one, and resolves to that. */
export async function useNewDevice(lib, gpu, limits = {}) {
  const source = restricted(gpu, limits);
  await lib.initGpu({ gpu: source, allowSoftware: true });
  lib.ones([1]).explain({ device: 'gpu' }); // throws the reason if there is no device
  return source.devices[0];
}

/** The same, but `'auto'` then prefers the GPU, since the clock races while the CPU is calibrated. */
export function useFastDevice(lib, gpu) {
  const now = performance.now.bind(performance);
  performance.now = () => now() + 60_000 * lib.stats().cpuSteps;
  return useNewDevice(lib, gpu).finally(() => delete performance.now);
}
