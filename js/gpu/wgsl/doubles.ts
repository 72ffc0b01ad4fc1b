// WGSL for IEEE 754 doubles, which it lacks. A double is its two words, and is worked on in integers.

/** NumPy's `divmod`, for the floats of one width. */
const flooredDivision = (type: string, suffix: string, literal: (x: number) => string): string => `
fn modulo${suffix}(a: ${type}, b: ${type}) -> ${type} {
  let rest = remainder${suffix}(a, b);
  if (isNan${suffix}(rest) || isZero${suffix}(rest)) { return withSideOf${suffix}(rest, b); }
  if (sideOf${suffix}(rest) == sideOf${suffix}(b)) { return rest; }
  return add${suffix}(rest, b);
}

fn floorDiv${suffix}(a: ${type}, b: ${type}) -> ${type} {
  var rest = ${literal(0)};
  if (!isZero${suffix}(b)) { rest = remainder${suffix}(a, b); }
  var near = div${suffix}(add${suffix}(a, negated${suffix}(rest)), b);
  if (!isZero${suffix}(rest) && sideOf${suffix}(rest) != sideOf${suffix}(b)) { near = add${suffix}(near, ${literal(-1)}); }
  if (isZero${suffix}(near)) { return select(${literal(0)}, negated${suffix}(${literal(0)}), sideOf${suffix}(a) != sideOf${suffix}(b)); }
  if (isZero${suffix}(b) || !isFinite${suffix}(near)) { return near; }
  // The quotient is a whole number but for rounding.
  let whole = floorOf${suffix}(near);
  if (less${suffix}(${literal(0.5)}, add${suffix}(near, negated${suffix}(whole)))) { return add${suffix}(whole, ${literal(1)}); }
  return whole;
}
`;

export const doubleLiteral = (x: number): string =>
  `vec2u(${new Uint32Array(Float64Array.of(x).buffer).join('u, ')}u)`;

