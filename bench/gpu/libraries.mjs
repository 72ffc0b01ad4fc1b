// Paths of adapters start from bench/, where commands.mjs imports them.

export const LAZULI_GPU = {
  name: 'lazuli',
  title: 'Lazuli GPU',
  isOurs: true,
  adapter: './gpu/adapters/lazuli.mjs',
  settings: { device: 'gpu' },
};

export const LAZULI_CPU = {
  name: 'lazuli-cpu',
  title: 'Lazuli CPU',
  isOurs: true,
  adapter: './gpu/adapters/lazuli.mjs',
  settings: { device: 'cpu' },
};

export const PEERS = [
  { name: 'jax-js', title: 'jax-js', package: '@jax-js/jax', adapter: './gpu/adapters/jax-js.mjs' },
  {
    name: 'tfjs',
    title: 'TensorFlow.js',
    package: '@tensorflow/tfjs-backend-webgpu',
    adapter: './gpu/adapters/tfjs.mjs',
  },
  {
    name: 'onnxruntime',
    title: 'onnxruntime-web',
    package: 'onnxruntime-web',
    adapter: './gpu/adapters/onnxruntime.mjs',
    isForPrograms: true,
  },
];

export const LIBRARIES = [LAZULI_GPU, LAZULI_CPU, ...PEERS];

export const PACKAGES = [
  'webgpu',
  '@tensorflow/tfjs-core',
  '@jax-js/onnx',
  ...PEERS.map((peer) => peer.package),
];

/** The same peer as a second contestant, whose timed runs do not read their results. */
export const leavingResultsOnDevice = (peer) => ({
  ...peer,
  name: `${peer.name}-on-device`,
  title: `${peer.title}, result on the device`,
  settings: { leavesResultsOnDevice: true },
});

/** The chosen libraries, then each chosen peer again. */
export const withOnDevicePeers = (libraries) => [
  ...libraries,
  ...libraries
    .filter((library) => PEERS.includes(library) && !library.isForPrograms)
    .map(leavingResultsOnDevice),
];
