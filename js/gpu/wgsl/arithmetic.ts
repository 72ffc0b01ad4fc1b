// WGSL for IEEE 754 addition, multiplication, division and square roots.
//
// The device's own sum or product stands if it is an ordinary number, since then no operand can have
// been special, and flushing cannot have changed it. Anything else is worked out from the bits.
// WGSL's quotients and roots may be a few ulp off, so their remainders are found in integers.

export const ARITHMETIC = /* wgsl */ `
// Finite, and at least 2^-95, beside which a subnormal is less than half an ulp.
fn isOrdinary(x: f32) -> bool { return sizeOf(x) - 0x10000000u < INFINITY - 0x10000000u; }

// A size is fraction * 2^exponent, with the fraction in [1, 2).
struct Split { fraction: f32, exponent: i32 }

// Converting a subnormal's bits to a float multiplies it by 2^149.
fn split(size: u32) -> Split {
  let isSubnormal = size < SMALLEST_NORMAL;
  let bits = select(size, bitcast<u32>(f32(size)), isSubnormal);
  let bias = select(127, 127 + 149, isSubnormal);
  return Split(bitcast<f32>((bits & FRACTION) | ONE), i32(bits >> 23u) - bias);
}

fn digitsOf(x: f32) -> i32 { return i32((bitcast<u32>(x) & FRACTION) | SMALLEST_NORMAL); }

// The size of x * 2^exponent, for a normal x. The sign of rest says on which side of x the exact
// value lies, so that a subnormal is not rounded twice.
fn scaled(x: f32, exponent: i32, rest: i32) -> u32 {
  let field = i32(sizeOf(x) >> 23u) + exponent;
  doubtIf(field > 254, OUT_OF_RANGE);
  if (field < 1) {
    let digits = u32(4 * digitsOf(x) + sign(rest));
    let shift = u32(min(3 - field, 27));
    return (digits + (1u << (shift - 1u)) - 1u + ((digits >> shift) & 1u)) >> shift;
  }
  return select((bitcast<u32>(x) & FRACTION) | (u32(field) << 23u), INFINITY, field > 254);
}

// x * 2^149, for an x below 2^-64.
fn raised(x: f32) -> f32 {
  let size = sizeOf(x);
  return fromBits(sideOf(x) | select(size + (149u << 23u), bitcast<u32>(f32(size)), size < SMALLEST_NORMAL));
}

fn add(a: f32, b: f32) -> f32 {
  let sum = hidden(a + b);
  if (isOrdinary(sum)) { return sum; }
  let larger = max(sizeOf(a), sizeOf(b));
  let cancels = (bitcast<u32>(a) ^ bitcast<u32>(b)) == SIGN;
  var bits: u32;
  if (larger >= INFINITY) {
    bits = select(bitcast<u32>(select(b, a, sizeOf(a) == larger)), NAN, cancels);
  } else if (larger >= 0x1f800000u) {
    // From 2^-64 on, what does not cancel has overflowed.
    doubtIf(!cancels, OUT_OF_RANGE);
    bits = select(INFINITY | sideOf(a), 0u, cancels);
  } else {
    let whole = hidden(raised(a) + raised(b));
    let size = select(sizeOf(whole) - (149u << 23u), u32(abs(whole)), sizeOf(whole) < 0x4b000000u);
    bits = size | select(sideOf(whole), sideOf(a) & sideOf(b), size == 0u);
  }
  return fromBits(bits);
}

// The size of a product in which either size is zero, infinite or NaN.
fn specialProduct(a: u32, b: u32) -> u32 {
  let larger = max(a, b);
  return select(select(larger, NAN, min(a, b) == 0u), 0u, larger < INFINITY);
}

fn mul(a: f32, b: f32) -> f32 {
  let product = hidden(a * b);
  if (isOrdinary(product)) { return product; }
  var size = specialProduct(sizeOf(a), sizeOf(b));
  if (!isSpecial(sizeOf(a)) && !isSpecial(sizeOf(b))) {
    let x = split(sizeOf(a));
    let y = split(sizeOf(b));
    let near = hidden(x.fraction * y.fraction);
    let rest = digitsOf(x.fraction) * digitsOf(y.fraction) - (digitsOf(near) << (23u + u32(near >= 2.0)));
    size = scaled(near, x.exponent + y.exponent, rest);
  }
  return fromBits(size | (sideOf(a) ^ sideOf(b)));
}

// For a running product, whose later factors could have brought back what underflows.
fn mulInRange(a: f32, b: f32) -> f32 {
  let product = mul(a, b);
  doubtIf(sizeOf(product) < min(SMALLEST_NORMAL, min(sizeOf(a), sizeOf(b))), OUT_OF_RANGE);
  return product;
}

// A part of a scaled sum is a float's bits, and whether the factor has been applied to it. That is
// put off until the sum might overflow, since it loses the smallest terms.
fn scaledOnce(part: vec2i, factor: f32) -> f32 {
  if (part.y != 0) { return bitcast<f32>(part.x); }
  return mul(bitcast<f32>(part.x), factor);
}

fn addOrScale(a: vec2i, b: vec2i, factor: f32) -> vec2i {
  var x = bitcast<f32>(a.x);
  var y = bitcast<f32>(b.x);
  let scales = (a.y | b.y) != 0 || max(sizeOf(x), sizeOf(y)) >= 0x7f000000u;
  if (scales) {
    x = scaledOnce(a, factor);
    y = scaledOnce(b, factor);
  }
  return vec2i(bitcast<i32>(add(x, y)), i32(scales));
}

fn roughQuotient(a: f32, b: f32) -> f32 { return a / b; }
fn roughRoot(x: f32) -> f32 { return sqrt(x); }

// For positive, normal numbers with a normal quotient. The remainders are small, so they come out
// right although their terms wrap.
fn quotient(a: f32, b: f32) -> f32 {
  let divisor = digitsOf(b);
  let shift = u32(digitsOf(a) < divisor);
  let dividend = digitsOf(a) << shift;
  let inverse = roughQuotient(1.0, f32(divisor));
  var digits = i32(f32(dividend) * inverse * 0x1p23f);
  digits += i32(round(f32((dividend << 23u) - digits * divisor) * inverse));
  let twiceRest = 2 * ((dividend << 23u) - digits * divisor);
  digits += i32(twiceRest > divisor) - i32(twiceRest < -divisor);
  let field = (bitcast<u32>(a) >> 23u) - (bitcast<u32>(b) >> 23u) + 126u - shift;
  return bitcast<f32>((field << 23u) + u32(digits));
}

fn div(a: f32, b: f32) -> f32 {
  var size: u32;
  if (isSpecial(sizeOf(a)) || isSpecial(sizeOf(b))) {
    // Zero and infinity change places, and the other numbers stay finite.
    size = specialProduct(sizeOf(a), select(INFINITY - sizeOf(b), NAN, isNan(b)));
    doubtIf(sizeOf(b) == 0u && sizeOf(a) < INFINITY, OUT_OF_RANGE);
  } else {
    let x = split(sizeOf(a));
    let y = split(sizeOf(b));
    let near = quotient(x.fraction, y.fraction);
    let rest = (digitsOf(x.fraction) << (23u + u32(near < 1.0))) - digitsOf(near) * digitsOf(y.fraction);
    size = scaled(near, x.exponent - y.exponent, rest);
  }
  return fromBits(size | (sideOf(a) ^ sideOf(b)));
}

// Whether x is outside the open range from 0 to infinity.
fn isEdge(x: f32) -> bool { return isSpecial(bitcast<u32>(x)); }

fn sqrtOf(x: f32) -> f32 {
  if (isEdge(x)) {
    doubtIf(!isSpecial(sizeOf(x)), OUT_OF_RANGE);
    return fromBits(select(bitcast<u32>(x), NAN, rank(x) < 0));
  }
  let parts = split(sizeOf(x));
  let square = digitsOf(parts.fraction) << u32(parts.exponent & 1);
  let rough = roughRoot(f32(square) * 0x1p23f);
  var digits = i32(rough);
  digits += i32(round(roughQuotient(f32((square << 23u) - digits * digits), 2.0 * rough)));
  let rest = (square << 23u) - digits * digits;
  digits += i32(rest > digits) - i32(rest <= -digits);
  return fromBits(u32((((parts.exponent >> 1u) + 126) << 23u) + digits));
}
`;