export const DOUBLES = /* wgsl */ `
const INFINITY_64 = ${doubleLiteral(Infinity)};
const NAN_64 = vec2u(0u, 0x7ff80000u);
const ONE_F64 = ${doubleLiteral(1)};

fn sideOfF64(x: vec2u) -> u32 { return x.y & SIGN; }
fn magnitudeF64(x: vec2u) -> vec2u { return vec2u(x.x, x.y & ~SIGN); }
fn negatedF64(x: vec2u) -> vec2u { return vec2u(x.x, x.y ^ SIGN); }
fn onSide(size: vec2u, side: u32) -> vec2u { return vec2u(size.x, size.y | side); }
fn withSideOfF64(x: vec2u, other: vec2u) -> vec2u { return onSide(magnitudeF64(x), sideOfF64(other)); }
fn isZeroF64(x: vec2u) -> bool { return isZero64(magnitudeF64(x)); }
fn isFiniteF64(x: vec2u) -> bool { return (x.y & INFINITY_64.y) != INFINITY_64.y; }
fn isNanF64(x: vec2u) -> bool { return below64(INFINITY_64, magnitudeF64(x)); }
fn rankF64(x: vec2u) -> vec2u { return select(x, negated64(magnitudeF64(x)), x.y >= SIGN); }
fn lessF64(a: vec2u, b: vec2u) -> bool { return less64(rankF64(a), rankF64(b)); }

fn signOfF64(x: vec2u) -> vec2u {
  return select(onSide(ONE_F64, sideOfF64(x)), magnitudeF64(x), isZeroF64(x) || isNanF64(x));
}

// A finite number, digits * 2^(exponent - 63). Unless it is zero, the first of its digits is 1. The
// last is also 1 if any were lost after it, which is all that rounding has to know.
struct Wide { digits: vec2u, exponent: i32, side: u32 }

const WIDE_ONE = Wide(vec2u(0u, SIGN), 0, 0u);

fn normalized(digits: vec2u, exponent: i32, side: u32) -> Wide {
  let zeros = leadingZeros64(digits);
  return Wide(left64(digits, zeros), select(exponent - i32(zeros), -100000, zeros == 64u), side);
}

fn sticky(digits: vec2u, lost: vec2u) -> vec2u { return vec2u(digits.x | u32(!isZero64(lost)), digits.y); }

fn shiftedOut(digits: vec2u, count: u32) -> vec2u {
  return sticky(right64(digits, count), left64(digits, 64u - min(count, 64u)));
}

fn wideOf(x: vec2u) -> Wide {
  let field = i32((x.y >> 20u) & 0x7ffu);
  let digits = vec2u(x.x, (x.y & 0xfffffu) | select(0x100000u, 0u, field == 0));
  return normalized(digits, max(field, 1) - 1012, sideOfF64(x));
}

fn wideOfInteger(x: vec2u, isSigned: bool) -> Wide {
  return normalized(select(x, abs64(x), isSigned), 63, select(0u, x.y & SIGN, isSigned));
}

// The bits of the nearest size, in a format with this many bits after the point.
fn nearest(x: Wide, fractionBits: u32, bias: i32) -> vec2u {
  let infinity = left64(vec2u(u32(2 * bias + 1), 0u), fractionBits);
  let field = min(x.exponent + bias, 2 * bias + 1);
  let quarters = shiftedOut(x.digits, 61u - fractionBits + u32(max(1 - field, 0)));
  let digits = right64(add64(quarters, vec2u(1u + ((quarters.x >> 2u) & 1u), 0u)), 2u);
  let bits = add64(digits, left64(vec2u(u32(max(field, 1) - 1), 0u), fractionBits));
  let overflows = !below64(bits, infinity);
  doubtIf(overflows, OUT_OF_RANGE);
  return select(bits, infinity, overflows);
}

fn doubleOf(x: Wide) -> vec2u { return onSide(nearest(x, 52u, 1023), x.side); }

fn shortOf(x: Wide, fractionBits: u32, bias: i32, width: u32) -> u32 {
  return nearest(x, fractionBits, bias).x | (x.side >> (32u - width));
}

fn shortened(x: vec2u, fractionBits: u32, bias: i32, width: u32) -> u32 {
  if (isFiniteF64(x)) { return shortOf(wideOf(x), fractionBits, bias, width); }
  return (u32(4 * bias + 2 + i32(isNanF64(x))) << (fractionBits - 1u)) | (sideOfF64(x) >> (32u - width));
}

fn floatOfDouble(x: vec2u) -> f32 { return fromBits(shortened(x, 23u, 127, 32u)); }

fn doubled(x: f32) -> vec2u {
  let parts = split(sizeOf(x));
  let fraction = bitcast<u32>(parts.fraction) & FRACTION;
  var size = vec2u(fraction << 29u, (fraction >> 3u) | (u32(parts.exponent + 1023) << 20u));
  if (isSpecial(sizeOf(x))) { size = select(select(INFINITY_64, NAN_64, isNan(x)), vec2u(), isZero(x)); }
  return onSide(size, sideOf(x));
}

// It saturates, and NaN gives 0.
fn truncated(x: vec2u, isSigned: bool) -> vec2u {
  let wide = wideOf(x);
  if (isNanF64(x) || (wide.side != 0u && !isSigned)) { return vec2u(); }
  if (wide.exponent >= 64 - i32(isSigned)) {
    return select(vec2u(~0u, ~0u >> u32(isSigned)), vec2u(0u, SIGN), wide.side != 0u);
  }
  let size = right64(wide.digits, u32(63 - wide.exponent));
  return select(size, negated64(size), wide.side != 0u);
}

fn doubleToU32(x: vec2u) -> u32 {
  let whole = truncated(x, false);
  return select(whole.x, ~0u, whole.y != 0u);
}

// Towards zero, unless one of the flags is set.
fn wholeF64(x: vec2u, isAway: bool, isNearest: bool) -> vec2u {
  let exponent = i32((x.y >> 20u) & 0x7ffu) - 1023;
  if (exponent >= 52 || isZeroF64(x)) { return x; }
  if (exponent < 0) {
    let isOne = isAway || (isNearest && below64(${doubleLiteral(0.5)}, magnitudeF64(x)));
    return onSide(select(vec2u(), ONE_F64, isOne), sideOfF64(x));
  }
  let mask = right64(vec2u(~0u), u32(exponent + 12));
  let half = add64(right64(mask, 1u), right64(x, u32(52 - exponent)) & ONE_64);
  return add64(x, select(select(vec2u(), half, isNearest), mask, isAway)) & ~mask;
}

fn floorOfF64(x: vec2u) -> vec2u { return wholeF64(x, x.y >= SIGN, false); }

fn wideSum(a: Wide, b: Wide) -> Wide {
  let exponent = max(a.exponent, b.exponent) + 1;
  let x = shiftedOut(a.digits, u32(exponent - a.exponent));
  let y = shiftedOut(b.digits, u32(exponent - b.exponent));
  let digits = select(abs64(sub64(x, y)), add64(x, y), a.side == b.side);
  let side = select(select(a.side, b.side, below64(x, y)), a.side & b.side, isZero64(digits));
  return normalized(digits, exponent, side);
}

fn wideProduct(a: Wide, b: Wide) -> Wide {
  let all = mulWide64(a.digits, b.digits);
  return normalized(sticky(all.zw, all.xy), a.exponent + b.exponent + 1, a.side ^ b.side);
}

// The quotient's last 64 bits and twice the remainder, after this many steps of long division.
fn longDivision(a: Wide, b: Wide, steps: i32) -> vec4u {
  let divisor = right64(b.digits, 1u);
  var rest = right64(a.digits, 1u);
  var whole = vec2u();
  for (var step = 0; step < steps; step++) {
    let fits = !below64(rest, divisor);
    rest = left64(select(rest, sub64(rest, divisor), fits), 1u);
    whole = left64(whole, 1u) | vec2u(u32(fits), 0u);
  }
  return vec4u(whole, rest);
}

fn wideQuotient(a: Wide, b: Wide) -> Wide {
  // A count that the compiler cannot know keeps it from unrolling the loop.
  let parts = longDivision(a, b, zero() + 64);
  return normalized(sticky(parts.xy, parts.zw), a.exponent - b.exponent, a.side ^ b.side);
}

fn addF64(a: vec2u, b: vec2u) -> vec2u {
  if (isFiniteF64(a) & isFiniteF64(b)) { return doubleOf(wideSum(wideOf(a), wideOf(b))); }
  return select(select(a, b, below64(magnitudeF64(a), magnitudeF64(b))), NAN_64, all(a == negatedF64(b)));
}

fn mulF64(a: vec2u, b: vec2u) -> vec2u {
  if (isFiniteF64(a) & isFiniteF64(b)) { return doubleOf(wideProduct(wideOf(a), wideOf(b))); }
  let isUndefined = isNanF64(a) | isNanF64(b) | isZeroF64(a) | isZeroF64(b);
  return select(onSide(INFINITY_64, sideOfF64(a ^ b)), NAN_64, isUndefined);
}

// For a running product, whose later factors could have brought back what underflows.
fn mulInRangeF64(a: vec2u, b: vec2u) -> vec2u {
  let product = mulF64(a, b);
  doubtIf((product.y & INFINITY_64.y) == 0u && !isZeroF64(a) && !isZeroF64(b), OUT_OF_RANGE);
  return product;
}

// A term of a scaled sum, times 2^-shift. One that would lose digits is left to the CPU.
fn scaledDown(x: vec2u, shift: i32) -> vec2u {
  if (isZeroF64(x) || !isFiniteF64(x)) { return x; }
  doubtIf(i32((x.y >> 20u) & 0x7ffu) <= shift, UNANSWERED);
  return vec2u(x.x, x.y - (u32(shift) << 20u));
}

fn divF64(a: vec2u, b: vec2u) -> vec2u {
  if (isFiniteF64(a) & isFiniteF64(b) & !isZeroF64(b)) { return doubleOf(wideQuotient(wideOf(a), wideOf(b))); }
  doubtIf(isFiniteF64(a) & isFiniteF64(b), OUT_OF_RANGE);
  let isUndefined = isNanF64(a) | isNanF64(b) | all(magnitudeF64(a) == magnitudeF64(b));
  return select(onSide(select(vec2u(), INFINITY_64, isFiniteF64(b)), sideOfF64(a ^ b)), NAN_64, isUndefined);
}

fn sqrtOfF64(x: vec2u) -> vec2u {
  if (isZeroF64(x) || all(x == INFINITY_64)) { return x; }
  if (x.y >= INFINITY_64.y) {
    doubtIf(isFiniteF64(x), OUT_OF_RANGE);
    return NAN_64;
  }
  let wide = wideOf(x);
  var square = right64(wide.digits, u32(~wide.exponent & 1));
  var root = vec2u();
  var rest = vec2u();
  for (var step = zero(); step < 58; step++) {
    rest = left64(rest, 2u) | vec2u(square.y >> 30u, 0u);
    square = left64(square, 2u);
    let trial = left64(root, 2u) | ONE_64;
    let fits = !below64(rest, trial);
    rest = select(rest, sub64(rest, trial), fits);
    root = left64(root, 1u) | vec2u(u32(fits), 0u);
  }
  return doubleOf(normalized(sticky(root, rest), (wide.exponent >> 1u) + 6, 0u));
}

// As C's fmod, which is exact.
fn remainderF64(a: vec2u, b: vec2u) -> vec2u {
  if (!isFiniteF64(a) || isNanF64(b) || isZeroF64(b)) {
    doubtIf(isFiniteF64(a) & isFiniteF64(b), OUT_OF_RANGE);
    return NAN_64;
  }
  if (below64(magnitudeF64(a), magnitudeF64(b))) { return a; }
  let x = wideOf(a);
  let y = wideOf(b);
  return doubleOf(normalized(longDivision(x, y, x.exponent - y.exponent + 1).zw, y.exponent, x.side));
}

fn remainder(a: f32, b: f32) -> f32 { return floatOfDouble(remainderF64(doubled(a), doubled(b))); }
fn isFinite(x: f32) -> bool { return sizeOf(x) < INFINITY; }
${flooredDivision('f32', '', (x) => `${x}f`)}${flooredDivision('vec2u', 'F64', doubleLiteral)}`;
