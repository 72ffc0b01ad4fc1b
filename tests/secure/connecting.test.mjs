// What goes wrong while parties connect, on loopback and on a clock that the tests move.
import { TLSSocket } from 'node:tls';
import { jest } from '@jest/globals';
import * as lazuli from 'lazuli';
import * as secure from 'lazuli/secure';
import { WebSocket } from 'ws';
import { startEngine } from '../api/support/engine.mjs';
import { pass, TIMEOUT, until, useManualClock } from './support/clock.mjs';
import { certified, closeAll, open, urlOf } from './support/network.mjs';
import { runAll } from './support/parties.mjs';
import { inputsOf, product, PRODUCT } from './support/product.mjs';
import { closeProxies, crowd, relayTo, tlsProxyTo } from './support/proxies.mjs';

const MEMBERS = ['a', 'b', 'c'];
const [GREETING, KEYS] = [0, 1];
const parties = {};
/** Each member's lasting address. */
let relays;

beforeAll(async () => {
  await startEngine();
  for (const name of [...MEMBERS, 'stranger']) parties[name] = await certified();
});
useManualClock();
beforeEach(async () => {
  relays = { a: await relayTo(), b: await relayTo(), c: await relayTo() };
});
afterEach(() => {
  closeAll();
  closeProxies();
  jest.restoreAllMocks();
});

const dialsEarlier = (as, peer) => peer < as;

/** `pins` and `key` name the party whose identity stands in for the right one. */
async function openAs(as, { dials = dialsEarlier, pins = {}, key = as, via = {}, ...more } = {}) {
  const peerOf = (name) => ({
    fingerprint: parties[pins[name] ?? name].fingerprint,
    url: dials(as, name) ? urlOf(via[name] ?? relays[name]) : undefined,
  });
  const others = MEMBERS.filter((name) => name !== as);
  const peers = Object.fromEntries(others.map((name) => [name, peerOf(name)]));
  return open({ as, identity: parties[key].identity, listen: { port: 0 }, peers, ...more });
}

/** Runs a member's part of the product, and records the numbers of the messages that it gets. */
function play(as, sockets, onMessage) {
  const heard = { a: [], b: [], c: [] };
  const transport = {
    waitForPeer: (peer) => sockets.waitForPeer(peer),
    send: (to, bytes) => sockets.send(to, bytes),
    async receive(from) {
      const bytes = await sockets.receive(from);
      heard[from].push(Buffer.from(bytes).readUInt32LE(8));
      onMessage?.(heard[from].at(-1));
      return bytes;
    },
    close: () => sockets.close(),
  };
  const ending = product(secure).run({ as, inputs: inputsOf(lazuli, as), transport });
  return { heard, sockets, ending: ending.catch((error) => error) };
}

async function start(as, options) {
  return play(as, (relays[as].target = await openAs(as, options)));
}

/** With no notice to its peers, as when a process is killed. */
async function kill({ sockets, ending }) {
  sockets.close();
  await ending;
}

async function expectProduct(...members) {
  const [a, ...others] = await Promise.all(members.map(({ ending }) => ending));
  expect([a.z?.item() ?? a, ...others]).toEqual([PRODUCT, {}, {}]);
}

/** By a dialer's next call, both ends have dealt with the one before. */
async function attemptAt(proxy) {
  const { calls } = proxy;
  await until(() => proxy.calls >= calls + 2);
}

/** Its peers' time passes all at once, so no handshake under way can finish or be cut short. */
async function timeoutOf(waiting) {
  const ending = waiting.catch((error) => error);
  jest.advanceTimersByTime(TIMEOUT);
  const { code, message } = await ending;
  expect(code).toBe('Timeout');
  return message;
}

describe('the certificate pin', () => {
  const HIDING = {
    'shows no certificate': () =>
      jest.spyOn(TLSSocket.prototype, 'getPeerX509Certificate').mockReturnValue(undefined),
    'throws when asked for it': () =>
      jest.spyOn(TLSSocket.prototype, 'getPeerX509Certificate').mockImplementation(() => null.key),
    'never reports the upgrade': () => {
      const { emit } = WebSocket.prototype;
      jest.spyOn(WebSocket.prototype, 'emit').mockImplementation(function (name, ...items) {
        return name !== 'upgrade' && emit.call(this, name, ...items);
      });
    },
  };

  /** Gives the dialer's error. */
  async function dialThroughProxy() {
    const proxy = await tlsProxyTo(await openAs('a'), parties.stranger);
    const dialer = await openAs('b', { via: { a: proxy } });
    const sending = dialer.send('a', new Uint8Array(100));
    await attemptAt(proxy);
    // The proxy gets requests to upgrade, and empty frames that close.
    const frames = proxy.heard.toString('latin1').replace(/GET .*?\r\n\r\n/gs, '');
    expect(frames).toMatch(/^(\x88\x80.{4})*$/s);
    return timeoutOf(sending);
  }

  test('stops a proxy that ends the TLS, before the dialer says anything', async () => {
    expect(await dialThroughProxy()).toContain(
      `the identity shown for 'a' is ${parties.stranger.fingerprint}, not the pinned`,
    );
  });

  test.each(Object.keys(HIDING))('holds on a runtime that %s', async (kind) => {
    HIDING[kind]();
    expect(await dialThroughProxy()).toMatch(/certificate of 'a' cannot be read/);
  });
});

