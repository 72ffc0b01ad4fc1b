// Runs over ports: what they cost, and how each kind of failure ends them.
import { jest } from '@jest/globals';
import { stats, tensor, zeros } from 'lazuli';
import { computation, fixed, portTransport } from 'lazuli/secure';
import { startEngine } from '../api/support/engine.mjs';
import { Random } from '../api/support/random.mjs';
import { a, b, c, connect, everyone, HEADER_BYTES, namesIn, NO_HEARTBEATS, owner, pair, reader, runAll, trio } from './support/parties.mjs'; // prettier-ignore

beforeAll(() => startEngine());

const real = fixed(24, 40);

function scoring({ threshold = 0.5, bias = [0, 1], receiver = a, size = 2 } = {}) {
  const x = trio.share(a.input('x', [2, size], real));
  const w = trio.share(b.input('w', [size], real));
  const score = x.matmul(w).add(everyone.constant(tensor(bias), real));
  return computation({ risky: score.greater(threshold).reveal(receiver) });
}
const scoringInputs = () => ({
  a: { x: tensor([[1, 2], [3, -4]]) }, // prettier-ignore
  b: { w: tensor([0.25, 0.5]) },
});

/**
 * Holds every message back until all the parties are waiting, then delivers them together. That is
 * one round. A party is waiting once the process has no cipher or digest at work.
 */
async function runInLockstep(program, inputs) {
  let working = 0;
  for (const name of ['encrypt', 'digest', 'importKey']) {
    const original = crypto.subtle[name].bind(crypto.subtle);
    jest.spyOn(crypto.subtle, name).mockImplementation((...items) => {
      working++;
      return original(...items).finally(() => working--);
    });
  }
  const names = namesIn(program);
  const bytesSent = Object.fromEntries(names.map((name) => [name, 0]));
  const queues = {};
  const slotOf = (from, to, side) => {
    const queue = (queues[`${from} ${to}`] ??= { slots: [], sent: 0, taken: 0 });
    const slot = (queue.slots[queue[side]++] ??= {});
    slot.arrival ??= new Promise((resolve) => (slot.deliver = resolve));
    return slot;
  };
  const held = [];
  const transportOf = (as) => ({
    async send(to, bytes) {
      bytesSent[as] += bytes.length;
      held.push([slotOf(as, to, 'sent'), bytes]);
    },
    receive: (from) => slotOf(from, as, 'taken').arrival,
    close() {},
  });
  const runs = names.map((as) =>
    program.run({ as, inputs: inputs[as], transport: transportOf(as), timeout: NO_HEARTBEATS }),
  );
  for (let rounds = 0; ; rounds++) {
    // A plan that pauses asks for the very next turn, and soon counts another step.
    for (let quiet = 0, steps; quiet < 20; steps = stats().cpuSteps) {
      await new Promise(setImmediate);
      quiet = working === 0 && steps === stats().cpuSteps ? quiet + 1 : 0;
    }
    if (held.length === 0) return Promise.all(runs).then(() => ({ rounds, bytesSent }));
    for (const [slot, bytes] of held.splice(0)) slot.deliver(bytes);
  }
}

describe('describe()', () => {
  afterEach(() => jest.restoreAllMocks());

  const ring = (where, shape) => trio.share(where.input('x', shape, 'ring128'));
  // Every member receives the result, so that no message is dropped as unused.
  const costOf = (x) => computation({ a: x.reveal(a), b: x.reveal(b), c: x.reveal(c) }).describe();

  test.each([
    ['a comparison', () => [scoring(), scoringInputs()]],
    [
      'a sigmoid between outsiders',
      () => [
        computation({
          y: trio
            .share(owner.input('x', [5], real))
            .sigmoid()
            .reveal(reader),
        }),
        { owner: { x: zeros([5]) } },
      ],
    ],
    [
      'additive bits',
      () => [
        computation({
          y: pair
            .share(c.input('x', [13], 'bit'))
            .not()
            .reveal(a),
        }),
        { c: { x: zeros([13], { dtype: 'bool' }) } },
      ],
    ],
  ])('gives the recorded rounds and bytes of %s', async (_, build) => {
    const [program, inputs] = build();
    const { rounds, bytesSent } = await runInLockstep(program, inputs);
    const bytes = Object.values(bytesSent).reduce((sum, count) => sum + count);
    expect(program.describe()).toMatchObject({ rounds, bytes, bytesSent });
  });

  test('a ring product takes one round, and one element for each output from each party', () => {
    const [x, y] = [ring(owner, [30, 50]), ring(reader, [50, 20])];
    const once = x.matmul(y);
    const twice = once.matmul(once.transpose()).matmul(once);
    const [before, after] = [costOf(once), costOf(twice)];
    expect(after.rounds - before.rounds).toBe(2);
    for (const name of ['a', 'b', 'c']) {
      const added = after.bytesSent[name] - before.bytesSent[name];
      // A product may share its header with a reveal.
      expect([HEADER_BYTES, 2 * HEADER_BYTES]).toContain(added - (30 * 30 + 30 * 20) * 16);
    }
  });

  test('independent messages share a round, and a header', () => {
    const [x, y] = [ring(owner, [8]), ring(reader, [8])];
    const [one, three] = [costOf(x.mul(y)), costOf(x.mul(y).add(x.mul(x)).add(y.mul(y)))];
    expect([three.rounds, three.bytes]).toEqual([one.rounds, one.bytes + 2 * 3 * 8 * 16]);
  });

  test('lists the reveals, and prints as the graph', () => {
    const description = scoring().describe();
    expect(description.reveals).toEqual([{ output: 'risky', to: 'a' }]);
    expect(String(description)).toBe(description.graph);
    expect(description.graph).toMatch(/^%\d+ = u128\[2\] message %\d+ "b" at "a" in round \d+$/m);
  });

  test('the graph does not depend on what else the process has built', () => {
    const before = scoring().describe().graph;
    computation({ other: trio.share(reader.input('unseen', [3], fixed(9, 9))).reveal(owner) });
    expect(scoring().describe().graph).toBe(before);
  });
});

