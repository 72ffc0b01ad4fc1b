// WGSL for the circular functions of floats. WGSL bounds the error of its own only from -π to π.
import { HALF_PI, inverse, wordOf } from './constants.js';

const TURN_WORDS = Array.from({ length: 38 }, (_, word) => wordOf(inverse(HALF_PI), 32 * word));

export const TRIGONOMETRY = /* wgsl */ `
// The last 32 bits before the point of 2^shift * 2/π.
fn turnBits(shift: i32) -> u32 {
  const words = array(${TURN_WORDS.join(', ')});
  let at = u32(max(shift, 0));
  return left64(vec2u(words[at / 32u + 1u], words[at / 32u]), at % 32u).y;
}

// A size, as whole quarter turns and an angle from -π/4 to π/4.
struct Turns { whole: u32, angle: f32 }

// Payne and Hanek's method: only 96 of the bits of 2/π bear on the last turn.
fn turnsOf(x: f32) -> Turns {
  if (sizeOf(x) < 0x3f490fdbu) { return Turns(0u, magnitude(x)); }
  let digits = u32(digitsOf(x));
  let shift = i32(sizeOf(x) >> 23u) - 56;
  let ends = vec2u(mulWide(digits, turnBits(shift)).y, digits * turnBits(shift - 64));
  let turns = add64(mulWide(digits, turnBits(shift - 32)), ends);
  let rest = left64(turns, 2u);
  let zeros = leadingZeros64(abs64(rest));
  let angle = fromU32(mulWide(left64(abs64(rest), zeros).y, ${wordOf(HALF_PI, 31)}).y);
  return Turns((turns.y + 0x20000000u) >> 30u, fromBits((sizeOf(angle) - ((31u + zeros) << 23u)) | (rest.y & SIGN)));
}

// The sine, this many quarter turns further on.
fn sineOfTurns(turns: Turns, ahead: u32) -> f32 {
  let r = turns.angle;
  let z = r * r;
  let sine = r + hidden(r * z * (-1.0 / 6 + z * (1.0 / 120 + z * (-1.0 / 5040 + z * (1.0 / 362880)))));
  let cosine = 1.0 + hidden(z * (-0.5 + z * (1.0 / 24 + z * (-1.0 / 720 + z * (1.0 / 40320 - z * (1.0 / 3628800))))));
  let whole = turns.whole + ahead;
  return fromBits(bitcast<u32>(select(sine, cosine, (whole & 1u) != 0u)) ^ ((whole & 2u) << 30u));
}

// Below 2^-13, an odd function with a slope of 1 rounds to x.
fn oddFunction(x: f32, ofSize: f32) -> f32 {
  let bits = select(bitcast<u32>(ofSize) ^ sideOf(x), bitcast<u32>(x), sizeOf(x) < 0x39000000u);
  return fromBits(select(NAN, bits, isFinite(x)));
}

fn sinOf(x: f32) -> f32 { return oddFunction(x, sineOfTurns(turnsOf(x), 0u)); }
fn cosOf(x: f32) -> f32 { return fromBits(select(NAN, bitcast<u32>(sineOfTurns(turnsOf(x), 1u)), isFinite(x))); }

fn tanOf(x: f32) -> f32 {
  let turns = turnsOf(x);
  return oddFunction(x, div(sineOfTurns(turns, 0u), sineOfTurns(turns, 1u)));
}

// atan(t) - t, for |t| up to 1/2.
fn atanTail(t: f32) -> f32 {
  let z = t * t;
  let later = 1.0 / 13 + z * (-1.0 / 15 + z * (1.0 / 17 + z * (-1.0 / 19 + z * (1.0 / 21 - z * (1.0 / 23)))));
  return hidden(t * z * (-1.0 / 3 + z * (1.0 / 5 + z * (-1.0 / 7 + z * (1.0 / 9 + z * (-1.0 / 11 + z * later))))));
}

// atan2. The angle is some eighths of a turn, and the arc tangent of at most 1/2.
fn angleOf(y: f32, x: f32) -> f32 {
  if (isNan(x) || isNan(y)) { return fromBits(NAN); }
  let smaller = min(sizeOf(x), sizeOf(y));
  let larger = max(sizeOf(x), sizeOf(y));
  var t = f32(larger != 0u);
  if (smaller != larger) { t = div(fromBits(smaller), fromBits(larger)); }
  var eighths = 0.0;
  if (less(0.5, t)) {
    t = div(t - 1.0, t + 1.0);
    eighths = 1.0;
  }
  if (sizeOf(y) > sizeOf(x)) {
    t = negated(t);
    eighths = 2.0 - eighths;
  }
  if (sideOf(x) != 0u) {
    t = negated(t);
    eighths = 4.0 - eighths;
  }
  // An eighth of a turn is in two parts, and the product with the first is exact.
  let small = add(t, hidden(atanTail(t) + eighths * ${Math.PI / 4 - 0.785400390625}));
  return withSideOf(add(small, eighths * 0.785400390625), y);
}

// sqrt(1 - x²)
fn otherSide(x: f32) -> f32 { return sqrtOf(mul(add(1.0, negated(x)), add(1.0, x))); }
fn asinOf(x: f32) -> f32 { return oddFunction(x, angleOf(magnitude(x), otherSide(x))); }
fn acosOf(x: f32) -> f32 { return angleOf(otherSide(x), x); }
`;
