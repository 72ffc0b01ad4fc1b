import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

async function outputOf(path) {
  const script = fileURLToPath(new URL(`../../examples/secure/${path}`, import.meta.url));
  return (await promisify(execFile)(process.execPath, [script])).stdout;
}

test('three processes classify digits as the plaintext model does', async () => {
  const stdout = await outputOf('run.mjs');
  const countOf = (claim) => Number(new RegExp(`(\\d+) of 200 ${claim}`).exec(stdout)[1]);
  expect(stdout.match(/listens at wss:/g)).toHaveLength(3);
  expect(countOf('agree with the plaintext model')).toBeGreaterThanOrEqual(198);
  expect(countOf('are the true digit')).toBeGreaterThanOrEqual(180);
});

test('three processes train as well as plaintext does, in flat memory', async () => {
  const stdout = await outputOf('regression/run.mjs');
  const countOf = (claim) => Number(new RegExp(`(\\d+) of 83 ${claim}`).exec(stdout)[1]);
  expect(stdout).toMatch(/^1000 steps/);
  expect(countOf('agree')).toBe(83);
  expect(countOf('are right in secret')).toBe(countOf('are right in plaintext'));
  expect(countOf('are right in secret')).toBeGreaterThanOrEqual(70);
  const memories = [...stdout.matchAll(/used (.*) MB/g)].map((match) => match[1].split(' '));
  expect(memories).toHaveLength(3);
  // A leak of 2 kB in each step would fail this.
  for (const used of memories) expect(used[3] - used[0]).toBeLessThan(1.5);
}, 600_000);
