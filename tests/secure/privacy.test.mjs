// What each party gets to see.
import { jest } from '@jest/globals';
import { zeros } from 'lazuli';
import { computation, fixed, replicated } from 'lazuli/secure';
import { Party } from '../../dist/secure/session/party.js';
import { startEngine } from '../api/support/engine.mjs';
import { a, b, c, namesIn, owner, pair, payloadOf, reader, runAll, Scene, trio } from './support/parties.mjs'; // prettier-ignore
import { parseGraph, unprovenMessages } from './support/privacy-proof.mjs';

beforeAll(() => startEngine());
afterEach(() => jest.restoreAllMocks());

const real = fixed(14, 23, { ring: 'ring64' });
const DTYPES = { ring64: 'u64', ring128: 'u128', bit: 'bool' };

const PROTOCOLS = {
  reveal: ['ring64', (x) => x],
  mul: ['ring128', (x, y) => x.mul(y)],
  'mul, broadcast': ['ring64', (x, y) => x.mul(y.slice(0))],
  matmul: ['ring64', (x, y) => x.unsqueeze(1).matmul(y.slice([0, 2]).unsqueeze(0))],
  and: ['bit', (x, y) => x.and(y)],
  'fixed mul': [real, (x, y) => x.mul(y), { range: [-1, 1] }],
  scale: [real, (x) => x.mul(0.1)],
  less: ['ring128', (x, y) => x.less(y)],
  equal: ['ring64', (x, y) => x.equal(y)],
  relu: ['ring64', (x) => x.relu()],
  reshare: ['ring64', (x) => replicated([c, reader, a]).share(x)],
};
const FUNCTIONS = {
  argmax: [real, (x) => x.reshape([-1, 4]).argmax(1)],
  div: [real, (x, y) => x.div(y.add(1))],
  sqrt: [real, (x) => x.sqrt()],
  sigmoid: [real, (x) => x.sigmoid()],
  softmax: [real, (x) => x.reshape([-1, 2]).softmax()],
  'checked mul': [real, (x, y) => x.mul(y)],
  log: [real, (x) => x.log()],
  median: [real, (x) => x.median()],
  floor: [real, (x) => x.floor()],
  cast: [real, (x) => x.cast(fixed())],
};

/** A program on secrets that are all zero. */
function onZeros([type, build, options], size, [first, second], ...receivers) {
  const scene = new Scene();
  const nothing = zeros([size], { dtype: DTYPES[type] ?? 'f64' });
  const secretOf = (where) => trio.share(scene.at(where, nothing, type, options));
  const z = build(secretOf(first), build.length > 1 ? secretOf(second) : undefined);
  const outputs = receivers.map((to) => [to.name, z.reveal(to)]);
  return [computation(Object.fromEntries(outputs)), scene.inputs];
}

const LAYOUTS = [
  [[owner, owner], reader],
  [[a, b], c],
  [[b, b], b],
  [[c, a], a],
];

describe('by the graph', () => {
  const gapsIn = (program, nodes, removed) =>
    namesIn(program).reduce((sum, name) => sum + unprovenMessages(nodes, name, removed), 0);

  test.each(Object.entries({ ...PROTOCOLS, ...FUNCTIONS }))(
    'every message of %s is padded by a mask that its receiver lacks',
    (_, protocol) => {
      for (const layout of LAYOUTS) {
        const [program] = onZeros(protocol, 4, ...layout);
        expect(gapsIn(program, parseGraph(program.describe().graph))).toBe(0);
      }
    },
  );

  test.each(['reveal', 'mul', 'matmul', 'and', 'fixed mul'])(
    'removing any one mask from %s breaks the proof',
    (name) => {
      // Every member receives the result, so that no message is dropped as unused.
      const [program] = onZeros(PROTOCOLS[name], 4, [owner, owner], a, b, c);
      const nodes = parseGraph(program.describe().graph);
      const draws = nodes.filter((node) => node.name === 'draw');
      expect(draws.length).toBeGreaterThan(1);
      expect(draws.filter(({ position }) => gapsIn(program, nodes, position) === 0)).toEqual([]);
    },
  );

  test('additive shares are padded too', () => {
    const sum = pair.share(owner.input('x', [4], 'ring64')).add(a.input('y', [4], 'ring64'));
    const program = computation({ sum: sum.reveal(reader) });
    expect(gapsIn(program, parseGraph(program.describe().graph))).toBe(0);
  });

  test('the dealer of a truncation receives nothing in it', () => {
    const received = (protocol) =>
      parseGraph(onZeros(protocol, 4, [a, a], a, b, c)[0].describe().graph).filter(
        (node) => node.name === 'message' && node.party === 'c',
      ).length;
    // Two of them are the reveal's.
    expect([received(PROTOCOLS['fixed mul']), received(PROTOCOLS.mul)]).toEqual([2, 3]);
  });
});