describe('a run', () => {
  test('gives each host its own outputs, as simulate does', async () => {
    const { results } = await runAll(scoring({ receiver: reader }), scoringInputs());
    expect(results.reader.risky.toArray()).toEqual([true, false]);
    expect([results.a, results.b, results.c]).toEqual([{}, {}, {}]);
    expect(scoring().simulate(scoringInputs()).a.risky.toArray()).toEqual([true, false]);
  });

  test('leaves the transport ready for another, but not for two at once', async () => {
    const [program, inputs, transports] = [scoring(), scoringInputs(), connect(['a', 'b', 'c'])];
    const runAs = (as) => program.run({ as, inputs: inputs[as], transport: transports[as] });
    const twice = async (as) => [await runAs(as), await runAs(as)];
    const running = Promise.all(['a', 'b', 'c'].map(twice));
    await expect(runAs('a')).rejects.toThrow(/carrying another run/);
    const [[first, second]] = await running;
    expect([first.risky.toArray(), second.risky.toArray()]).toEqual([[true, false], [true, false]]); // prettier-ignore
    for (const transport of Object.values(transports)) transport.close();
  });

  test('sends a large value in pieces', async () => {
    const x = new Random(1).bits('u128', [2 ** 20 + 5]);
    const program = computation({ y: pair.share(a.input('x', x.shape, 'ring128')).reveal(b) });
    const { results, messages } = await runAll(program, { a: { x } });
    const sizes = messages.map(({ bytes }) => bytes.length);
    expect(results.b.y.equal(x).all().item()).toBe(true);
    expect(Math.max(...sizes)).toBe(2 ** 20 + HEADER_BYTES);
    expect(sizes.reduce((sum, size) => sum + size)).toBe(program.describe().bytes);
  });

  test.each([
    [{ as: 'd' }, /one of the hosts a, b, c/],
    [{ transport: {} }, /transport must be/],
    [{ transport: { ...portTransport({}), waitForPeer: true } }, /waitForPeer must be a function/],
    [{ timeout: 0 }, /timeout must be/],
    [{ signal: {} }, /signal must be/],
    [{ input: {} }, /unknown option/],
  ])('refuses the options %j', async (options, message) => {
    const given = { as: 'c', transport: portTransport({}), ...options };
    await expect(scoring().run(given)).rejects.toThrow(message);
  });
});

