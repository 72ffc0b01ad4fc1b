// WGSL for what is defined by a float's bits: order, signs and conversions.
//
// Shader compilers may assume that there is no NaN, infinity or -0, and may reorder arithmetic, and
// devices may flush subnormals. Integer operations have none of those freedoms.

export const BITS = /* wgsl */ `
const SIGN = 0x80000000u;
const SMALLEST_NORMAL = 0x00800000u;
const FRACTION = 0x007fffffu;
const ONE = 0x3f800000u;
const INFINITY = 0x7f800000u;
const NAN = 0x7fc00000u;

// The first uniform is always 0, which the compiler cannot know. So it can assume nothing of a
// float from fromBits, and can fold nothing through hidden.
fn zero() -> i32 { return u[0][0]; }
fn fromBits(bits: u32) -> f32 { return bitcast<f32>(bits ^ u32(zero())); }
fn hidden(x: f32) -> f32 { return fromBits(bitcast<u32>(x)); }

fn sizeOf(x: f32) -> u32 { return bitcast<u32>(x) & ~SIGN; }
fn sideOf(x: f32) -> u32 { return bitcast<u32>(x) & SIGN; }
fn negated(x: f32) -> f32 { return fromBits(bitcast<u32>(x) ^ SIGN); }
fn magnitude(x: f32) -> f32 { return fromBits(sizeOf(x)); }
fn isNan(x: f32) -> bool { return sizeOf(x) > INFINITY; }
fn isZero(x: f32) -> bool { return sizeOf(x) == 0u; }
fn isSpecial(size: u32) -> bool { return size - 1u >= INFINITY - 1u; } // zero, infinity or NaN

// Integers in the floats' order. The two zeros have one rank.
fn rank(x: f32) -> i32 { return select(i32(sizeOf(x)), -i32(sizeOf(x)), sideOf(x) != 0u); }
fn less(a: f32, b: f32) -> bool { return rank(a) < rank(b); }
fn withSideOf(x: f32, other: f32) -> f32 { return fromBits(sizeOf(x) | sideOf(other)); }

fn signOf(x: f32) -> f32 {
  return fromBits(select(ONE | sideOf(x), sizeOf(x), sizeOf(x) - 1u >= INFINITY));
}

// A normal number in place of a subnormal one, which rounds to the same whole numbers.
fn unflushed(x: f32) -> f32 {
  return fromBits(bitcast<u32>(x) | select(0u, SMALLEST_NORMAL, sizeOf(x) - 1u < FRACTION));
}

// The device's rounding of x, with the sign of x. From 2^23 on, there is nothing to round.
fn wholeLike(rounded: f32, x: f32) -> f32 {
  return fromBits(select(sizeOf(rounded), sizeOf(x), sizeOf(x) >= 0x4b000000u) | sideOf(x));
}

fn floorOf(x: f32) -> f32 { return wholeLike(floor(unflushed(x)), x); }

// Four elements in a row, each in a word of its own.
fn spreadBytes(word: u32) -> vec4u { return vec4u(word) >> vec4u(0, 8, 16, 24); }
fn spreadHalves(words: vec2u) -> vec4u { return words.xxyy >> vec4u(0, 16, 0, 16); }

fn straddling(low: vec4u, high: vec4u, skipped: u32) -> vec4u {
  let later = select(vec4u(low.zw, high.xy), vec4u(low.w, high.xyz), skipped == 3u);
  return select(later, vec4u(low.yzw, high.x), skipped == 1u);
}

fn fromBfloat(half: u32) -> f32 { return bitcast<f32>(half << 16u); }

fn toBfloat(x: f32) -> u32 {
  let bits = bitcast<u32>(x);
  let nearest = (bits + 0x7fffu + ((bits >> 16u) & 1u)) >> 16u;
  doubtIf(sizeOf(x) < INFINITY && (nearest & 0x7fffu) == 0x7f80u, OUT_OF_RANGE);
  return select(nearest, 0x7fc0u, isNan(x));
}

fn fromHalves(w: vec4u) -> vec4f { return vec4f(fromHalf(w.x), fromHalf(w.y), fromHalf(w.z), fromHalf(w.w)); }

fn fromHalf(half: u32) -> f32 {
  let size = half & 0x7fffu;
  var bits = (size << 13u) + 0x38000000u;
  if (size >= 0x7c00u) { bits |= INFINITY; }
  if (size < 0x400u) { bits = bitcast<u32>(f32(size) * 0x1p-24f); }
  return bitcast<f32>(bits | ((half & 0x8000u) << 16u));
}

fn toHalf(x: f32) -> u32 {
  let side = sideOf(x) >> 16u;
  let size = sizeOf(x);
  if (size >= 0x477ff000u) {
    doubtIf(size < INFINITY, OUT_OF_RANGE);
    return select(side | 0x7c00u, 0x7e00u, size > INFINITY);
  }
  if (size < 0x38800000u) { return side | u32(round(abs(x) * 0x1p24f)); }
  return side | ((size - 0x38000000u + 0xfffu + ((size >> 13u) & 1u)) >> 13u);
}

// WGSL may convert an integer to either float beside it. Each half is exact, so this rounds once.
fn joined(high: f32, low: f32) -> f32 { return hidden(hidden(high * 65536.0) + low); }
fn fromI32(x: i32) -> f32 { return joined(f32(x >> 16u), f32(x & 0xffff)); }
fn fromU32(x: u32) -> f32 { return joined(f32(x >> 16u), f32(x & 0xffffu)); }

fn toI32(x: f32) -> i32 {
  let within = i32(clamp(hidden(x), -0x1p31f, 0x1.fffffep30f));
  return select(select(within, 0x7fffffff, rank(x) >= 0x4f000000), 0, isNan(x));
}

fn toU32(x: f32) -> u32 {
  let within = u32(clamp(hidden(x), 0.0, 0x1.fffffep31f));
  return select(select(within, 0xffffffffu, rank(x) >= 0x4f800000), 0u, isNan(x));
}
`;
