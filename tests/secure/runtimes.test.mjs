// A member in Bun or Deno, with two in Node. Its process must also exit by itself.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import * as lazuli from 'lazuli';
import * as secure from 'lazuli/secure';
import { findBun, findDeno } from '../../scripts/runtimes.mjs';
import { startEngine } from '../api/support/engine.mjs';
import { until } from './support/clock.mjs';
import { certified, closeAll, open, urlOf } from './support/network.mjs';
import { inputsOf, product, PRODUCT } from './support/product.mjs';
import { closeProxies, crowd, relayTo, tlsProxyTo } from './support/proxies.mjs';

const SCRIPT = fileURLToPath(new URL('support/party-process.mjs', import.meta.url));
const RUNTIMES = {
  Bun: [findBun(), '--no-install'],
  Deno: [findDeno(), 'run', '--cached-only', '--allow-read', '--allow-env', '--allow-net=127.0.0.1'], // prettier-ignore
};
const parties = {};
const children = [];

beforeAll(async () => {
  await startEngine();
  for (const name of ['a', 'b', 'c', 'stranger']) parties[name] = await certified();
});
afterEach(() => {
  closeAll();
  closeProxies();
  for (const child of children.splice(0)) child.kill();
});

function testIn(runtime, title, body) {
  const skips = !RUNTIMES[runtime][0] && !process.env.CI;
  if (skips) process.stderr.write(`Skipping "${runtime} ${title}": install it, or micromamba\n`);
  (skips ? test.skip : test)(`${runtime} ${title}`, body);
}

function optionsOf(as, addresses) {
  const peerOf = (name) => ({
    fingerprint: parties[name].fingerprint,
    url: addresses[name] && urlOf(addresses[name]),
  });
  const others = ['a', 'b', 'c'].filter((name) => name !== as);
  const peers = Object.fromEntries(others.map((name) => [name, peerOf(name)]));
  return { as, identity: parties[as].identity, listen: { port: 0 }, peers };
}

/** Starts 'a', and gives its exit and a function that reads its next line. */
function startIn(runtime, addresses) {
  const [path, ...flags] = RUNTIMES[runtime];
  const child = spawn(path, [...flags, SCRIPT, JSON.stringify(optionsOf('a', addresses))], {
    env: { ...process.env, DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  children.push(child);
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return { exit: once(child, 'exit'), next: async () => JSON.parse((await lines.next()).value) };
}

async function finishWith(a, transports) {
  const play = ([as, transport]) =>
    product(secure).run({ as, inputs: inputsOf(lazuli, as), transport });
  await Promise.all(Object.entries(transports).map(play));
  expect(await a.next()).toEqual({ z: String(PRODUCT) });
  expect(await a.exit).toEqual([0, null]);
}

for (const runtime of Object.keys(RUNTIMES)) {
  testIn(runtime, 'listens, and outlasts an impostor, a restart, a crowd and a copy', async () => {
    const a = startIn(runtime, {});
    const relay = await relayTo(await a.next());
    const turnAway = async (options) => {
      const [{ calls }, transport] = [relay, await open(options)];
      await until(() => relay.calls >= calls + 2);
      transport.close();
    };
    const asB = optionsOf('b', { a: relay });
    await turnAway({ ...asB, identity: parties.stranger.identity });
    const doomed = await open(asB);
    await doomed.receive('a');
    doomed.close();
    const b = await open(asB);
    await b.waitForPeer('a');
    await crowd(relay.target);
    await turnAway(asB);
    await finishWith(a, { b, c: await open(optionsOf('c', { a: relay, b })) });
  });
}

testIn('Deno', 'dials, but not through a proxy that ends the TLS', async () => {
  const b = await open(optionsOf('b', {}));
  const c = await open(optionsOf('c', { b }));
  const proxy = await tlsProxyTo(b, parties.stranger);
  const relay = await relayTo(proxy);
  const a = startIn('Deno', { b: relay, c });
  await a.next();
  await until(() => proxy.calls >= 2);
  relay.target = b;
  await finishWith(a, { b, c });
  expect(proxy.heard.toString('latin1').replace(/GET .*?\r\n\r\n/gs, '')).toMatch(/^(\x88\x80.{4})*$/s); // prettier-ignore
});

testIn('Bun', 'refuses to dial, before it makes any connection', async () => {
  const relay = await relayTo();
  const a = startIn('Bun', { b: relay });
  expect(await a.next()).toEqual({
    code: 'InvalidArgument',
    message: expect.stringMatching(/Bun cannot dial 'b'.* listen and leave out the url/),
  });
  expect([await a.exit, relay.calls]).toEqual([[0, null], 0]);
});