describe('a wrong identity', () => {
  test.each(['a', 'c'])('as %s only loses its own connections', async (name) => {
    const [first, second] = MEMBERS.filter((other) => other !== name);
    const members = { [first]: await start(first), [second]: await start(second) };
    const impostor = await start(name, { key: 'stranger' });
    // Two parties may be dialing.
    for (let i = 0; i < 2; i++) await attemptAt(relays.a);
    await kill(impostor);
    members[name] = await start(name);
    await expectProduct(members.a, members.b, members.c);
  });

  test('of a dialer is in the timeout at both ends', async () => {
    const listener = (relays.a.target = await openAs('a'));
    const dialer = await openAs('b', { key: 'stranger' });
    await attemptAt(relays.a);
    const [atListener, atDialer] = [listener.receive('b'), dialer.receive('a').catch(String)];
    expect(await timeoutOf(atListener)).toContain(
      `'b' did not connect within 60000 ms (a dialer with its name was turned away: the identity shown for 'b' is ${parties.stranger.fingerprint}, not the pinned`,
    );
    expect(await atDialer).toMatch(/'a' refused the identity of 'b'/);
  });

  test('of a listener is in the timeout, even after it has gone', async () => {
    relays.a.target = await openAs('a', { key: 'stranger' });
    const dialer = await openAs('b');
    await attemptAt(relays.a);
    relays.a.target = undefined;
    await attemptAt(relays.a);
    expect(await timeoutOf(dialer.receive('a'))).toMatch(/not the pinned/);
  });

  test('a misspelt name is in the timeout', async () => {
    const listener = (relays.a.target = await openAs('a'));
    const peers = { a: { fingerprint: parties.a.fingerprint, url: urlOf(relays.a) } };
    await open({ as: 'bee', identity: parties.b.identity, peers });
    await attemptAt(relays.a);
    expect(await timeoutOf(listener.receive('b'))).toMatch(/'bee' is not expected/);
  });

  test('a member that did not connect is named to one that it did reach', async () => {
    const patient = { timeout: 10 * TIMEOUT };
    const a = await start('a', patient);
    const b = await start('b', { pins: { c: 'stranger' }, timeout: 10_000 });
    await start('c', patient);
    await until(() => a.heard.b.length > 0 && a.heard.c.length > 0);
    jest.advanceTimersByTime(10_000);
    expect((await b.ending).message).toMatch(/'c' did not connect within 10000 ms/);
    expect(await a.ending).toMatchObject({
      code: 'Timeout',
      message: expect.stringMatching(/ended the run: 'c' did not connect/),
    });
  });
});

test('idle strangers cannot keep a peer out, or push one out', async () => {
  const listener = (relays.a.target = await openAs('a'));
  const early = await openAs('b');
  await Promise.all([early.waitForPeer('a'), listener.waitForPeer('b')]);
  const strangers = await crowd(listener);
  await until(() => strangers.filter(({ closed }) => closed).length >= 30);
  for (const [name, dialer] of Object.entries({ c: await openAs('c'), b: early })) {
    await dialer.send('a', Uint8Array.of(1));
    expect([...(await listener.receive(name))]).toEqual([1]);
  }
});

describe.each([
  ['that dial one way', {}],
  ['that all dial', { dials: () => true }],
])('among members %s', (_, layout) => {
  test.each([
    ['a', 'b', 'c'],
    ['b', 'a', 'c'],
  ])('%s may restart after greeting %s', async (restarted, waiting, late) => {
    const members = { [waiting]: await start(waiting, layout) };
    for (const count of [1, 2]) {
      const doomed = await start(restarted, layout);
      await until(() => members[waiting].heard[restarted].length === count);
      await kill(doomed);
    }
    for (const name of [restarted, late]) members[name] = await start(name, layout);
    await expectProduct(members.a, members.b, members.c);
  });

  test('one with a wrong pin may restart, after another has sent it keys', async () => {
    const [a, c] = [await start('a', layout), await start('c', layout)];
    const mistaken = await start('b', { ...layout, pins: { c: 'stranger' } });
    await until(() => mistaken.heard.a.includes(KEYS));
    await kill(mistaken);
    await expectProduct(a, await start('b', layout), c);
  });

  test('one whose keys have been received may restart, and its new keys are used', async () => {
    const b = await start('b', layout);
    const mistaken = await start('c', { ...layout, pins: { b: 'stranger' } });
    const first = await start('a', layout);
    await until(() => b.heard.a.includes(KEYS));
    await Promise.all([kill(first), kill(mistaken)]);
    const a = await start('a', layout);
    await until(() => b.heard.a.at(-1) === GREETING);
    await expectProduct(a, b, await start('c', layout));
  });

  test('a connection that is cut before the run begins is made again', async () => {
    const [a, b] = [await start('a', layout), await start('b', layout)];
    await until(() => a.heard.b.includes(GREETING) && b.heard.a.includes(GREETING));
    for (const relay of Object.values(relays)) relay.cut();
    await expectProduct(a, b, await start('c', layout));
  });
});