describe('by the traffic', () => {
  // The program's own messages: not the greeting, the keys or the empty farewell.
  const payloadsOf = (messages) =>
    messages.filter(({ number }) => number > 1).map(payloadOf).filter(({ length }) => length > 0); // prettier-ignore

  // By Hoeffding's bound, a uniform payload fails one of these counts with a chance below 10^-13.
  function looksUniform(payload) {
    const isFair = (ones, count) => Math.abs(ones - count / 2) <= 4 * Math.sqrt(count);
    const ones = new Array(128).fill(0);
    let changes = 0;
    payload.forEach((byte, at) => {
      for (let bit = 0; bit < 8; bit++) ones[(at % 16) * 8 + bit] += (byte >> bit) & 1;
      changes += (byte ^ payload[(at + 16) % payload.length]) & 1;
    });
    return (
      ones.every((count) => isFair(count, payload.length / 16)) && isFair(changes, payload.length)
    );
  }

  async function record(protocol, size, layout) {
    const { results, messages } = await runAll(...onZeros(protocol, size, ...layout));
    expect(Object.values(results).filter((result) => result.code)).toEqual([]);
    return messages;
  }

  test.each(Object.entries({ ...PROTOCOLS, div: FUNCTIONS.div, sigmoid: FUNCTIONS.sigmoid }))(
    'for zero secrets, every message of %s looks uniform',
    async (name, protocol) => {
      for (const layout of LAYOUTS.slice(0, name in FUNCTIONS ? 1 : 2)) {
        const size = name in FUNCTIONS ? 1024 : 8192;
        const payloads = payloadsOf(await record(protocol, size, layout));
        expect(payloads.length).toBeGreaterThan(1);
        expect(payloads.filter((payload) => !looksUniform(payload))).toHaveLength(0);
      }
    },
  );

  test('without its masks, a product does not look uniform', async () => {
    // All but the masks of the two inputs come out as zeros.
    const [program, inputs] = onZeros(PROTOCOLS.mul, 16_384, [a, b], c);
    const nodes = parseGraph(program.describe().graph);
    const padsInput = ({ name, inputs }) => name === 'sub' && nodes[inputs[0]].name === 'input';
    const kept = nodes.filter(padsInput).map((node) => nodes[node.inputs[1]].inputs[0]);
    const encrypt = crypto.subtle.encrypt.bind(crypto.subtle);
    jest.spyOn(crypto.subtle, 'encrypt').mockImplementation(async (cipher, key, data) => {
      const site = Number(Buffer.from(cipher.counter).readBigUInt64BE());
      return kept.includes(site) ? encrypt(cipher, key, data) : data.buffer;
    });
    const { results, messages } = await runAll(program, inputs);
    expect([kept.length, results.c.c.any().item()]).toEqual([2, false]);
    expect(payloadsOf(messages).every(looksUniform)).toBe(false);
  });

  test('no mask repeats, within a run or between runs of one program', async () => {
    const [program, inputs] = onZeros(FUNCTIONS.sigmoid, 32, [a, owner], reader);
    const take = jest.spyOn(Party.prototype, 'take');
    const seen = new Map();
    for (const run of [0, 1]) {
      take.mockClear();
      await runAll(program, inputs);
      for (const [node, bytes] of take.mock.calls.filter(([{ name }]) => name === 'mask')) {
        // At every offset, since masks lie side by side in a stream.
        for (let at = 0; at + 8 <= bytes.length; at++) {
          const block = Buffer.from(bytes.subarray(at, at + 8)).toString('hex');
          seen.set(block, (seen.get(block) ?? new Set()).add(`${run} ${node.inputs[0]} ${at}`));
        }
      }
    }
    expect(seen.size).toBeGreaterThan(1000);
    expect([...seen.values()].filter((uses) => uses.size > 1)).toEqual([]);
  });

  test('an outsider gets only seeds for its own input, and a receiver none', async () => {
    const messages = await record(PROTOCOLS['fixed mul'], 4, [[owner, owner], reader]);
    const holders = new Map();
    for (const message of messages.filter(({ number }) => number === 1)) {
      const keys = Buffer.from(payloadOf(message)).toString('hex').match(/.{64}/g) ?? [];
      for (const key of keys)
        holders.set(key, (holders.get(key) ?? [message.from]).concat(message.to));
    }
    expect([...holders.values()].map((names) => names.sort().join()).sort()).toEqual([
      'a,b',
      'a,b,owner',
      'a,c',
      'a,c,owner',
      'b,c',
    ]);
  });

  test('the rounds and sizes do not depend on the secrets', async () => {
    const [program, inputs] = onZeros(FUNCTIONS.div, 4, [a, b], c);
    const sizesFor = async (value) => {
      const filled = (name) => ({ [name]: zeros([4]).add(value) });
      const { messages } = await runAll(program, { ...inputs, a: filled('x0'), b: filled('x1') });
      return messages.map(
        ({ from, to, number, bytes }) => `${from} ${to} ${number} ${bytes.length}`,
      );
    };
    expect((await sizesFor(-8000.5)).sort()).toEqual((await sizesFor(0)).sort());
  });
});
