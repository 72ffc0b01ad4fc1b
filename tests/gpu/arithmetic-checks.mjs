// Elementwise f32 arithmetic against JavaScript's. A double's sum, product, quotient or root, rounded
// to f32, is the correctly rounded one.
import { assert, onGpu, useNewDevice } from './compare.mjs';

const { fround } = Math;
const SMALLEST = 2 ** -149;
const SMALLEST_NORMAL = 2 ** -126;
const LARGEST = 2 ** 128 - 2 ** 104;
const EDGES = [0, SMALLEST, 3e-39, SMALLEST_NORMAL, 2 ** -95, 2 ** -64, 1e-4, 0.5, 0.99999994, 1, 1.0000001, 2.5, 41, 88.7, 90, 103, 2 ** 23 + 1, 1e30, LARGEST, Infinity, NaN].flatMap((x) => [x, -x]); // prettier-ignore
const COUNT = 20_000;

/** Seeded floats, with every bit pattern as likely. */
function anyFloats(seed) {
  let state = seed;
  const words = Uint32Array.from({ length: COUNT }, () => {
    state ^= state << 13;
    state ^= state >>> 17;
    return (state ^= state << 5);
  });
  return new Float32Array(words.buffer);
}

/** Seeded floats from 0 to 1. */
const fractions = (seed) => Array.from(new Uint32Array(anyFloats(seed).buffer), (w) => w / 2 ** 32);

/** Every pair of edges, then unrelated pairs, pairs of like size, and whole multiples. */
function pairs() {
  const [left, right, near] = [anyFloats(1), anyFloats(2), fractions(3)];
  const wholes = Array.from({ length: 1000 }, (_, i) => i + 1);
  return [
    [
      ...EDGES.flatMap((x) => EDGES.map(() => x)),
      ...left,
      ...left,
      ...wholes,
      ...wholes.map((n) => n * n),
    ],
    [
      ...EDGES.flatMap(() => EDGES),
      ...right,
      ...left.map((x, i) => x * (4 * near[i] - 2)),
      ...wholes,
      ...wholes,
    ],
  ].map((values) => Float32Array.from(values));
}

/** With no `allowance`, the values must be identical, and so must the signs of zeros in any case. */
function assertValues(label, actual, inputs, reference, allowance = () => 0) {
  actual.data().forEach((got, i) => {
    const operands = inputs.map((input) => input[i]);
    const want = reference(...operands);
    const isClose = got !== fround(want) && Math.abs(got - want) <= allowance(want);
    if (Object.is(got, fround(want)) || isClose) return;
    assert(
      false,
      `${label} of ${operands} is ${Object.is(got, -0) ? '-0' : got}, expected ${want}`,
    );
  });
}

/** Each entry of `table` is a graph of the inputs, and the same function of numbers. */
async function assertTable(lib, table, inputs, allowance) {
  const tensors = inputs.map((input) => lib.tensor(input));
  for (const [label, [build, reference]] of Object.entries(table)) {
    const [result] = await onGpu(lib, label, [build(...tensors)]);
    assertValues(label, result, inputs, reference, allowance);
  }
}

const QUOTIENTS_AND_ROOTS = {
  div: [(a, b) => a.div(b), (a, b) => a / b],
  sqrt: [(a) => a.sqrt(), Math.sqrt],
};

function roundToEven(x) {
  const up = Math.round(x);
  return up - x === 0.5 && up % 2 !== 0 ? up - 1 : up;
}

export async function exactArithmetic(lib) {
  const exact = {
    ...QUOTIENTS_AND_ROOTS,
    mul: [(a, b) => a.mul(b), (a, b) => a * b],
    add: [(a, b) => a.add(b), (a, b) => a + b],
    sub: [(a, b) => a.sub(b), (a, b) => a - b],
    neg: [(a) => a.neg(), (a) => -a],
    abs: [(a) => a.abs(), Math.abs],
    sign: [(a) => a.sign(), (a) => Math.sign(a) + 0],
    floor: [(a) => a.floor(), Math.floor],
    ceil: [(a) => a.ceil(), Math.ceil],
    trunc: [(a) => a.trunc(), Math.trunc],
    round: [(a) => a.round(), roundToEven],
  };
  await assertTable(lib, exact, pairs());

  const words = anyFloats(4).buffer;
  const cast = { cast: [(a) => a.cast('f32'), (a) => a] };
  for (const Integers of [Int32Array, Uint32Array])
    await assertTable(lib, cast, [new Integers(words)]);
}

