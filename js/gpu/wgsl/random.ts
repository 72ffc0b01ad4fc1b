// WGSL for the random numbers of `core/kernels/elementwise/random.cpp`. A draw is the seed's two
// words, then the call's.
import { doubleLiteral } from './doubles.js';

export const RANDOM = /* wgsl */ `
fn philox(draw: vec4u, block: u32, attempt: u32) -> vec4u {
  var x = vec4u(block, attempt, draw.zw);
  var key = draw.xy;
  for (var step = 0; step < 10; step++) {
    let first = mulWide(x.x, 0xd2511f53u);
    let second = mulWide(x.z, 0xcd9e8d57u);
    x = vec4u(second.y ^ x.y ^ key.x, second.x, first.y ^ x.w ^ key.y, first.x);
    key += vec2u(0x9e3779b9u, 0xbb67ae85u);
  }
  return x;
}

fn randomBits(draw: vec4u, at: u32, attempt: u32) -> u32 { return philox(draw, at / 4u, attempt)[at % 4u]; }

fn randomBits64(draw: vec4u, at: u32, attempt: u32) -> vec2u {
  let words = philox(draw, at / 2u, attempt);
  return select(words.xy, words.zw, at % 2u == 1u);
}

fn randomUpTo(draw: vec4u, at: u32, largest: vec2u) -> u32 {
  let span = largest.x + 1u;
  for (var attempt = 0u; ; attempt++) {
    let bits = randomBits(draw, at, attempt);
    let product = mulWide(bits, span);
    if (product.x >= (0u - span) % span) { return select(product.y, bits, span == 0u); }
  }
}

fn randomUpTo64(draw: vec4u, at: u32, largest: vec2u) -> vec2u {
  let span = add64(largest, ONE_64);
  let threshold = divideU64(negated64(span), span).zw;
  for (var attempt = 0u; ; attempt++) {
    let bits = randomBits64(draw, at, attempt);
    let product = mulWide64(bits, span);
    if (!below64(product.xy, threshold)) { return select(product.zw, bits, isZero64(span)); }
  }
}

fn fractionOfBits(bits: u32) -> f32 { return f32(bits >> 8u) * 0x1p-24f; }
fn fractionOfBits64(bits: vec2u) -> vec2u { return doubleOf(normalized(right64(bits, 11u), 10, 0u)); }

fn randomUniform(draw: vec4u, at: u32, largest: vec2u) -> f32 { return fractionOfBits(randomBits(draw, at, 0u)); }
fn randomUniform64(draw: vec4u, at: u32, largest: vec2u) -> vec2u { return fractionOfBits64(randomBits64(draw, at, 0u)); }

fn randomNormal(draw: vec4u, at: u32, largest: vec2u) -> f32 {
  let pair = randomBits64(draw, at / 2u, 0u);
  let radius = sqrtOf(mul(-2.0, logOf(1.0 - fractionOfBits(pair.x), 0.6931472, 1)));
  return mul(radius, sineOfTurns(turnsOf(hidden(hidden(fractionOfBits(pair.y)) * ${2 * Math.PI})), 1u - at % 2u));
}

fn randomNormal64(draw: vec4u, at: u32, largest: vec2u) -> vec2u {
  let pair = philox(draw, at / 2u, 0u);
  let logarithm = logOfF64(addF64(ONE_F64, negatedF64(fractionOfBits64(pair.xy))), LN_2);
  let angle = mulF64(fractionOfBits64(pair.zw), ${doubleLiteral(2 * Math.PI)});
  return mulF64(sqrtOfF64(mulF64(${doubleLiteral(-2)}, logarithm)), sineF64(angle, 1u - at % 2u));
}
`;
