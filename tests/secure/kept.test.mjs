// Shares that outlive a run, and the format in which they are stored.
import { readFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { scope, stats, tensor, zeros } from 'lazuli';
import { computation, fixed, replicated, Shares } from 'lazuli/secure';
import { startEngine } from '../api/support/engine.mjs';
import { codeOf, errorOf } from '../api/support/errors.mjs';
import { a, b, c, everyone, owner, pair, reader, runAll, trio } from './support/parties.mjs';

await startEngine();

const real = fixed();
const values = () => tensor([1.5, -2.25]);
const keeping = (x, placement = trio, type = real, from = owner) =>
  computation({ w: placement.share(from.input('x', x.shape, type)).keep() }).simulate({ [from.name]: { x } }); // prettier-ignore
const opening = (placement = trio, type = real, shape = [2], options = undefined) =>
  computation({ y: placement.input('w', shape, type, options).reveal(reader) });
const membersOf = (outputs, change = (shares) => shares) =>
  Object.fromEntries(Object.entries(outputs).filter(([, { w }]) => w).map(([name, { w }]) => [name, { w: change(w) }])); // prettier-ignore
const stored = (shares) => Shares.fromBytes(shares.bytes());

describe.each([
  ['replicated', trio],
  ['additive', pair],
])('%s', (_, placement) => {
  test.each([
    [real, values()],
    [fixed(14, 23, { ring: 'ring64' }), tensor(-8192)],
    [real, zeros([0, 2])],
    ['ring64', tensor([[2n ** 64n - 1n], [7n]], { dtype: 'u64' })],
    ['ring128', tensor([2n ** 127n], { dtype: 'u128' })],
    ['bit', tensor([true, false, true])],
  ])('shares of %s come back from their bytes', (type, x) => {
    const inputs = membersOf(keeping(x, placement, type), stored);
    expect(Object.keys(inputs)).toEqual(placement.names);
    const { y } = opening(placement, type, x.shape).simulate(inputs).reader;
    expect([y.shape, y.toArray()]).toEqual([x.shape, x.toArray()]);
  });

  test('shares from different runs do not mix', async () => {
    const [first, second] = [0, 1].map(() => membersOf(keeping(values(), placement)));
    const mixed = { ...first, b: second.b };
    expect(codeOf(() => opening(placement).simulate(mixed))).toBe('ProgramMismatch');
    const { results, messages } = await runAll(opening(placement), mixed);
    expect(new Set(Object.values(results).map(({ code }) => code))).toEqual(new Set(['ProgramMismatch'])); // prettier-ignore
    expect(messages.filter(({ to, bytes, number }) => to === 'reader' && number > 1 && bytes.length >= 12 + 32)).toEqual([]); // prettier-ignore
  });
});

test('shares of two outputs of one run do not mix either', () => {
  const x = trio.share(owner.input('x', [2], real));
  const got = computation({ w: x.keep(), v: x.keep() }).simulate({ owner: { x: values() } });
  const mixed = { ...membersOf(got), c: { w: got.c.v } };
  expect(codeOf(() => opening().simulate(mixed))).toBe('ProgramMismatch');
});

test('a run keeps shares, and reveals nothing', async () => {
  const program = computation({
    w: trio
      .share(owner.input('x', [2], real))
      .neg()
      .keep(),
  });
  expect(program.describe()).toMatchObject({ reveals: [], checks: [] });
  const { results } = await runAll(program, { owner: { x: values() } });
  expect(results.owner).toEqual({});
  const opened = await runAll(opening(), membersOf(results, stored));
  expect(opened.results.reader.y.toArray()).toEqual([-1.5, 2.25]);
});

test.each([
  ["a member's own input", (shape) => a.input('x', shape, 'ring64'), { a: { x: zeros([64], { dtype: 'u64' }) } }],
  ['a constant', (shape) => everyone.constant(zeros(shape, { dtype: 'u64' }), 'ring64'), {}],
])("one member's stored shares of %s are random", (_, make, inputs) => {
  const got = computation({ w: trio.share(make([64])).keep() }).simulate(inputs);
  for (const { w } of Object.values(got)) {
    const words = new BigUint64Array(w.bytes().slice(-4 - 128 * 8, -4).buffer);
    const sums = words.slice(64).map((word, at) => word + words[at]);
    expect(new Set([0n, ...words, ...sums]).size).toBe(1 + 128 + 64);
  }
}); // prettier-ignore

test('one small program runs many times, in flat memory and with no new plans', () => {
  const w = trio.input('w', [2], real, { range: [-10, 10] });
  const step = computation({ w: w.mul(0.5).add(1).keep() });
  let state = membersOf(keeping(values()));
  const advance = (count) => {
    for (let i = 0; i < count; i++) state = scope(() => step.simulate(state));
    const { liveBytes, plansBuilt } = stats();
    return { liveBytes, plansBuilt };
  };
  const [before, after] = [advance(2), advance(40)];
  expect(after.plansBuilt).toBe(before.plansBuilt);
  expect(after.liveBytes).toBeLessThanOrEqual(before.liveBytes);
  for (const y of opening().simulate(state).reader.y.toArray()) expect(y).toBeCloseTo(2, 7);
});

describe('ranges', () => {
  test('that of a shared input is checked in secret', () => {
    const within = (range) => opening(trio, real, [2], { range });
    const inputs = membersOf(keeping(values()));
    expect(within([-3, 3]).describe().checks).toEqual([{ operation: 'input', to: ['reader'] }]);
    expect(within([-2.25, 1.5]).simulate(inputs).reader.y.toArray()).toEqual([1.5, -2.25]);
    for (const range of [
      [-2, 2],
      [-3, 1],
    ])
      // prettier-ignore
      expect(codeOf(() => within(range).simulate(inputs))).toBe('Overflow');
  });

  test('so is that of a ring', () => {
    const inputs = membersOf(keeping(tensor([2n ** 63n, 1n], { dtype: 'u64' }), trio, 'ring64'));
    const program = opening(trio, 'ring64', [2], { range: [0, 9] });
    expect(codeOf(() => program.simulate(inputs))).toBe('Overflow');
  });

  test('additive shares cannot be checked, so their stored range must be within it', () => {
    const x = pair.share(owner.input('x', [2], real, { range: [-3, 3] }));
    const inputs = membersOf(computation({ w: x.keep() }).simulate({ owner: { x: values() } }));
    const within = (range) => opening(pair, real, [2], { range }).simulate(inputs);
    expect(within([-3, 3]).reader.y.toArray()).toEqual([1.5, -2.25]);
    expect(errorOf(() => within([-2.5, 3])).message).toMatch(/may lie outside its range/);
  });

  test('after an overflow no member gets shares', async () => {
    const program = computation({
      w: trio
        .share(owner.input('x', [2], real))
        .sqrt()
        .keep(),
    });
    expect(program.describe().checks).toEqual([{ operation: 'sqrt', to: ['a', 'b', 'c'] }]);
    const { results } = await runAll(program, { owner: { x: values() } });
    expect(Object.values(results).map(({ code }) => code).sort()).toEqual(['Overflow', 'Overflow', 'Overflow', undefined]); // prettier-ignore
  });
});

// prettier-ignore
test.each([
  ['InvalidArgument', /'b' must supply Shares/, (inputs) => opening().simulate({ ...inputs, b: {} })],
  ['InvalidArgument', /'b' must supply Shares/, (inputs) => opening().simulate({ ...inputs, b: { w: values() } })],
  ['InvalidArgument', /'b' must supply Shares/, (inputs) => opening().simulate({ ...inputs, b: { w: inputs.b.w.bytes() } })],
  ['SlotMismatch', /held by 'b', got .* held by 'a'/, (inputs) => opening().simulate({ ...inputs, b: inputs.a })],
  ['SlotMismatch', /of fixed\(65, 30\)/, (inputs) => opening(trio, fixed(65, 30)).simulate(inputs)],
  ['SlotMismatch', /\[1, 2\]/, (inputs) => opening(trio, real, [1, 2]).simulate(inputs)],
  ['SlotMismatch', /replicated\(b, a, c\)/, (inputs) => opening(replicated([b, a, c])).simulate(inputs)],
  ['InvalidArgument', /must supply a tensor/, (inputs) => computation({ y: a.input('w', [2], real) }).simulate({ a: inputs.a })],
  ['InvalidArgument', /stored with bytes\(\)/, (inputs) => JSON.stringify(inputs)],
  ['InvalidArgument', /a Uint8Array or an ArrayBuffer/, () => Shares.fromBytes('weights.shares')],
])('%s %s', (code, message, misuse) => {
  const error = errorOf(() => misuse(membersOf(keeping(values()))));
  expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
});

describe('the stored format', () => {
  // Version 1, of [1.5, -2.25]. These files must never be written again.
  const sampleOf = (name) => readFileSync(new URL(`samples/version-1-${name}.shares`, import.meta.url)); // prettier-ignore

  test('the sample of version 1 still opens, and is written back as it was', () => {
    const shares = trio.names.map((name) => [name, { w: Shares.fromBytes(sampleOf(name)) }]);
    expect(opening().simulate(Object.fromEntries(shares)).reader.y.toArray()).toEqual([1.5, -2.25]);
    for (const [name, { w }] of shares) expect(Buffer.from(w.bytes())).toEqual(sampleOf(name));
  });

  test('it is laid out as the docs say', () => {
    const firstShares = trio.names.map((holder) => {
      const file = sampleOf(holder);
      const start = 16 + file.readUInt32LE(12);
      expect([file.toString('latin1', 0, 8), file.readUInt32LE(8)]).toEqual(['LZSHARES', 1]);
      expect(JSON.parse(file.toString('utf8', 16, start))).toMatchObject({ holder, shape: [2] });
      expect(file.readUInt32LE(file.length - 4)).toBe(crc32(file.subarray(0, -4)));
      return BigInt(`0x${file.subarray(start + 16, start + 32).reverse().toString('hex')}`); // prettier-ignore
    });
    expect(BigInt.asIntN(128, firstShares.reduce((p, q) => p + q))).toBe(3n << 29n); // prettier-ignore
  });

  test('any changed byte, and any cut, is InvalidFile', () => {
    const file = sampleOf('a');
    for (let at = 0; at < file.length; at++) {
      for (const damaged of [file.with(at, file[at] ^ 4), file.subarray(0, at)])
        expect(codeOf(() => Shares.fromBytes(damaged))).toBe('InvalidFile');
    }
  });

  test.each([
    [/has version 2, but this release reads version 1/, 'LZSHARES\x01', 'LZSHARES\x02'],
    [/not JSON/, '{', '['],
    [/malformed/, 'u128', 'f128'],
    [/describes 112 bytes of shares, but there are 80/, '[2]', '[3]'],
  ])('%s', (message, from, to) => {
    const file = Buffer.from(sampleOf('a').toString('latin1').replace(from, to), 'latin1');
    file.writeUInt32LE(crc32(file.subarray(0, -4)), file.length - 4);
    expect(errorOf(() => Shares.fromBytes(file)).message).toMatch(message);
  });
});
