import { run } from './programs.mjs';

test('the API report, the reference and the download size are current, and every name has a sentence', () => {
  const { status, stderr } = run(process.execPath, ['scripts/docs.mjs', '--check']);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
});
