// The error bounds of docs/secure-numbers.md, over each type's whole range.
import { tensor } from 'lazuli';
import { fixed } from 'lazuli/secure';
import { startEngine } from '../api/support/engine.mjs';
import { Random } from '../api/support/random.mjs';
import { a, everyone, pair, Scene } from './support/parties.mjs';

beforeAll(() => startEngine());

const ring64 = { ring: 'ring64' };
const TYPES = [
  fixed(),
  fixed(24, 40),
  fixed(14, 23, ring64),
  // The corners: most fraction bits, most integer bits, and none to spare.
  fixed(2, 62),
  fixed(88, 8),
  fixed(6, 28, ring64),
  fixed(40, 8, ring64),
  fixed(9, 0, ring64),
];
const COUNT = 600;

describe.each(TYPES.map((type) => [String(type), type]))('%s', (_, type) => {
  const { integerBits, fractionBits } = type;
  const unit = 2 ** -fractionBits;
  const bound = 2 ** (integerBits - 1);
  const epsilon = type.ring === 'ring64' ? 2 ** -24 : 2 ** -49;
  const random = new Random(integerBits * 100 + fractionBits);

  const onGrid = (x) => Math.trunc(x / unit) * unit + 0;
  const fits = (x) => x >= -bound && x < bound;
  const fraction = () => (random.word() * 2 ** 21 + (random.word() >>> 11)) / 2 ** 53;
  const powers = Array.from({ length: integerBits + fractionBits }, (_, e) => unit * 2 ** e);
  const largest = onGrid(bound - Math.max(unit, bound * 2 ** -53));
  const edges = [0, largest, ...powers.flatMap((p) => [p, -p, p + unit, p - unit, unit - p])];
  // Every magnitude is as likely.
  const anyValue = () => onGrid(random.pick(powers) * fraction() * random.pick([-1, 1]));
  const values = [...edges.filter(fits), ...Array.from({ length: COUNT }, anyValue)];
  const between = (low, high) =>
    Array.from({ length: COUNT }, () => onGrid(low + (high - low) * fraction())).filter(fits);

  // f64 rounds a result as it leaves, and rounds the expected value once too.
  function expectWithin(got, expected, units, allowance = () => 0) {
    expect(got.size).toBe(expected.length);
    const wrong = [...got.data()]
      .map((value, at) => ({ at, value, expected: expected[at] }))
      .filter(({ value, expected }) => {
        const slack = units * unit + allowance(Math.abs(expected)) + Math.abs(expected) * 2 ** -52;
        return !(Math.abs(value - expected) <= slack);
      });
    expect(wrong.slice(0, 5)).toEqual([]);
  }
  const relative = (size) => epsilon * size;

  function unary(inputs, build) {
    const scene = new Scene();
    return scene.open({ y: build(scene.secret(inputs, type)) }).y;
  }

  function binary(name, exact, { isPublic = false } = {}) {
    const pairs = [...values, ...values, ...values]
      .map((y) => [random.pick(values), y])
      .concat([
        [1000, 3],
        [-1000, 3],
        [-bound, 1],
        [largest, -1],
        [-bound, -bound],
      ]) // prettier-ignore
      .filter(([x, y]) => fits(x) && fits(y) && fits(exact(x, y)));
    const [xs, ys] = [0, 1].map((side) => pairs.map((both) => both[side]));
    const scene = new Scene();
    const y = isPublic ? everyone.constant(tensor(ys), type) : scene.secret(ys, type);
    return [
      scene.open({ z: scene.secret(xs, type)[name](y) }).z,
      pairs.map(([p, q]) => exact(p, q)),
    ];
  }

  test('sharing, sums, signs and comparisons are exact', () => {
    const others = random.shuffled(values).map((y, i) => (i % 5 === 0 ? values[i] : y));
    const scene = new Scene();
    const [x, y] = [scene.secret(values, type), scene.secret(others, type)];
    const got = scene.open({
      x,
      back: x.add(y).sub(y),
      pair: pair.share(x).add(y.reveal(a)).sub(pair.share(y)),
      relu: x.relu(),
      abs: x.abs(),
      less: x.less(y),
      equal: x.equal(y),
      maximum: x.maximum(y),
    });
    for (const name of ['x', 'back', 'pair']) expect(got[name].toArray()).toEqual(values);
    expect(got.relu.toArray()).toEqual(values.map((p) => Math.max(p, 0)));
    expect(got.abs.toArray()).toEqual(values.map(Math.abs));
    expect(got.less.toArray()).toEqual(values.map((p, i) => p < others[i]));
    expect(got.equal.toArray()).toEqual(values.map((p, i) => p === others[i]));
    expect(got.maximum.toArray()).toEqual(values.map((p, i) => Math.max(p, others[i])));
  });

  test.each([false, true])('a product is within one unit (public: %s)', (isPublic) => {
    expectWithin(...binary('mul', (x, y) => x * y, { isPublic }), 1);
  });

  test('a matrix product is rounded once', () => {
    const size = Math.sqrt(bound / 50);
    const [xs, ys] = [between(-size, size).slice(0, 500), between(-size, size).slice(0, 50)];
    const units = (x) => BigInt(x / unit);
    const row = (i) => ys.reduce((sum, y, k) => sum + units(xs[50 * i + k]) * units(y), 0n);
    const scene = new Scene();
    const z = scene.secret(xs, type).reshape([10, 50]).matmul(scene.secret(ys, type));
    const expected = Array.from({ length: 10 }, (_, i) => Number(row(i)) * unit * unit);
    expectWithin(scene.open({ z }).z, expected, 1);
  });

  test.each([false, true])('division (public divisor: %s)', (isPublic) => {
    expectWithin(...binary('div', (x, y) => x / y, { isPublic }), 4, relative);
  });

  test('a scalar factor or divisor is not rounded to the type', () => {
    const factors = [0.1, -1 / 3, 0.5, 1e-9, 1e-30, -1, 0, 1.7, 1000.001, largest].filter(fits);
    const divisors = [3, -7, 1e6, 1e40, 1.5, unit];
    const cases = [
      ...factors.map((factor) => [(x) => x.mul(factor), (x) => x * factor]),
      ...divisors.map((divisor) => [(x) => x.div(divisor), (x) => x / divisor]),
    ];
    for (const [build, exact] of cases) {
      const inputs = values.filter((x) => fits(exact(x)));
      expectWithin(unary(inputs, build), inputs.map(exact), 4, relative);
    }
  });

  test('a mean is right even where the sum is out of range', () => {
    const inputs = between(bound / 2, bound).slice(0, 300);
    const mean = Number(inputs.reduce((sum, x) => sum + BigInt(x / unit), 0n)) * (unit / 300);
    const got = unary([inputs, inputs.map((x) => -x)], (x) => x.mean(1)); // prettier-ignore
    expectWithin(got, [mean, -mean], 4, relative);
  });

  test('sqrt', () => {
    const inputs = values.filter((x) => x >= 0);
    expectWithin(unary(inputs, (x) => x.sqrt()), inputs.map(Math.sqrt), 2, relative); // prettier-ignore
  });

  test('log', () => {
    const inputs = [...values, ...between(0.5, 2)].filter((x) => x > 0);
    const allowance = (size) => epsilon * (1 + size);
    expectWithin(unary(inputs, (x) => x.log()), inputs.map(Math.log), 2, allowance); // prettier-ignore
  });

  test('tanh', () => {
    const inputs = [...values, ...between(-25, 25)];
    expectWithin(unary(inputs, (x) => x.tanh()), inputs.map(Math.tanh), 2, () => 2 * epsilon); // prettier-ignore
  });

  test('sign, floor, ceil and clamp are exact', () => {
    const scene = new Scene();
    const x = scene.secret(values, type);
    const got = scene.open({ sign: x.sign(), floor: x.floor(), ceil: x.ceil(), clamp: x.clamp(-1, 1) }); // prettier-ignore
    const clamp = (p) => Math.min(Math.max(p, -1), 1);
    for (const [name, exact] of Object.entries({
      sign: Math.sign,
      floor: Math.floor,
      ceil: Math.ceil,
      clamp,
    }))
      // prettier-ignore
      expect([name, got[name].toArray()]).toEqual([name, values.map((p) => exact(p) + 0)]);
  });

  test('exp, down to the least value', () => {
    const span = between(-(fractionBits + 4) * Math.LN2, integerBits * Math.LN2);
    const inputs = [...values, ...span].filter((x) => fits(Math.exp(x)));
    expectWithin(unary(inputs, (x) => x.exp()), inputs.map(Math.exp), 3, relative); // prettier-ignore
  });

  test('sigmoid', () => {
    const inputs = [...values, ...between(-45, 45)];
    const expected = inputs.map((x) => 1 / (1 + Math.exp(-x)));
    expectWithin(unary(inputs, (x) => x.sigmoid()), expected, 2, () => epsilon); // prettier-ignore
  });

  test.each([1, 3, 700])('softmax and logSoftmax of %i', (length) => {
    const spread = (reach) => () => onGrid(Math.min(reach, largest) * (2 * fraction() - 1));
    const rows = [anyValue, spread(1), spread(20), spread(Infinity), () => largest].map((next) =>
      Array.from({ length }, next),
    );
    const logs = rows.flatMap((row) => {
      const shifted = row.map((x) => x - Math.max(...row));
      const total = shifted.reduce((sum, x) => sum + Math.exp(x), 0);
      return shifted.map((x) => x - Math.log(total));
    });
    const scene = new Scene();
    const x = scene.secret(rows, type);
    const got = scene.open({ plain: x.transpose().softmax(0).transpose(), log: x.logSoftmax() });
    expectWithin(got.plain, logs.map(Math.exp), 4, () => epsilon * (1 + length / 8));
    expectWithin(got.log, logs, 4, () => epsilon * (2 + length / 4));
  });

  test('argmax over 700 entries gives the first maximum', () => {
    const places = [0, 255, 256, 511, 698, 699];
    const rows = places.map((place) =>
      Array.from({ length: 700 }, (_, at) =>
        at === place || at === 699 ? largest : Math.min(anyValue(), onGrid(largest / 2)),
      ),
    );
    rows[0][1] = -bound;
    expect(unary(rows, (x) => x.argmax(1)).toArray()).toEqual(places.map(BigInt));
  });
});

