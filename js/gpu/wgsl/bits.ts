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
fn eitherNan(a: f32, b: f32) -> bool { return isNan(a) || isNan(b); }
fn isSpecial(size: u32) -> bool { return size - 1u >= INFINITY - 1u; } // zero, infinity or NaN

// Integers in the floats' order. The two zeros have one rank, but an ordinal each.
fn mirror(bits: i32) -> i32 { return select(bits, -(bits & 0x7fffffff), bits < 0); }
fn rank(x: f32) -> i32 { return mirror(bitcast<i32>(x)); }
fn fromRank(key: i32) -> f32 { return fromBits(select(u32(key), u32(-key) | SIGN, key < 0)); }
fn flip(bits: i32) -> i32 { return select(bits, bits ^ 0x7fffffff, bits < 0); }
fn ordinal(x: f32) -> i32 { return flip(bitcast<i32>(x)); }
fn fromOrdinal(key: i32) -> f32 { return fromBits(u32(flip(key))); }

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
