// Float functions stay within 4 ulp of the true value, over their whole range.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { arange, concat, tensor } from 'lazuli';
import { expectBits } from './support/compare.mjs';
import { startEngine } from './support/engine.mjs';
import { Random } from './support/random.mjs';
import { ulpAt } from './support/reference.mjs';

await startEngine();
// Globals are slow to reach from inside Jest's sandbox.
const { Math, Number, Object } = globalThis;

/** By a series without cancellation. From 4.5 on, it is 1 to well beyond f32's precision. */
function erf(x) {
  if (!(Math.abs(x) < 4.5)) return Math.sign(x);
  let total = x;
  for (let n = 1, term = x; Math.abs(term) > 1e-14 * Math.abs(total); n++) {
    term *= (2 * x * x) / (2 * n + 1);
    total += term;
  }
  return (total * Math.exp(-x * x) * 2) / Math.sqrt(Math.PI);
}

const IN_MATH = 'exp expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh'.split(
  ' ',
);
const UNARY = {
  ...Object.fromEntries(IN_MATH.map((name) => [name, Math[name]])),
  erf,
  sigmoid: (x) => 1 / (1 + Math.exp(-x)),
};

/** The largest of `errorAt` over the results, and where it is. */
function expectWithin4(inputs, errorAt) {
  let worst = { ulps: 0 };
  for (let i = 0; i < inputs.length; i++) {
    const ulps = errorAt(i);
    if (ulps > worst.ulps) worst = { ulps, at: inputs[i] };
  }
  expect(worst.ulps <= 4 ? 'within 4 ulp' : worst).toBe('within 4 ulp');
}

function ulpsFrom(actual, nearest, excess, dtype) {
  if (!Number.isFinite(nearest) || !Number.isFinite(actual))
    return Object.is(actual, nearest) ? 0 : Infinity;
  return Math.abs((actual - nearest) / ulpAt(nearest, dtype) - excess);
}

function f32Error(actual, truth) {
  const nearest = Math.fround(truth);
  return ulpsFrom(actual, nearest, (truth - nearest) / ulpAt(nearest, 'f32'), 'f32');
}

describe('f32, against Math in f64', () => {
  const random = new Random(1);
  const count = Number(process.env.LAZULI_ACCURACY_SAMPLES ?? 30_000);
  const turns = random
    .whole('f64', [count / 4], -1e5, 1e5)
    .mul(Math.PI / 2)
    .cast('f32');
  const x = concat([
    random.bits('f32', [count]),
    ...[1.1, 10, 110].map((bound) => random.uniform('f32', [count], -bound, bound)),
    random.uniform('f32', [count / 4], 0.999, 1.001),
    random.awkward('f32', [99]),
    turns,
    // Where angles change from being reduced in f32 to being reduced in f64.
    random.uniform('f32', [count / 4], 5000, 8000),
    arange(4200, { dtype: 'f64' })
      .mul(Math.PI / 2)
      .cast('f32'),
  ]).materialize();
  const inputs = x.data();

  test.each(Object.entries(UNARY))('%s', (name, truth) => {
    const results = x[name]().data();
    expectWithin4(inputs, (i) => f32Error(results[i], truth(inputs[i])));
  });

  // JavaScript alone makes NaN of 1 to a power that is not finite.
  const pow = (a, b) => (a === 1 || (a === -1 && Math.abs(b) === Infinity) ? 1 : a ** b);

  test.each([
    ['pow', pow],
    ['atan2', Math.atan2],
  ])('%s', (name, truth) => {
    const others = random.shuffled(inputs);
    const results = x[name](tensor(others, { dtype: 'f32' })).data();
    expectWithin4(inputs, (i) => f32Error(results[i], truth(inputs[i], others[i])));
  });

  test.each([-4, -2.5, -1.5, -1, -0.5, 0, 0.5, 1.5, 2, 3, 3.5, 4, 5, 6])('pow(%d)', (exponent) => {
    const results = x.pow(exponent).data();
    expectWithin4(inputs, (i) => f32Error(results[i], pow(inputs[i], exponent)));
  });
});

describe('f64, against long double', () => {
  const file = gunzipSync(
    readFileSync(
      process.env.LAZULI_F64_FUNCTIONS ?? new URL('fixtures/f64-functions.bin.gz', import.meta.url),
    ),
  );
  const start = file.indexOf('\n') + 1;
  const names = JSON.parse(file.subarray(0, start));
  const numbers = new Float64Array(new Uint8Array(file.subarray(start)).buffer);
  const count = numbers.length / names.length / 4;

  test.each(names)('%s', (name) => {
    const first = 4 * count * names.indexOf(name);
    const [x, y, nearest, excess] = [0, 1, 2, 3].map((row) =>
      numbers.subarray(first + row * count, first + (row + 1) * count),
    );
    const results = (name in UNARY ? tensor(x)[name]() : tensor(x)[name](tensor(y))).data();
    expectWithin4(x, (i) => ulpsFrom(results[i], nearest[i], excess[i], 'f64'));
  });
});

test.each(['f32', 'f64'])(
  'arithmetic and sqrt of %s are correctly rounded, and keep the sign of zero',
  (dtype) => {
    const random = new Random(2);
    const [x, y] = [0, 1].map(() =>
      concat([
        random.bits(dtype, [9000]),
        random.uniform(dtype, [9000]),
        random.awkward(dtype, [2001]),
      ]),
    );
    const [a, b] = [x.data(), y.data()];
    const exact = {
      add: (p, q) => p + q,
      sub: (p, q) => p - q,
      mul: (p, q) => p * q,
      div: (p, q) => p / q,
      neg: (p) => -p,
      sqrt: Math.sqrt,
    };
    // Rounding an f64 result to f32 is the same as rounding once, for these operations.
    for (const [name, apply] of Object.entries(exact))
      expectBits(
        (apply.length === 2 ? x[name](y) : x[name]()).data(),
        a.map((p, i) => apply(p, b[i])),
        name,
      );
  },
);

test("a function's result does not depend on its neighbours in a vector", () => {
  for (const dtype of ['f32', 'f64']) {
    const random = new Random(3);
    const [ordinary, extreme] = [
      random.uniform(dtype, [2000, 1], -9, 9),
      random.bits(dtype, [2000, 1]),
    ];
    for (const name of Object.keys(UNARY)) {
      expectBits(
        concat([ordinary, extreme], 1)[name]().slice(null, 0).data(),
        ordinary[name]().data(),
        `${name} of ${dtype}`,
      );
    }
  }
});

test.each([
  ['f32', -37, 38],
  ['f64', -307, 308],
])('log10 of each power of ten is exact in %s', (dtype, least, greatest) => {
  const exponents = Array.from({ length: greatest - least + 1 }, (_, i) => least + i);
  const powers = exponents.map((exponent) => Number(`1e${exponent}`));
  expectBits(tensor(powers, { dtype }).log10().data(), exponents);
});
