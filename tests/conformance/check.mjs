// Runs conformance cases against the package, which is passed in as `lib`. This works in browsers too.

const PARTS = { c64: 'f32', c128: 'f64' };
const EPSILON = { bf16: 2 ** -7, f16: 2 ** -10, f32: 2 ** -23, f64: 2 ** -52 };
const SMALLEST = { bf16: 2 ** -133, f16: 2 ** -24, f32: 2 ** -149, f64: Number.MIN_VALUE };

export const MODES = [
  'plain',
  'strided',
  'offset',
  'skeleton',
  'offset-skeleton',
  'symbolic',
  'mapped',
];

// The code of other groups spells out sizes that must match its inputs'.
const GENERIC_GROUPS = [
  'elementwise',
  'functions',
  'reduce',
  'matmul',
  'fusion',
  'ordered',
  'u128',
  'symbolic',
  'einsum',
  'linalg',
  'statistics',
  'complex',
  'bf16',
  'everyday',
];

export const parseCases = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
export const groupOf = (test) => test.id.split('/')[0];

const usesSlots = (mode) => mode.endsWith('skeleton') || mode === 'symbolic';

export function applies(test, mode) {
  if (mode === 'plain') return true;
  if (test.when === 'build') return false;
  if (mode === 'mapped' && test.inputs.length === 0) return false;
  const isTraced = usesSlots(mode) || mode === 'mapped';
  if (isTraced && test.runsAtOnce) return false;
  if (isTraced && /\.(cache|packed|nonzero|filter|unique|uniqueAll)\(/.test(test.code))
    return false;
  return (
    mode !== 'symbolic' ||
    (GENERIC_GROUPS.includes(groupOf(test)) && !test.code.startsWith('a.broadcast('))
  );
}

const decode = ({ dtype, data }) =>
  data.map(['i64', 'u64', 'u128'].includes(dtype) ? BigInt : Number);

function elementsOf(input) {
  if (input.dtype === 'bool') return input.data;
  const data = decode(input);
  if (!(input.dtype in PARTS)) return data;
  return Array.from({ length: data.length / 2 }, (_, i) => ({
    re: data[2 * i],
    im: data[2 * i + 1],
  }));
}

function makeInput(lib, input, mode) {
  const { dtype, shape } = input;
  const plain = lib.tensor(elementsOf(input), { dtype, shape });
  if (mode === 'offset') {
    // Contiguous, but an odd number of elements into its data.
    const padded = plain.reshape([plain.size]).pad([3, 1], { value: 1 }).materialize();
    return padded
      .slice([3, 3 + plain.size])
      .reshape(shape)
      .materialize();
  }
  if (mode !== 'strided' || shape.length === 0) return plain;
  // The same values, stored transposed and reversed, so strides and offset are both unusual.
  return plain.flip(0).transpose().asContiguous().materialize().transpose().flip(0).materialize();
}

function makeOperand(lib, input, mode) {
  if (!usesSlots(mode)) return makeInput(lib, input, mode);
  // Equal sizes share a symbol. A symbol never broadcasts, so 1 stays a number.
  const sizeFor = (size) => (mode === 'symbolic' && size !== 1 ? lib.dim(`n${size}`) : size);
  return lib.slot(input.shape.map(sizeFor), input.dtype);
}

/** Builds a case under `vmap`, over some of its operands, and takes the second of two examples. */
function buildMapped(lib, test, build, operands) {
  const choice = 1 + (Number(test.id.split('/')[1]) % (2 ** operands.length - 1));
  const inAxes = operands.map((_, at) => ((choice >> at) & 1 ? -1 : null));
  const batches = operands.map((x, at) => (inAxes[at] === null ? x : lib.stack([x, x], -1)));
  const results = lib.vmap((...examples) => build(lib, ...examples), { inAxes })(...batches);
  return results.map((result) => result.slice(1));
}

async function run(lib, test, mode, roots, operands, device) {
  if (!usesSlots(mode)) {
    if (device) return lib.materializeAsync(roots, { device });
    // A small graph has a plan the first time, and then runs from a tape.
    if (mode === 'plain') lib.scope(() => void lib.materialize(roots));
    return lib.materialize(roots);
  }
  const skeleton = lib.intoSkeleton(roots, operands);
  const inputs = test.inputs.map((input) =>
    makeInput(lib, input, mode === 'offset-skeleton' ? 'offset' : 'strided'),
  );
  if (!device) return skeleton.run(inputs);
  if (mode === 'symbolic') {
    // So that the case itself meets a schedule that was built for other sizes, if those are valid.
    const others = test.inputs.map(({ dtype, shape }) =>
      lib
        .zeros(
          shape.map((size) => (size === 1 ? 1 : size + 3)),
          { dtype },
        )
        .materialize(),
    );
    await skeleton.runAsync(others, { device }).catch(() => undefined);
  }
  return skeleton.runAsync(inputs, { device });
}

/** What is wrong with `actual`, or undefined. */
export function difference(actual, expected, { ulps = 0, atol = 0, eitherZero = false } = {}) {
  const { dtype, shape } = expected;
  if (actual.dtype !== dtype) return `dtype ${actual.dtype}, expected ${dtype}`;
  if (`${actual.shape}` !== `${shape}`) return `shape [${actual.shape}], expected [${shape}]`;
  const [got, want] = [actual.data(), decode(expected)];
  if (got.length !== want.length) return `${got.length} values, expected ${want.length}`;
  const float = PARTS[dtype] ?? dtype;
  const sizeAt = (i) =>
    Math.max(
      Math.abs(want[i]),
      dtype in PARTS && Number.isFinite(want[i ^ 1]) ? Math.abs(want[i ^ 1]) : 0,
    );
  const allowance = (i) => atol + ulps * Math.max(EPSILON[float] * sizeAt(i), SMALLEST[float]);
  const isClose = (x, y, i) => {
    if (Object.is(x, y)) return true;
    // Where terms may cancel, as `atol` says, a zero's sign depends on their order.
    if (x === y) return eitherZero || atol > 0;
    return float in EPSILON && Number.isFinite(y) && Math.abs(x - y) <= allowance(i);
  };
  const spell = (x) => (Object.is(x, -0) ? '-0' : x);
  const at = want.findIndex((value, i) => !isClose(got[i], value, i));
  return at < 0 ? undefined : `element ${at} is ${spell(got[at])}, expected ${spell(want[at])}`;
}

/** Runs one case in one mode, and with a `device` asynchronously. Resolves to what went wrong, or undefined. */
export async function check(lib, test, mode, device) {
  const build = new Function('lib', 'a', 'b', 'c', `return [${test.code}].flat();`);
  let stage = 'build';
  try {
    const operands = test.inputs.map((input) => makeOperand(lib, input, mode));
    const roots =
      mode === 'mapped' ? buildMapped(lib, test, build, operands) : build(lib, ...operands);
    stage = 'run';
    const results = await run(lib, test, mode, roots, operands, device);
    if (test.error) return `no error, expected ${test.error}`;
    return test.outputs.map((output, i) => difference(results[i], output, test)).find(Boolean);
  } catch (error) {
    if (test.error && error.code === test.error && stage === test.when) return undefined;
    const wanted = test.error ? `; expected ${test.error} at ${test.when}` : '';
    return `${error.code ?? error.name} at ${stage}: ${error.message}${wanted}`;
  }
}

/** Runs each case in each mode that applies to it. Resolves to a count of passes and a line for each failure. */
export async function runCases(lib, cases, modes, device) {
  const outcome = { passed: 0, failures: [] };
  for (const test of cases) {
    for (const mode of modes.filter((candidate) => applies(test, candidate))) {
      const fault = await check(lib, test, mode, device);
      const inputs = test.inputs.map(({ dtype, shape }) => `${dtype}[${shape}]`).join(' ');
      if (fault)
        outcome.failures.push(
          `${test.id} (${mode}) ${test.code.slice(0, 120)} on ${inputs}: ${fault}`,
        );
      else outcome.passed++;
    }
  }
  return outcome;
}
