// The WebSocket transport, between parties on loopback.
import { createHash, createPublicKey, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { tensor } from 'lazuli';
import { computation, createIdentity, fingerprint, socketTransport } from 'lazuli/secure';
import { WebSocket } from 'ws';
import { startEngine } from '../api/support/engine.mjs';
import { certified, closeAll, open, openAll, urlOf } from './support/network.mjs';
import { a, b, trio } from './support/parties.mjs';

let parties;
let stranger;

beforeAll(async () => {
  await startEngine();
  parties = { a: await certified(), b: await certified(), c: await certified() };
  stranger = await certified();
});
afterEach(closeAll);

function runProduct(transports, options) {
  const share = (owner) => trio.share(owner.input('x', [], 'ring64'));
  const program = computation({ z: share(a).mul(share(b)).reveal(a) });
  const inputs = { a: 6n, b: 7n };
  const runAs = ([as, transport]) => {
    const own = as in inputs ? { x: tensor(inputs[as], { dtype: 'u64' }) } : {};
    return program.run({ as, inputs: own, transport, ...options }).catch((error) => error);
  };
  return Promise.all(Object.entries(transports).map(runAs));
}

const pinning = (name, more) => ({ [name]: { fingerprint: parties[name].fingerprint, ...more } });
const listenAs = (as, peers, more) =>
  open({ as, identity: parties[as].identity, listen: { port: 0 }, peers, ...more });

/** A plain client of a listener that a test has started. */
async function rawClient(transport) {
  const socket = new WebSocket(urlOf(transport), { rejectUnauthorized: false });
  await once(socket, 'open');
  const say = (...words) => socket.send(Buffer.from(JSON.stringify(words)));
  const hear = async () => JSON.parse((await once(socket, 'message'))[0]);
  return { socket, say, hear };
}

/** Goes through the handshake as 'b', and gives the listener's verdict. */
async function proveAsB({ say, hear }, proofFor) {
  say('b', 'a', 'challenge');
  const [key, , challenge] = await hear();
  say(...proofFor(['b', 'a', 'challenge', challenge, key]));
  return (await hear())[0];
}

function signedBy({ identity }, terms) {
  const statement = JSON.stringify(['lazuli/secure handshake 1', 'dialer', ...terms]);
  const signature = sign('sha256', Buffer.from(statement), {
    key: identity,
    dsaEncoding: 'ieee-p1363',
  });
  return [publicKeyOf(identity).toString('base64'), signature.toString('base64')];
}

const publicKeyOf = (identity) => createPublicKey(identity).export({ type: 'spki', format: 'der' });

test('a fingerprint is the SHA-256 of the public key', async () => {
  for (const identity of [stranger.identity, await createIdentity()]) {
    const expected = createHash('sha256').update(publicKeyOf(identity)).digest('base64');
    expect(await fingerprint(identity)).toBe(expected);
  }
});

test('three parties run twice over one set of connections', async () => {
  const transports = await openAll(parties);
  for (let run = 0; run < 2; run++) expect((await runProduct(transports))[0].z.item()).toBe(42n);
});

test('a party that only dials needs no certificate, and may start first', async () => {
  const placeholder = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(placeholder, 'listening');
  const { port } = placeholder.address();
  const identity = await createIdentity();
  const dialer = await open({ as: 'b', identity, peers: pinning('a', { url: urlOf({ port }) }) });
  await once(placeholder, 'connection');
  await new Promise((resolve) => placeholder.close(resolve));
  const peers = { b: { fingerprint: await fingerprint(identity) } };
  const listener = await listenAs('a', peers, { listen: { port } });
  for (let i = 0; i < 50; i++) void dialer.send('a', Uint8Array.of(i));
  for (let i = 0; i < 50; i++) expect([...(await listener.receive('b'))]).toEqual([i]);
});

test('two parties may both dial', async () => {
  const { port } = await listenAs('b', pinning('a'));
  closeAll();
  const first = await listenAs('a', pinning('b', { url: urlOf({ port }) }));
  const second = await listenAs('b', pinning('a', { url: urlOf(first) }), { listen: { port } });
  for (let i = 0; i < 30; i++) {
    await first.send('b', Uint8Array.of(i));
    await second.send('a', await second.receive('a'));
    expect([...(await first.receive('b'))]).toEqual([i]);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
});

test("a dialer that shows a peer's public key, but signed another challenge, is refused", async () => {
  const listener = await listenAs('a', pinning('b'));
  const replayed = (terms) => signedBy(parties.b, terms.with(3, 'an earlier challenge'));
  expect(await proveAsB(await rawClient(listener), replayed)).toBe('refused');
  const genuine = (terms) => signedBy(parties.b, terms);
  expect(await proveAsB(await rawClient(listener), genuine)).toBe('accepted');
});

test('strangers are turned away, and do not disturb a run', async () => {
  const transports = await openAll(parties);
  expect((await runProduct(transports))[0].z.item()).toBe(42n);
  for (const noise of ['text', Buffer.from('{'), Buffer.from('[1, 2, 3]'), Buffer.alloc(5000)]) {
    const { socket } = await rawClient(transports.a);
    socket.send(noise);
    await once(socket, 'close');
  }
  const impostor = await rawClient(transports.a);
  expect(await proveAsB(impostor, (terms) => signedBy(stranger, terms))).toBe('refused');
  expect((await runProduct(transports))[0].z.item()).toBe(42n);
});

test('a message past the limit is refused at either end', async () => {
  const listener = await listenAs('a', pinning('b'));
  const client = await rawClient(listener);
  expect(await proveAsB(client, (terms) => signedBy(parties.b, terms))).toBe('accepted');
  const tooLarge = new Uint8Array(2 ** 24 + 13);
  await expect(listener.send('b', tooLarge)).rejects.toMatchObject({ code: 'LimitExceeded' });
  client.socket.on('error', () => {}).send(tooLarge);
  await expect(listener.receive('b')).rejects.toThrow(/payload size/);
  client.socket.terminate();
});

test('a party that never comes is named', async () => {
  const [error] = await runProduct({
    a: await listenAs('a', { ...pinning('b'), ...pinning('c') }, { timeout: 50 }),
  });
  expect(error).toMatchObject({
    code: 'Timeout',
    message: expect.stringMatching(/'[bc]' did not connect within 50 ms/),
  });
});

// prettier-ignore
test.each([
  [/wss: URL/, () => ({ peers: pinning('b', { url: 'ws://127.0.0.1:1' }) })],
  [/needs a pinned fingerprint/, () => ({ peers: { b: {} } })],
  [/needs a pinned fingerprint/, () => ({ peers: { b: { fingerprint: parties.b.identity } } })],
  [/must listen/, () => ({ listen: undefined })],
  [/its own peer/, () => ({ peers: pinning('a') })],
  [/identity must be PEM/, () => ({ identity: undefined })],
  [/identity must be PEM/, () => ({ identity: parties.a.identity.replace(/\n.{8}/, '\n') })],
  [/needs a certificate/, async () => ({ identity: await createIdentity() })],
  [/listen.port/, () => ({ listen: { port: 70_000 } })],
  [/unknown option/, () => ({ insecure: true })],
  [/cannot listen on/, async () => ({ listen: { port: (await listenAs('b', {})).port } })],
])('options are refused with %s, and no key is quoted', async (message, change) => {
  const options = { as: 'a', identity: parties.a.identity, listen: { port: 0 }, peers: pinning('b') };
  const error = await socketTransport({ ...options, ...(await change()) }).catch((thrown) => thrown);
  expect(error.message).toMatch(message);
  expect(error.message).not.toMatch(/BEGIN/);
});
