// Heartbeats, silence and aborts, over a network in memory and on a clock that the tests move.
import { jest } from '@jest/globals';
import * as lazuli from 'lazuli';
import * as secure from 'lazuli/secure';
import { startEngine } from '../api/support/engine.mjs';
import { pass, TIMEOUT, until, useManualClock } from './support/clock.mjs';
import { a, b, c, HEADER_BYTES, namesIn, owner, reader, trio } from './support/parties.mjs';
import { inputsOf, product, PRODUCT } from './support/product.mjs';

beforeAll(() => startEngine());
useManualClock();
afterEach(() => jest.restoreAllMocks());

const HEARTBEAT = 0xfffffffe;
const FIRST_OF_PROGRAM = 2;
const never = () => new Promise(() => {});

/** `route` sees each message. It may return 'lose', or a promise that `send` waits for. */
class Network {
  messages = [];
  results = {};
  #queues = {};

  constructor(route = () => undefined) {
    this.route = route;
  }

  #slot(from, to, side) {
    const queue = (this.#queues[`${from} ${to}`] ??= { slots: [], sent: 0, taken: 0 });
    const slot = (queue.slots[queue[side]++] ??= {});
    slot.arrival ??= new Promise((resolve) => (slot.deliver = resolve));
    return slot;
  }