describe('a failure ends the run at every party, with no output', () => {
  const codesOf = (results) => ['a', 'b', 'c'].map((name) => results[name].code);
  const all = (code) => [code, code, code];

  test.each([
    ['scalar', { threshold: 0.75 }],
    ['constant', { bias: [0, 2] }],
    ['receiver', { receiver: b }],
    ['shape', { size: 3 }],
  ])('a different %s, before anything but the hash is sent', async (_, change) => {
    const { results, messages } = await runAll(scoring(), scoringInputs(), {
      optionsFor: (as) => (as === 'c' ? { program: scoring(change) } : {}),
    });
    expect(codesOf(results)).toEqual(all('ProgramMismatch'));
    // A greeting, or a notice of one byte.
    for (const { bytes } of messages) expect([36, 1]).toContain(bytes.length - HEADER_BYTES);
  });

  const TAMPERINGS = {
    truncated: [(bytes) => [bytes.slice(0, -1)], /has \d+ bytes, not/],
    empty: [() => [new Uint8Array(0)], /has 0 bytes/],
    oversized: [(bytes) => [Uint8Array.of(...bytes, 0)], /has \d+ bytes, not/],
    repeated: [(bytes) => [bytes, bytes], /repeated or lost/],
  };

  test.each(Object.keys(TAMPERINGS))('a message that is %s, wherever it is', async (kind) => {
    const [change, complaint] = TAMPERINGS[kind];
    const program = scoring();
    const { messages } = await runAll(program, scoringInputs());
    const count = messages.filter(({ from, to }) => from === 'b' && to === 'a').length;
    // By the farewell, the other two have all that they need.
    for (let number = 0; number < count - 1; number++) {
      const { results } = await runAll(program, scoringInputs(), {
        tamper: ({ from, to, bytes, number: own }) =>
          from === 'b' && to === 'a' && own === number ? change(bytes) : undefined,
      });
      expect(results.a.code).toBe('TransportFailed');
      expect(results.a.message).toMatch(complaint);
      // A repeat of the last value may come after its receiver has said farewell.
      if (kind === 'repeated' && number === count - 2) continue;
      expect(codesOf(results)).toEqual(all('TransportFailed'));
    }
  });

  test('a message from an earlier run', async () => {
    const program = scoring();
    const isChosen = ({ from, to, number }) => from === 'b' && to === 'a' && number === 2;
    const earlier = (await runAll(program, scoringInputs())).messages.find(isChosen);
    const { results } = await runAll(program, scoringInputs(), {
      tamper: (message) => (isChosen(message) ? [earlier.bytes] : undefined),
    });
    expect(results.a.message).toMatch(/message 2 from 'b' belongs to another run/);
    expect(codesOf(results)).toEqual(all('TransportFailed'));
  });

  test('peers under the wrong names', async () => {
    const swapped = { b: 'c', c: 'b' };
    const crossing = (transport) => ({
      send: (to, bytes) => transport.send(swapped[to], bytes),
      receive: (from) => transport.receive(swapped[from]),
      close: transport.close,
    });
    const { results } = await runAll(scoring(), scoringInputs(), {
      optionsFor: (as, transport) => (as === 'a' ? { transport: crossing(transport) } : {}),
    });
    expect(Object.values(results).map(({ message }) => message).join()).toMatch(/another party/); // prettier-ignore
    expect(codesOf(results)).toEqual(all('TransportFailed'));
  });

  test.each([0, 3])('a party that stalls at its message %i', async (stall) => {
    const { results } = await runAll(scoring(), scoringInputs(), {
      tamper: ({ from, number }) => (from === 'c' && number >= stall ? [] : undefined),
      optionsFor: (as) => (as === 'b' ? { timeout: 200 } : {}),
    });
    expect(results.b.message).toMatch(/sent nothing for 200 ms/);
    expect(codesOf(results)).toEqual(all('Timeout'));
  });

  test('a transport that takes nothing', async () => {
    const never = () => new Promise(() => {});
    const transport = { send: never, receive: never, close: never };
    await expect(scoring().run({ as: 'c', transport, timeout: 20 })).rejects.toMatchObject({
      code: 'Timeout',
    });
  });

  test('a party that dies, even with only its farewell to send', async () => {
    for (const isLast of [
      ({ number }) => number === 3,
      ({ bytes, number }) => number > 1 && bytes.length === HEADER_BYTES,
    ]) {
      // prettier-ignore
      let dying;
      const { results } = await runAll(scoring(), scoringInputs(), {
        optionsFor: (as, transport) => void (as === 'c' && (dying = transport)),
        tamper: (message) => void (message.from === 'c' && isLast(message) && dying.close()),
      });
      expect(codesOf(results)).toEqual(all('TransportFailed'));
    }
  });

  test.each([true, false])('an abort (at once: %s)', async (isEarly) => {
    const stopper = new AbortController();
    if (isEarly) stopper.abort();
    const { results } = await runAll(scoring(), scoringInputs(), {
      optionsFor: (as) => (as === 'b' ? { signal: stopper.signal } : {}),
      tamper: ({ number }) => void (number === 4 && stopper.abort()),
    });
    expect(codesOf(results)).toEqual(['TransportFailed', 'Aborted', 'TransportFailed']);
  });

  test.each([
    ['out of range', () => ({ w: tensor([1, 1e7]) })],
    ["another host's", () => ({ ...scoringInputs().b, ...scoringInputs().a })],
  ])('an input that is %s, of which the others learn nothing', async (_, inputs) => {
    const { results, messages } = await runAll(scoring(), { ...scoringInputs(), b: inputs() });
    expect(codesOf(results)).toEqual(['TransportFailed', 'InvalidArgument', 'TransportFailed']);
    expect(results.a.message).not.toMatch(/input/);
    const later = messages.filter(({ from, number }) => from === 'b' && number > 1);
    expect(later.filter(({ bytes }) => bytes.length !== HEADER_BYTES + 1)).toEqual([]);
  });
});
