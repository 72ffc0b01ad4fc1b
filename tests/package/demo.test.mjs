import { outputOf } from './programs.mjs';

test('the demo classifies as many digits rightly as NumPy does, and says how', () => {
  const output = outputOf(process.execPath, ['demo/nearest-digit.mjs']);
  expect(output).toMatch(
    /100%.*Plan:.*matmul.*SIMD\nThreads: +\d.*[\d.]+ GFLOP\/s.*Accuracy: 969 of 1000/s,
  );
});
