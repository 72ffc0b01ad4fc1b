// WGSL for the integer arithmetic that it lacks. Wide integers are vectors of words, from the lowest.

export const INTEGERS = /* wgsl */ `
const ONE_64 = vec2u(1, 0);

fn extended(x: i32) -> vec2u { return vec2u(u32(x), u32(x >> 31u)); }
fn extended64(x: vec2u) -> vec4u { return vec4u(x, vec2u(u32(i32(x.y) >> 31u))); }
fn isZero64(x: vec2u) -> bool { return (x.x | x.y) == 0u; }

fn clampedToI32(x: vec2u) -> i32 {
  return select(0x7fffffff ^ (i32(x.y) >> 31u), i32(x.x), x.y == u32(i32(x.x) >> 31u));
}

fn add64(a: vec2u, b: vec2u) -> vec2u { return vec2u(a.x + b.x, a.y + b.y + u32(a.x > ~b.x)); }
fn sub64(a: vec2u, b: vec2u) -> vec2u { return vec2u(a.x - b.x, a.y - b.y - u32(a.x < b.x)); }
fn negated64(x: vec2u) -> vec2u { return sub64(vec2u(), x); }
fn abs64(x: vec2u) -> vec2u { return select(x, negated64(x), x.y >= SIGN); }
fn below64(a: vec2u, b: vec2u) -> bool { return select(a.y < b.y, a.x < b.x, a.y == b.y); }
fn less64(a: vec2u, b: vec2u) -> bool { return select(i32(a.y) < i32(b.y), a.x < b.x, a.y == b.y); }

// As in NumPy, a count that is negative or too large shifts every bit out.
fn shiftCount(count: vec2u) -> u32 { return select(count.x, 64u, count.y != 0u); }

fn left64(x: vec2u, count: u32) -> vec2u {
  let n = count & 31u;
  let near = vec2u(x.x << n, (x.y << n) | ((x.x >> 1u) >> (31u - n)));
  return select(near, vec2u(0u, select(near.x, 0u, count >= 64u)), count >= 32u);
}

fn right64(x: vec2u, count: u32) -> vec2u {
  let n = count & 31u;
  let near = vec2u((x.x >> n) | ((x.y << 1u) << (31u - n)), x.y >> n);
  return select(near, vec2u(select(near.y, 0u, count >= 64u), 0u), count >= 32u);
}

fn rightSigned64(x: vec2u, count: u32) -> vec2u {
  let signs = extended64(x).zw;
  return right64(x ^ signs, count) ^ signs;
}

fn leadingZeros64(x: vec2u) -> u32 {
  return select(0u, 32u, x.y == 0u) + countLeadingZeros(select(x.y, x.x, x.y == 0u));
}

fn mulWide(a: u32, b: u32) -> vec2u {
  let lower = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
  let upper = (a & 0xffffu) * (b >> 16u) + (lower & 0xffffu);
  return vec2u(a * b, (a >> 16u) * (b >> 16u) + (lower >> 16u) + (upper >> 16u));
}

fn mul64(a: vec2u, b: vec2u) -> vec2u { return mulWide(a.x, b.x) + vec2u(0u, a.x * b.y + a.y * b.x); }

fn mulWide64(a: vec2u, b: vec2u) -> vec4u {
  let lowest = mulWide(a.x, b.x);
  let lower = add64(mulWide(a.y, b.x), vec2u(lowest.y, 0u));
  let upper = add64(mulWide(a.x, b.y), vec2u(lower.x, 0u));
  let high = add64(add64(mulWide(a.y, b.y), vec2u(lower.y, 0u)), vec2u(upper.y, 0u));
  return vec4u(lowest.x, upper.x, high);
}

fn add128(a: vec4u, b: vec4u) -> vec4u {
  let carry = vec2u(u32(below64(~b.xy, a.xy)), 0u);
  return vec4u(add64(a.xy, b.xy), add64(add64(a.zw, b.zw), carry));
}

fn mul128(a: vec4u, b: vec4u) -> vec4u {
  let low = mulWide64(a.xy, b.xy);
  return vec4u(low.xy, add64(low.zw, add64(mul64(a.xy, b.zw), mul64(a.zw, b.xy))));
}

// Each division gives the floor of the quotient, then the remainder. By 0, both are 0. Drivers
// differ on negative operands, so those are divided as sizes.
fn divideI32(a: i32, b: i32) -> vec2i {
  let size = vec2u(abs(vec2i(a, b)));
  var parts = vec2i(vec2u(size.x / size.y, size.x % size.y));
  if ((a ^ b) < 0) { parts = select(vec2i(~parts.x, i32(size.y) - parts.y), -parts, parts.y == 0); }
  return select(vec2i(parts.x, select(parts.y, -parts.y, b < 0)), vec2i(), b == 0);
}

fn divideU64(a: vec2u, b: vec2u) -> vec4u {
  if (isZero64(b)) { return vec4u(); }
  if ((a.y | b.y) == 0u) { return vec4u(a.x / b.x, 0u, a.x % b.x, 0u); }
  var whole = vec2u();
  var rest = a;
  for (var place = i32(leadingZeros64(b)) - i32(leadingZeros64(a)); place >= 0; place--) {
    let multiple = left64(b, u32(place));
    let fits = !below64(rest, multiple);
    rest = select(rest, sub64(rest, multiple), fits);
    whole = left64(whole, 1u) | vec2u(u32(fits), 0u);
  }
  return vec4u(whole, rest);
}

fn divideI64(a: vec2u, b: vec2u) -> vec4u {
  var parts = divideU64(abs64(a), abs64(b));
  if ((a.y ^ b.y) >= SIGN) {
    parts = select(vec4u(~parts.xy, sub64(abs64(b), parts.zw)), vec4u(negated64(parts.xy), parts.zw), isZero64(parts.zw));
  }
  return vec4u(parts.xy, select(parts.zw, negated64(parts.zw), b.y >= SIGN));
}

fn clampedIndex(index: i32, count: i32) -> i32 { return clamp(index, 0, count - 1); }

fn checkedIndex(index: i32, count: i32) -> i32 {
  doubtIf(index < -count || index >= count, UNANSWERED);
  return clampedIndex(select(index, index + count, index < 0), count);
}

// A negative exponent is an error, which the CPU words.
fn notNegative(exponent: i32) -> i32 {
  doubtIf(exponent < 0, UNANSWERED);
  return exponent;
}

fn power64(base: vec2u, exponent: vec2u) -> vec2u {
  var result = ONE_64;
  var square = base;
  for (var rest = exponent; !isZero64(rest); rest = right64(rest, 1u)) {
    result = select(result, mul64(result, square), (rest.x & 1u) != 0u);
    square = mul64(square, square);
  }
  return result;
}

fn powerU32(base: u32, exponent: u32) -> u32 { return power64(vec2u(base, 0u), vec2u(exponent, 0u)).x; }
`;
