export default {
  testMatch: ['<rootDir>/tests/**/*.test.mjs'],
  modulePathIgnorePatterns: ['<rootDir>/bench/', '<rootDir>/build/'],
  transform: {},
  testSequencer: '<rootDir>/tests/sequencer.mjs',
  // No test measures time, so this only has to stop one that hangs, on however busy a machine.
  testTimeout: 120_000,
  // A worker that has run dozens of engines takes longer than Jest's half second to free their
  // memory. One that is really kept alive is still reported.
  workerGracefulExitTimeout: 30_000,
};