// Each of these is an identity of real numbers, which a shader compiler may apply to floats.
export async function nothingIsFolded(lib) {
  const table = {
    'y - y': [(y) => y.sub(y), (y) => y - y],
    'y / y': [(y) => y.div(y), (y) => y / y],
    'y * mask': [(y, c) => y.mul(c.greater(0)), (y, c) => y * (c > 0)],
    'y * 0 + 0': [(y) => y.mul(0).add(0), (y) => y * 0 + 0],
    'y + c - c': [(y, c) => y.add(c).sub(c), (y, c) => fround(y + c) - c],
    '-(y - c)': [(y, c) => y.sub(c).neg(), (y, c) => -(y - c)],
    'y * y - c': [(y, c) => y.mul(y).sub(c), (y, c) => fround(y * y) - c],
    'sqrt(y)²': [
      (y) => y.sqrt().mul(y.sqrt()).equal(y),
      (y) => +(fround(fround(Math.sqrt(y)) ** 2) === y),
    ],
  };
  await assertTable(lib, table, pairs());
}

const fourUlps = (want) =>
  4 * Math.max(SMALLEST, 2 ** (Math.floor(Math.log2(Math.abs(want))) - 23));

// This series has no negative term to cancel.
function erf(x) {
  if (!(Math.abs(x) < 5)) return Math.sign(x);
  let [sum, term] = [x, x];
  for (let n = 1; n < 100; n++) sum += term *= (2 * x * x) / (2 * n + 1);
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum;
}

const FUNCTIONS = {
  log: [(x) => x.log(), Math.log],
  log2: [(x) => x.log2(), Math.log2],
  log1p: [(x) => x.log1p(), Math.log1p],
  exp: [(x) => x.exp(), Math.exp],
  tanh: [(x) => x.tanh(), Math.tanh],
  sigmoid: [(x) => x.sigmoid(), (x) => 1 / (1 + Math.exp(-x))],
  erf: [(x) => x.erf(), erf],
  ...Object.fromEntries(
    ['expm1', 'log10', 'sin', 'cos', 'tan', 'asin', 'acos', 'atan', 'sinh', 'cosh'].map((name) => [
      name,
      [(x) => x[name](), Math[name]],
    ]),
  ),
};

function functionArguments() {
  const around = (centre, reach) => fractions(5).map((u) => centre + reach * (2 * u - 1));
  const ranges = [around(0, 110), around(0, 4), around(1, 0.5), around(1, 1e-4)];
  return Float32Array.from([EDGES, [...anyFloats(6)], ...ranges].flat());
}

export async function functions(lib) {
  await assertTable(lib, FUNCTIONS, [functionArguments()], fourUlps);
  // Where JavaScript gives NaN for a power of 1, C gives 1.
  const power = (a, b) => (a === 1 || (a === -1 && Math.abs(b) === Infinity) ? 1 : a ** b);
  const ofTwo = { pow: [(a, b) => a.pow(b), power], atan2: [(a, b) => a.atan2(b), Math.atan2] };
  await assertTable(lib, ofTwo, pairs(), fourUlps);
  const powers = Float32Array.from({ length: 277 }, (_, i) => 2 ** (i - 149));
  await assertTable(lib, { log2: FUNCTIONS.log2 }, [powers]);

  const p = lib.tensor([0, -90], { dtype: 'f32' }).softmax();
  const [entropy] = await onGpu(lib, 'entropy', [p.mul(p.log()).sum()]);
  const error = entropy.item() / (-90 * Math.exp(-90)) - 1;
  assert(Math.abs(error) < 1e-5, `the entropy is ${entropy.item()}`);
}

// NumPy's answers.
export async function signedZeros(lib) {
  const zeros = (shape) => lib.full(shape, -0, { dtype: 'f32' }).materialize();
  const row = zeros([5001]);
  const cases = [
    ['sum', row.sum(), 0],
    ['prod', row.prod(), -0],
    ['max', row.max(), -0],
    ['min', row.min(), -0],
    ['a cast to f16', row.cast('f16'), -0],
    ['a dot product', zeros([2, 9]).matmul(lib.ones([9, 2], { dtype: 'f32' })), 0],
  ];
  for (const [label, root, want] of cases) {
    const [got] = (await onGpu(lib, label, [root]))[0].data();
    assert(Object.is(got, want), `${label} of -0 has the wrong sign`);
  }
}

// Software adapters divide exactly. Real ones may be 2.5 ulp off, and their roots a little more.
export async function roughDevice(lib, gpu) {
  const device = await useNewDevice(lib, gpu);
  const createShaderModule = device.createShaderModule.bind(device);
  const roughen = `fn roughen(x: f32) -> f32 {
    let bits = bitcast<u32>(x);
    return select(bitcast<f32>(bits + ((bits * 2654435761u) >> 16u) % 9u - 4u), x, x == 0.0);
  }`;
  let roughened = 0;
  device.createShaderModule = ({ code }) => {
    const rough = code.replace(/(fn rough\w+\(.*return )(.*);/g, (_, head, value) => {
      roughened++;
      return `${head}roughen(${value});`;
    });
    return createShaderModule({ code: rough + roughen });
  };
  await assertTable(lib, QUOTIENTS_AND_ROOTS, pairs());
  assert(roughened === 3, `${roughened} operations were made rough`);
}