  /** Whether each message has met a `receive`, and each `receive` a message. */
  get isClean() {
    return Object.values(this.#queues).every(({ sent, taken }) => sent === taken);
  }

  transportOf(as) {
    const send = async (to, bytes) => {
      const number = Buffer.from(bytes).readUInt32LE(8);
      const message = { from: as, to, bytes, number, at: performance.now() };
      this.messages.push(message);
      if ((await this.route(message)) !== 'lose') this.#slot(as, to, 'sent').deliver(bytes);
    };
    return { send, receive: (from) => this.#slot(from, as, 'taken').arrival, close() {} };
  }

  async run(program, optionsFor = () => ({})) {
    const play = async (as) => {
      const inputs = inputsOf(lazuli, as, 'owner');
      const options = { as, inputs, transport: this.transportOf(as), ...optionsFor(as) };
      this.results[as] = await program.run(options).catch((error) => error);
    };
    await Promise.all(namesIn(program).map(play));
    return this.results;
  }
}

const outsiders = () => product(secure, 'owner', 'reader');

/** Keeps every party from its first mask, as a long computation would, until it is released. */
function holdWork() {
  const encrypt = crypto.subtle.encrypt.bind(crypto.subtle);
  const work = { held: 0 };
  const released = new Promise((resolve) => (work.release = resolve));
  jest.spyOn(crypto.subtle, 'encrypt').mockImplementation(async (...items) => {
    work.held++;
    await released;
    return encrypt(...items);
  });
  return work;
}

describe('heartbeats', () => {
  test('keep a run alive for many timeouts, on a fixed timer, and leave nothing behind', async () => {
    const [work, network] = [holdWork(), new Network()];
    const running = network.run(outsiders());
    await until(() => work.held > 0);
    await pass(5 * TIMEOUT);
    work.release();
    expect((await running).reader.z.item()).toBe(PRODUCT);

    const beats = network.messages.filter(({ number }) => number === HEARTBEAT);
    const times = beats.filter(({ from, to }) => from === 'a' && to === 'owner').map(({ at }) => at); // prettier-ignore
    expect(times).toEqual(Array.from({ length: 20 }, (_, i) => ((i + 1) * TIMEOUT) / 4));
    expect(new Set(beats.map(({ bytes }) => bytes.length))).toEqual(new Set([HEADER_BYTES + 4]));
    expect([network.isClean, jest.getTimerCount()]).toEqual([true, 0]);
  });

  test("keep to each receiver's timeout, not the sender's", async () => {
    const [work, network] = [holdWork(), new Network()];
    const running = network.run(outsiders(), (as) => (as === 'c' ? { timeout: 8000 } : {}));
    await until(() => work.held > 0);
    await pass(TIMEOUT);
    work.release();
    expect((await running).reader.z.item()).toBe(PRODUCT);
  });

  test('keep their place among slow sends, in one run after another', async () => {
    // Each send lasts a third of a timeout, and a heartbeat would overtake it.
    const slowly = ({ number }) =>
      new Promise((resolve) => {
        if (number === HEARTBEAT) return resolve();
        const timer = setInterval(() => resolve(clearInterval(timer)), TIMEOUT / 3);
      });
    const network = new Network(slowly);
    for (let run = 0; run < 2; run++) {
      let results;
      network.messages = [];
      void network.run(outsiders()).then((all) => (results = all));
      // Until all have greeted, time would count as silence.
      await until(() => network.messages.length === 18);
      while (!results) await pass(1000);
      expect([results.reader.z.item(), network.isClean]).toEqual([PRODUCT, true]);
    }
  });

  test('go on at a party whose timers are throttled', async () => {
    const { setInterval: schedule } = globalThis;
    const program = secure.computation({
      z: secure.additive([a, b]).share(b.input('x', [], 'ring64')).reveal(a), // prettier-ignore
    });
    // The timer of b's heartbeats, at a quarter of a's timeout, never fires.
    jest
      .spyOn(globalThis, 'setInterval')
      .mockImplementation((tick, every) => schedule(tick, every === 20_000 ? 1e9 : every));
    const [work, network] = [holdWork(), new Network()];
    const running = network.run(program, (as) => ({ timeout: as === 'a' ? 80_000 : TIMEOUT }));
    await until(() => work.held > 0);
    await pass(5 * TIMEOUT);
    work.release();
    expect((await running).a.z.item()).toBe(7n);
  });

  test('do not hide a message that was lost', async () => {
    let isLost = false;
    const network = new Network(({ from, to, number }) => {
      if (isLost || from !== 'owner' || number < FIRST_OF_PROGRAM || to !== 'b') return undefined;
      isLost = true;
      return 'lose';
    });
    const running = network.run(outsiders());
    await until(() => isLost);
    await pass(TIMEOUT / 4);
    expect((await running).b.message).toMatch(/message 2 from 'owner' is numbered .* or lost/);
  });
});

describe('silence', () => {
  const freezing = (frozen, first) => {
    const network = new Network(({ from, number }) => {
      network.isFrozen ||= from === frozen && number >= first;
      return from === frozen && number >= first ? 'lose' : undefined;
    });
    return network;
  };
  const cases = ['a', 'b', 'c', 'owner', 'reader'].flatMap((name) => [0, 1, 3].map((first) => [name, first])); // prettier-ignore

  test.each(cases)('of %s from its message %i is blamed on it by all', async (frozen, first) => {
    const network = freezing(frozen, first);
    const running = network.run(outsiders());
    const greetings = () => network.messages.filter(({ number }) => number === 0);
    await until(() => network.isFrozen && greetings().length === 18);
    await pass(TIMEOUT - 1000);
    expect(network.results).toEqual({});
    await pass(TIMEOUT / 5);
    for (const [name, { code, message }] of Object.entries(await running)) {
      if (name === frozen) continue;
      expect(code).toBe('Timeout');
      expect(message).toMatch(new RegExp(`'${frozen}' (sent nothing for 60000 ms|went silent)$`));
    }
    expect(jest.getTimerCount()).toBe(0);
  });

  test("is not inferred from a pause of the party's own", async () => {
    jest.useRealTimers();
    const stopper = new AbortController();
    const receive = () => {
      // The clock has just started, and the thread is held for several timeouts.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150);
      setTimeout(() => stopper.abort());
      return never();
    };
    const transport = { send: async () => {}, receive, close() {} };
    const running = product(secure).run({
      as: 'c',
      transport,
      timeout: 50,
      signal: stopper.signal,
    });
    await expect(running).rejects.toMatchObject({ code: 'Aborted' });
  });

  test('counts only from when the transport has connected the peer', async () => {
    const network = new Network();
    let arrive;
    const arrival = new Promise((resolve) => (arrive = resolve));
    const running = network.run(outsiders(), (as) => {
      const waitForPeer = async (peer) => ([as, peer].includes('c') ? arrival : undefined);
      return { transport: { ...network.transportOf(as), waitForPeer } };
    });
    await until(() => network.messages.filter(({ number }) => number === 0).length === 10);
    await pass(5 * TIMEOUT);
    arrive();
    expect((await running).reader.z.item()).toBe(PRODUCT);
  });

  test('a peer that breaks every connection is given up on', async () => {
    const receive = () => Promise.reject(new Error('gone'));
    const transport = { waitForPeer: async () => {}, send: async () => {}, receive, close() {} };
    await expect(product(secure).run({ as: 'c', transport })).rejects.toThrow(/hear from .*gone/);
  });
});

describe('an abort', () => {
  test('by an owner that has said farewell stops the members before they reveal', async () => {
    const stopper = new AbortController();
    const isFarewell = ({ number, bytes }) => number >= FIRST_OF_PROGRAM && bytes.length === HEADER_BYTES; // prettier-ignore
    const farewells = () => network.messages.filter((one) => one.from === 'owner' && isFarewell(one)); // prettier-ignore
    let release;
    const released = new Promise((resolve) => (release = resolve));
    const isHeld = ({ from, number }) => from === 'b' && number === FIRST_OF_PROGRAM;
    const network = new Network((message) => (isHeld(message) ? released : undefined));
    const running = network.run(outsiders(), (as) => (as === 'owner' ? { signal: stopper.signal } : {})); // prettier-ignore
    await until(() => farewells().length === 3);
    stopper.abort();
    await until(() => network.results.owner);
    release();

    const { owner: own, ...others } = await running;
    expect(own.code).toBe('Aborted');
    for (const { message } of Object.values(others))
      expect(message).toMatch(/'owner' (ended the run: it )?failed or was stopped/);
    const toReader = network.messages.filter(({ to, number }) => to === 'reader' && number === FIRST_OF_PROGRAM); // prettier-ignore
    expect(toReader).toEqual([]);
  });

  /** The owner and the reader are three hops apart. */
  function chained() {
    const [x, y] = [owner, b].map((where) => trio.share(where.input('x', [], 'ring64')));
    const further = secure.additive([c, secure.host('d')]);
    const last = secure.additive([secure.host('e'), reader]);
    return secure.computation({ z: last.share(further.share(x.mul(y).mul(y))).reveal(reader) });
  }

  test.each([
    ['owner', 'outsiders', outsiders],
    ['reader', 'outsiders', outsiders],
    ['b', 'outsiders', outsiders],
    ['owner', 'a chain of placements', chained],
  ])('by %s among %s, at any moment, stops everyone or nobody', async (aborter, _, build) => {
    const program = build();
    const whole = new Network();
    await whole.run(program);
    const endings = [];
    for (let moment = 1; moment <= whole.messages.length; moment++) {
      const stopper = new AbortController();
      const network = new Network(() => void (network.messages.length === moment && stopper.abort())); // prettier-ignore
      const results = await network.run(program, (as) => (as === aborter ? { signal: stopper.signal } : {})); // prettier-ignore
      const isAborted = results[aborter].code === 'Aborted';
      const failed = Object.keys(results).filter((name) => results[name].code);
      expect(failed).toEqual(isAborted ? Object.keys(results) : []);
      if (isAborted) continue;
      expect(results.reader.z.item()).toBe(PRODUCT);
      // It is too late only once the whole program has run.
      const later = network.messages.slice(moment - 1);
      expect(later.filter(({ bytes }) => bytes.length > HEADER_BYTES)).toEqual([]);
      endings.push(moment);
    }
    expect(endings).toContain(whole.messages.length);
    expect(endings).not.toContain(1);
  });
});
