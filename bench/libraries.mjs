// `name` is also the adapter's file, unless `adapter` gives one. `threadsIn` lists the runtimes
// where it can use threads. A run fails if a library that `isOurs` does.

export const LAZULI = {
  name: 'lazuli',
  title: 'Lazuli',
  isOurs: true,
  threadsIn: ['node', 'chromium'],
};

export const PEERS = [
  {
    name: 'tfjs',
    title: 'TensorFlow.js',
    package: '@tensorflow/tfjs-backend-wasm',
    threadsIn: ['chromium'],
  },
  { name: 'jax-js', title: 'jax-js', package: '@jax-js/jax', threadsIn: ['chromium'] },
  { name: 'numpy-ts', title: 'numpy-ts', package: 'numpy-ts', threadsIn: [] },
  {
    name: 'onnxruntime',
    title: 'onnxruntime-web',
    package: 'onnxruntime-web',
    threadsIn: ['node', 'chromium'],
  },
];

export const LIBRARIES = [LAZULI, ...PEERS];

/** Not a library, but run like one so that it sees the same drift in the machine's speed. */
export const PEAK = { name: 'peak', title: 'multiply-add peak', threadsIn: [] };

/** The threads that a library is given in the comparison at `threads`. */
export function usableThreads(library, runtime, threads) {
  return library.threadsIn.includes(runtime) ? threads : 1;
}