describe('a restart', () => {
  test('before its peer has called run goes unnoticed', async () => {
    const idle = (relays.a.target = await openAs('a'));
    const doomed = await start('b');
    await doomed.sockets.waitForPeer('a');
    await kill(doomed);
    const [b, c] = [await start('b'), await start('c')];
    await b.sockets.waitForPeer('a');
    await expectProduct(play('a', idle), b, c);
  });

  test('between two runs is waited for', async () => {
    const [a, b, c] = [await start('a'), await start('b'), await start('c')];
    await expectProduct(a, b, c);
    await kill(b);
    await expectProduct(play('a', a.sockets), await start('b'), play('c', c.sockets));
  });

  test('of a machine, which closes nothing, is found out', async () => {
    const a = await start('a');
    const doomed = await start('b');
    await until(() => a.heard.b.length > 0);
    relays.a.strand();
    await kill(doomed);
    const pings = jest.spyOn(WebSocket.prototype, 'ping');
    const b = await start('b');
    await until(() => pings.mock.calls.length > 0);
    await pass(5000);
    await expectProduct(a, b, await start('c'));
  });

  test('that never comes is in the timeout', async () => {
    const listener = (relays.a.target = await openAs('a'));
    const dialer = await openAs('b');
    await Promise.all([dialer.waitForPeer('a'), listener.waitForPeer('b')]);
    dialer.close();
    await expect(listener.receive('b')).rejects.toThrow(/connection closed/);
    const waiting = listener.waitForPeer('b');
    await new Promise(setImmediate);
    expect(await timeoutOf(waiting)).toMatch(/'b' did not connect again .*it had connected, but/);
  });

  test('once the program has begun ends the run, and is named', async () => {
    const [a, b] = [await start('a'), await start('b')];
    const sockets = (relays.c.target = await openAs('c'));
    // It is cut off as the first share reaches it.
    play('c', sockets, (number) => number > KEYS && sockets.close());
    for (const { ending } of [a, b]) {
      expect(await ending).toMatchObject({
        code: 'TransportFailed',
        message: expect.stringMatching(/cannot (hear from|send to) 'c'|'c' lost its connection/),
      });
    }
  });

  test('is refused by a peer that has had a share from it, though that peer still waits', async () => {
    const a = await start('a');
    const b = await openAs('b');
    const inputs = { a: inputsOf(lazuli, 'a'), b: inputsOf(lazuli, 'b') };
    const { messages } = await runAll(product(secure), inputs);
    const recorded = messages.filter(({ from, to }) => from === 'b' && to === 'a');
    for (const { bytes } of recorded.slice(0, 3)) await b.send('a', bytes);
    await until(() => a.heard.b.length === 3);
    b.close();
    expect((await a.ending).message).toMatch(/cannot hear from 'b'/);
  });
});

test('a second copy of a party does not disturb the first', async () => {
  const [a, b] = [await start('a'), await start('b')];
  await until(() => a.heard.b.length > 0);
  const copy = await openAs('b', { timeout: 1000 });
  await attemptAt(relays.a);
  const waiting = copy.receive('a').catch(String);
  jest.advanceTimersByTime(1000);
  expect(await waiting).toMatch(/'a' is already connected to a 'b'/);
  await expectProduct(a, b, await start('c'));
});

test("a peer may come after run's timeout, within the transport's", async () => {
  const sockets = (relays.a.target = await openAs('a', { timeout: 10 * TIMEOUT }));
  const asked = jest.spyOn(sockets, 'waitForPeer');
  const a = play('a', sockets);
  await until(() => asked.mock.calls.length > 0);
  await pass(5 * TIMEOUT);
  await expectProduct(a, await start('b'), await start('c'));
});

test('two peers that dial each other at the same moment keep the same link', async () => {
  for (let trial = 0; trial < 5; trial++) {
    const dials = (_, peer) => peer !== 'c';
    const opening = ['a', 'b'].map(async (as) => (relays[as].target = await openAs(as, { dials })));
    const [a, b] = await Promise.all(opening);
    for (let i = 0; i < 20; i++) {
      await Promise.all([a.send('b', Uint8Array.of(i)), b.send('a', Uint8Array.of(i))]);
      expect([...(await a.receive('b')), ...(await b.receive('a'))]).toEqual([i, i]);
    }
    relays.a.target = relays.b.target = undefined;
    closeAll();
  }
});
