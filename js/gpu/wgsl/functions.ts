// WGSL for exponentials, logarithms and their relatives, with the polynomials of
// `core/kernels/simd/vector_math.h`. WGSL bounds only the absolute error of its own `log` near 1 and `tanh`
// near 0, and lets `exp` be over 100 ulp off.

export const FUNCTIONS = /* wgsl */ `
// exp(x) = 2^n (1 + rest)
struct Exponential { n: i32, rest: f32 }

fn exponential(x: f32) -> Exponential {
  let n = round(x * 1.442695);
  // The first product is exact, which it would not stay if the two were merged.
  let r = hidden(hidden(x - n * 0x1.62e4p-1f) - n * 0x1.7f7d1cp-20f);
  let curve = 0.5 + r * (0.16666578 + r * (0.041666556 + r * (0.008363174 + r * 0.0013926177)));
  return Exponential(i32(n), hidden(r + r * r * curve));
}

// x, or the limit with the sign of x. Unlike min, this is defined for infinity and NaN.
fn atMost(x: f32, limit: f32) -> f32 { return fromBits(min(sizeOf(x), sizeOf(limit)) | sideOf(x)); }

fn expOf(x: f32) -> f32 {
  if (isNan(x) || bitcast<u32>(x) == INFINITY) { return x; }
  let parts = exponential(atMost(x, 105.0));
  return fromBits(scaled(1.0 + parts.rest, parts.n, 0));
}

fn expm1Of(x: f32) -> f32 {
  // Below 2^-24, the result rounds to x.
  if (sizeOf(x) < 0x33800000u) { return x; }
  if (isNan(x) || !less(x, 18.0)) { return expOf(x); }
  let parts = exponential(atMost(x, 18.0));
  let scale = bitcast<f32>(u32(parts.n + 127) << 23u);
  return hidden(hidden(scale - 1.0) + scale * parts.rest);
}

// exp(|x|) / 2, which is finite a little further than exp is.
fn halfExp(x: f32) -> f32 {
  if (sizeOf(x) >= INFINITY) { return magnitude(x); }
  let parts = exponential(abs(atMost(x, 105.0)));
  return fromBits(scaled(1.0 + parts.rest, parts.n - 1, 0));
}

fn sinhOf(x: f32) -> f32 {
  if (sizeOf(x) < 0x39000000u) { return x; }
  if (sizeOf(x) >= 0x41200000u) { return withSideOf(halfExp(x), x); }
  let t = expm1Of(magnitude(x));
  return withSideOf(0.5 * (t + quotient(t, t + 1.0)), x);
}

fn coshOf(x: f32) -> f32 {
  let half = halfExp(x);
  if (sizeOf(x) >= 0x41200000u) { return half; }
  return hidden(half + quotient(0.25, half));
}

// By way of f64, since a power of ten must give a whole number.
fn log10Of(x: f32) -> f32 { return floatOfDouble(log10OfF64(doubled(x))); }

// The exponents from 1 to 5 are common, and take products, as on the CPU.
fn power(x: f32, y: f32) -> f32 {
  if (rank(y) < rank(1.0) || rank(y) > rank(5.0) || y != floor(y)) {
    return floatOfDouble(powerF64(doubled(x), doubled(y)));
  }
  var product = x;
  for (var factors = 1; factors < i32(y); factors++) { product = mul(product, x); }
  return product;
}

// The base is the one in which 2 and e have these logarithms.
fn logOf(x: f32, ofTwo: f32, ofE: f32) -> f32 {
  if (isEdge(x)) {
    doubtIf(sizeOf(x) < INFINITY, OUT_OF_RANGE);
    return fromBits(select(select(bitcast<u32>(x), NAN, rank(x) < 0), INFINITY | SIGN, rank(x) == 0));
  }
  let parts = split(sizeOf(x));
  let halves = parts.fraction > 1.4142135;
  let f = hidden(select(parts.fraction, 0.5 * parts.fraction, halves) - 1.0);
  // log(1 + f) = 2 atanh(s), and 2s = f - sf, which leaves the leading term exact.
  let s = roughQuotient(f, f + 2.0);
  let z = s * s;
  let ofFraction = hidden(f + hidden(s * (z * (0.66666687 + z * (0.39988777 + z * 0.29580045)) - f)));
  return hidden(f32(parts.exponent + i32(halves)) * ofTwo + ofFraction * ofE);
}

fn log1pOf(x: f32) -> f32 {
  // Below 2^-24, the result rounds to x.
  if (sizeOf(x) < 0x33800000u) { return x; }
  let whole = add(1.0, x);
  let logarithm = logOf(whole, 0.6931472, 1.0);
  if (isEdge(whole) || sizeOf(x) >= 0x4b800000u) { return logarithm; }
  // What adding 1 rounded away, times the slope.
  return hidden(logarithm + roughQuotient(hidden(x - hidden(whole - 1.0)), whole));
}

fn tanhOf(x: f32) -> f32 {
  // Below 2^-13, tanh(x) rounds to x.
  if (isNan(x) || sizeOf(x) < 0x39000000u) { return x; }
  // With t = 1 - exp(-2|x|), tanh |x| = t / (2 - t), and nothing cancels near 0.
  let parts = exponential(-2.0 * abs(atMost(x, 10.0)));
  let power = bitcast<f32>(u32(parts.n + 127) << 23u);
  let t = hidden(hidden(1.0 - power) - power * parts.rest);
  return fromBits(sizeOf(quotient(t, 2.0 - t)) | sideOf(x));
}

fn sigmoid(x: f32) -> f32 {
  let small = expOf(fromBits(sizeOf(x) | SIGN));
  // Far below zero, the divisor rounds to 1.
  if (isNan(x) || rank(x) < rank(-20.0)) { return small; }
  return hidden(quotient(select(1.0, small, rank(x) < 0), 1.0 + small));
}

fn erf(x: f32) -> f32 {
  // Below 2^-13, one term is enough, and may be subnormal.
  if (isNan(x) || sizeOf(x) < 0x39000000u) { return mul(x, 1.1283792); }
  let s = abs(atMost(x, 4.0));
  let z = s * s;
  let t = hidden(s - 1.0);
  let near = s + hidden(s * (0.12837917 + z * (-0.37612626 + z * (0.11283594 + z * (-0.026854211 + z * (0.0051890872 + z * (-0.00080168643 + z * 7.875875e-05)))))));
  let far = 1.0 - exp(-1.8496058 + t * (-2.6389534 + t * (-0.84320414 + t * (-0.041311335 + t * (0.009732538 + t * (-0.0018094488 + t * (0.00022403049 - t * 1.3272362e-05)))))));
  return fromBits(sizeOf(select(near, far, s > 1.0)) | sideOf(x));
}
`;
