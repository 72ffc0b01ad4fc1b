import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

test('three processes classify digits as the plaintext model does', async () => {
  const script = fileURLToPath(new URL('../../examples/secure/run.mjs', import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, [script]);
  const countOf = (claim) => Number(new RegExp(`(\\d+) of 200 ${claim}`).exec(stdout)[1]);
  expect(stdout.match(/listens at wss:/g)).toHaveLength(3);
  expect(countOf('agree with the plaintext model')).toBeGreaterThanOrEqual(198);
  expect(countOf('are the true digit')).toBeGreaterThanOrEqual(180);
});
