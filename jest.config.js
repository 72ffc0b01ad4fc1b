export default {
  testMatch: ['<rootDir>/tests/**/*.test.mjs'],
  modulePathIgnorePatterns: ['<rootDir>/bench/', '<rootDir>/build/'],
  transform: {},
  testSequencer: '<rootDir>/tests/sequencer.mjs',
  // No test measures time, so this only has to stop one that hangs, on however busy a machine.
  testTimeout: 120_000,
};
