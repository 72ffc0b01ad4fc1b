// Assembles a WebAssembly loop of f32x4 multiply-adds that touches no memory.

const TYPE = { i32: 0x7f, f32: 0x7d, v128: 0x7b, function: 0x60, none: 0x40 };
const SECTION = { type: 1, function: 3, export: 7, code: 10 };
const HEADER = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];

const leb128 = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...leb128(value >> 7)]);
const vector = (items) => [...leb128(items.length), ...items.flat()];
const section = (id, entry) => [id, ...vector(vector([entry]))];

const get = (local) => [0x20, local];
const set = (local) => [0x21, local];
const tee = (local) => [0x22, local];
const f32 = (value) => [0x43, ...new Uint8Array(Float32Array.of(value).buffer)];
const simd = (opcode) => [0xfd, ...leb128(opcode)];
const LOOP = [0x03, TYPE.none];
const END = 0x0b;
const REPEAT_IF_NONZERO = [0x0d, 0];
const DECREMENT = [0x41, 1, 0x6b];
const SPLAT = simd(0x13);
const FIRST_LANE = [...simd(0x1f), 0];
const ADD = simd(0xe4);
const MUL = simd(0xe6);
const RELAXED_MADD = simd(0x105);

// Twelve hide the latency of two multiply-add ports, and with the two operands still fit in the
// sixteen vector registers of x86.
const ACCUMULATORS = 12;
// Makes the loop's counter and V8's interrupt check negligible.
const UNROLL = 8;

export const FLOPS_PER_ITERATION = ACCUMULATORS * UNROLL * 4 * 2;

// The module exports `spin(iterations, x, y)`. Taking x and y at run time, and returning a value
// that depends on every accumulator, leaves the compiler nothing to fold or drop.
function assemble(relaxed) {
  const [iterations, scalarX, scalarY, x, y] = [0, 1, 2, 3, 4];
  const accumulators = Array.from({ length: ACCUMULATORS }, (_, index) => y + 1 + index);
  // The unfused form multiplies the accumulator, since x * y alone would be hoisted.
  const step = (sum) =>
    relaxed
      ? [get(x), get(y), get(sum), RELAXED_MADD, set(sum)]
      : [get(sum), get(x), MUL, get(y), ADD, set(sum)];
  const body = [
    vector([[2 + ACCUMULATORS, TYPE.v128]]),
    [get(scalarX), SPLAT, set(x), get(scalarY), SPLAT, set(y)],
    accumulators.map((sum) => [f32(sum), SPLAT, set(sum)]),
    LOOP,
    Array(UNROLL).fill(accumulators.map(step)),
    [get(iterations), DECREMENT, tee(iterations), REPEAT_IF_NONZERO],
    END,
    [get(x), accumulators.map((sum) => [get(sum), ADD]), FIRST_LANE],
    END,
  ].flat(Infinity);
  const signature = [
    TYPE.function,
    ...vector([TYPE.i32, TYPE.f32, TYPE.f32]),
    ...vector([TYPE.f32]),
  ];
  return Uint8Array.from([
    ...HEADER,
    ...section(SECTION.type, signature),
    ...section(SECTION.function, [0]),
    ...section(SECTION.export, [...vector([...new TextEncoder().encode('spin')]), 0, 0]),
    ...section(SECTION.code, vector(body)),
  ]);
}

export function hasRelaxedSimd() {
  return WebAssembly.validate(assemble(true));
}

/** Resolves to `spin(iterations)`, which uses relaxed_madd where the runtime has it. */
export async function compileMultiplyAddLoop() {
  const { instance } = await WebAssembly.instantiate(assemble(hasRelaxedSimd()));
  // These operands keep every accumulator normal and finite; subnormals would be slow.
  return (iterations) => instance.exports.spin(iterations, 0.5, 0.25);
}
