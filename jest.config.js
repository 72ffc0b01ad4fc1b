export default {
  testMatch: ['<rootDir>/tests/**/*.test.mjs'],
  modulePathIgnorePatterns: ['<rootDir>/bench/', '<rootDir>/build/'],
  transform: {},
};
