// Whatever is done to a file, loading it gives tensors or an OpError.
import { jest } from '@jest/globals';
import { unzipSync, zipSync } from 'fflate';
import { init, OpError, stats } from 'lazuli';
import {
  allContentsOf,
  expectedOf,
  loaderFor,
  npyWith,
  read,
  safetensorsWith,
} from './fixtures.mjs';

const ROUNDS = 1000;
const FILE_ERRORS = ['InvalidFile', 'UnsupportedDType', 'LimitExceeded'];
const EDGE_WORDS = [0, 1, 0xffff, 0x7fffffff, 0x80000000, 0xffffffff];
// prettier-ignore
const TOKENS = [
  '', '0', '-1', '1.5', '1e400', '2147483648', '9'.repeat(30), '0,0', ',', '(', ')', '[', ']', '{', '}',
  '[]', '{}', "'", '"', '\\', 'null', 'True', 'constructor', '__proto__', 'BF16', 'O', 'b1', 'f8', 'é',
];

jest.setTimeout(120_000);
beforeAll(() => init());

/** Xorshift. Returns a function that gives a whole number below its argument. */
function seeded(seed) {
  let state = seed;
  return (bound) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % bound;
  };
}

const pick = (below, choices) => choices[below(choices.length)];

function mutateBytes(original, below) {
  const bytes = Buffer.from(original);
  const at = below(bytes.length - 4);
  const change = below(5);
  if (change === 0) return bytes.subarray(0, at);
  if (change === 1)
    return Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + 1 + below(4))]);
  if (change === 2) bytes.writeUInt32LE(pick(below, EDGE_WORDS), at);
  else for (let i = below(3); i >= 0; i--) bytes[below(bytes.length)] ^= 1 << below(8);
  return bytes;
}

function mutateText(text, below) {
  const tokens = text.match(/\w+|\W/g);
  for (let i = below(2); i >= 0; i--) tokens[below(tokens.length)] = pick(below, TOKENS);
  return tokens.join('');
}

/** Loads many mutants of a file, and gives `check` those that load. */
async function loadMutants(name, mutate, check) {
  const below = seeded(2463534242);
  const before = stats().liveBytes;
  let refused = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const outcome = await loaderFor(name)(mutate(below)).catch((error) => error);
    if (outcome instanceof Map) {
      check(outcome);
      for (const tensor of outcome.values()) tensor.dispose();
    } else if (outcome instanceof OpError && FILE_ERRORS.includes(outcome.code)) refused++;
    else throw new Error(`round ${round} threw ${outcome.stack}`);
  }
  expect(refused).toBeGreaterThan(0);
  expect(refused).toBeLessThan(ROUNDS);
  expect(stats().liveBytes).toBeLessThanOrEqual(before);
}

function checkReadable(tensors) {
  for (const tensor of tensors.values()) expect(tensor.data()).toHaveLength(tensor.size);
}

test.each(['f4.npy', 'version3.npy', 'fortran.npy', 'plain.safetensors', 'bf16.safetensors'])(
  'changed bytes of %s',
  (name) => {
    const bytes = read(name);
    return loadMutants(name, (below) => mutateBytes(bytes, below), checkReadable);
  },
);

test('changed words in the header of an array of strings', () => {
  const bytes = Buffer.from(unzipSync(read('with-text.npz'))['labels.npy']);
  const header = bytes.toString('utf8', 10, 128).trim();
  const mutate = (below) =>
    zipSync({ 'x.npy': npyWith(mutateText(header, below), bytes.subarray(128)) }, { level: 0 });
  return loadMutants('with-text.npz', mutate, ({ size, texts, skipped }) =>
    expect(size + texts.size + skipped.size).toBe(1),
  );
});

test.each(['stored.npz', 'compressed.npz', 'zip64.npz'])(
  'changed bytes of %s never give other data',
  (name) => {
    const bytes = read(name);
    const checkSame = (tensors) => expect(allContentsOf(tensors)).toEqual(expectedOf(name));
    return loadMutants(name, (below) => mutateBytes(bytes, below), checkSame);
  },
);

test.each([
  ['f4.npy', npyWith, 10, (bytes) => bytes.readUInt16LE(8)],
  ['plain.safetensors', safetensorsWith, 8, (bytes) => bytes.readUInt32LE(0)],
])('changed words in the header of %s', (name, assemble, start, lengthIn) => {
  const bytes = Buffer.from(read(name));
  const end = start + lengthIn(bytes);
  const header = bytes.toString('utf8', start, end).trim();
  return loadMutants(
    name,
    (below) => assemble(mutateText(header, below), bytes.subarray(end)),
    checkReadable,
  );
});
