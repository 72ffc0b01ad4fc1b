// Casts, and the operations along axes: their arguments and shapes are those of tensors.
import { tensor } from 'lazuli';
import { fixed } from 'lazuli/secure';
import { startEngine } from '../api/support/engine.mjs';
import { Random } from '../api/support/random.mjs';
import { a, Scene } from './support/parties.mjs';

beforeAll(() => startEngine());

const real = fixed();
const small = fixed(14, 23, { ring: 'ring64' });

function expectClose(name, got, expected) {
  expect([name, got.shape]).toEqual([name, expected.shape]);
  const error = got.cast('f64').sub(expected.cast('f64')).abs();
  expect([name, error.greater(2e-8).any().item()]).toEqual([name, false]);
}

// Tensors' own results are checked against NumPy's in tests/conformance.
test.each([
  ['variance', [], [0], [[0, 2], { ddof: 1, keepDims: true }]],
  ['std', [], [-1, { ddof: 2 }], [[]]],
  ['median', [], [0], [[2, 0], { keepDims: true }]],
  ['quantile', [0], [1, 1], [0.35, -1], [[0.1, 0.5, 0.9], 0, { keepDims: true }], [[], 0]],
  ['sort', [], [0], [1, { descending: true }]],
  ['cumsum', [], [0], [-2]],
  ['logSoftmax', [], [0]],
  ['any', [], [1], [[0, 1], { keepDims: true }]],
  ['all', [], [2]],
  ['pow', [0], [1], [2], [5]],
])('%s agrees with that of a tensor', (name, ...calls) => {
  const plain = new Random(3).whole('f64', [3, 2, 5], -4, 4).div(4).materialize();
  const scene = new Scene();
  const x = scene.secret(plain, real, { range: [-1, 1] });
  const got = scene.open({ ...calls.map((items) => x[name](...items)) });
  calls.forEach((items, at) => expectClose(JSON.stringify(items), got[at], plain[name](...items)));
});

test('every length sorts: a network that sorts all zeros and ones sorts anything', () => {
  for (const length of [1, 2, 3, 5, 6, 7, 9, 11]) {
    const rows = Array.from({ length: 2 ** length }, (_, n) =>
      Array.from({ length }, (_, place) => (n >> place) & 1),
    );
    const scene = new Scene();
    const { y } = scene.open({ y: scene.secret(rows, fixed(2, 0), { range: [0, 1] }).sort() });
    expect(y.toArray()).toEqual(rows.map((row) => row.toSorted()));
  }
});

test('a filtered mean, with bits cast to fixed point', () => {
  const scene = new Scene();
  const salaries = scene.secret([50_000, 200_000, 80_000, 130_000], real);
  const isOlder = scene.secret([25, 61, 39, 44], real).greater(40).cast(real);
  const { mean } = scene.open({ mean: salaries.matmul(isOlder).div(isOlder.sum()) });
  expect(mean.item()).toBeCloseTo(165_000, 7);
});

test('a negative power, a small deviation beside a large mean, and empty values', () => {
  const scene = new Scene();
  const none = scene.secret(tensor([], { shape: [0, 3] }), real);
  const got = scene.open({
    power: scene.secret([0.5, -4], real).pow(-3),
    std: scene.secret([1e6 - 2 ** -20, 1e6 + 2 ** -20], real).std(),
    any: none.any(0),
    all: none.all(0),
    rest: none.sort().cumsum().logSoftmax().sqrt().std(1).unsqueeze(1).median(1),
  });
  expectClose('power', got.power, tensor([8, -1 / 64]));
  expect(Math.abs(got.std.item() - 2 ** -20)).toBeLessThan(4 * 2 ** -30);
  expect([got.any.any().item(), got.all.all().item(), got.rest.shape]).toEqual([false, true, [0]]);
});

describe('cast', () => {
  const values = [0, 1, -1, 2.75, -2.75, 0.1875, -0.3125, 8000.5, -8192];
  const signed = (x, width) => x.toArray().map((n) => Number(BigInt.asIntN(width, n)));

  test.each([real, small].map((type) => [String(type), type]))('from %s', (_, type) => {
    const scene = new Scene();
    const x = scene.secret(values, type);
    const targets = { real, small, coarse: fixed(14, 2), ring64: 'ring64', ring128: 'ring128', bit: 'bit' }; // prettier-ignore
    const got = scene.open(Object.fromEntries(Object.entries(targets).map(([name, to]) => [name, x.cast(to)]))); // prettier-ignore
    expect([got.real.toArray(), got.small.toArray()]).toEqual([values, values]);
    expect(got.coarse.toArray()).toEqual(values.map((p) => Math.round(4 * p) / 4));
    const whole = values.map((p) => Math.trunc(p) + 0);
    expect([signed(got.ring64, 64), signed(got.ring128, 128)]).toEqual([whole, whole]);
    expect(got.bit.toArray()).toEqual(values.map((p) => p !== 0));
  });

  test('between the rings, the sign is kept or the top is dropped, as at a host', () => {
    const words = [0n, 1n, 2n ** 63n - 1n, 2n ** 63n, 2n ** 64n - 1n, ...new Random(4).bits('u64', [200]).toArray()]; // prettier-ignore
    const scene = new Scene();
    const x = scene.secret(tensor(words, { dtype: 'u64' }), 'ring64');
    const got = scene.open({
      wide: x.cast('ring128'),
      atHost: x.reveal(a).cast('ring128'),
      back: x.cast('ring128').mul(3).cast('ring64'),
      real: x.cast(real),
    });
    const expected = words.map((n) => BigInt.asUintN(128, BigInt.asIntN(64, n)));
    expect([got.wide.toArray(), got.atHost.toArray()]).toEqual([expected, expected]);
    expect(got.back.toArray()).toEqual(words.map((n) => BigInt.asUintN(64, 3n * n)));
    expect(got.real.toArray()).toEqual(words.map((n) => Number(BigInt.asIntN(64, n))));
  });
});