test('truncation rounds up with the probability of what it drops', () => {
  const type = fixed(8, 4);
  const scene = new Scene();
  const x = scene.secret(new Array(40_000).fill(-0.25), type);
  const products = scene.open({ y: x.mul(x.sub(0.0625)) }).y.data();
  // 5/64 is a quarter of the way from 1/16 to 2/16. The allowance is over nine standard deviations.
  expect(new Set(products)).toEqual(new Set([1 / 16, 2 / 16]));
  expect(Math.abs(products.filter((y) => y === 2 / 16).length - 10_000)).toBeLessThan(800);
});

test('inputs, constants and scalars all round to the nearest, and ties to even', () => {
  const type = fixed(8, 2);
  const [given, rounded] = [
    [0.625, 0.375, -0.625, -0.375, 1.3],
    [0.5, 0.5, -0.5, -0.5, 1.25],
  ];
  const scene = new Scene();
  const x = scene.secret(tensor(given, { dtype: 'f32' }), type);
  const zero = x.sub(x).slice(0);
  const got = scene.open({
    input: x,
    constant: zero.add(everyone.constant(tensor(given), type)),
    ...given.map((scalar) => zero.add(scalar)),
  });
  expect(got.input.toArray()).toEqual(rounded);
  expect(got.constant.toArray()).toEqual(rounded);
  expect(given.map((_, at) => got[at].item())).toEqual(rounded);
});
