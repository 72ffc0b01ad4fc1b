// Builds with and without relaxed SIMD round some functions differently, and must still agree.
import { fork } from 'node:child_process';
import { CURRENT_NODE, findNode, OLDEST_NODE } from '../../scripts/runtimes.mjs';

const SCRIPT = new URL('support/build-party.mjs', import.meta.url);
const [current, oldest] = [CURRENT_NODE, OLDEST_NODE].map(findNode);
const skips = !(current && oldest) && !process.env.CI;
if (skips) process.stderr.write('Skipping a run on several builds: install micromamba\n');

const children = {};
afterEach(() => Object.values(children).forEach((child) => child.kill()));

const reportOf = (child, key) =>
  new Promise((resolve, reject) => {
    child.on('message', (message) => key in message && resolve(message[key]));
    child.on('close', (code) => reject(new Error(`a party exited with status ${code}`)));
  });

(skips ? test.skip : test)('one party on a current Node and two on the oldest', async () => {
  const builds = { a: [oldest, 1], b: [current, 2], c: [oldest, 1] };
  for (const [from, [execPath, threads]] of Object.entries(builds)) {
    children[from] = fork(SCRIPT, [from, threads], { execPath, execArgv: [] });
    children[from].on('message', ({ to, bytes }) => to && children[to].send({ from, bytes }));
  }
  const everyReport = (key) => Promise.all(Object.values(children).map((x) => reportOf(x, key)));
  expect(await everyReport('relaxedSimd')).toEqual([false, true, false]);
  for (const [name, child] of Object.entries(children)) child.send({ from: name, bytes: '' });
  const got = Object.fromEntries((await everyReport('outputs'))[2]);

  const exact = {
    sum: (t) => t + Math.exp(t),
    product: (t) => t * Math.exp(t),
    quotient: (t) => t / Math.exp(t),
    functions: (t) => Math.sqrt(1 / (1 + Math.exp(-Math.tanh(t)))),
    ring: (t) => 3 * Math.exp(t) * 2 ** 50,
    pair: (t) => 3 * Math.exp(t) * 2 ** 50,
  };
  for (const [name, f] of Object.entries(exact)) {
    const expected = Array.from({ length: 4001 }, (_, at) => f(at / 1000 - 2));
    const isRight = (y, at) => Math.abs(got[name][at] - y) < 1e-10 * Math.max(1, Math.abs(y));
    expect([name, expected.every(isRight)]).toEqual([name, true]);
  }
});
