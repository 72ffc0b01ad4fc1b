// WGSL for the functions of doubles. Each works with 64 bits of digits, and rounds once.
import {
  digitsOf,
  HALF_PI,
  inverse,
  LN_10,
  LN_2,
  product,
  taylorTerms,
  wideOf,
} from './constants.js';

/** A function that sums a power series, whose coefficients and sum are all from 0 up to 4. */
const series = (name: string, coefficients: bigint[], combine: 'add64' | 'sub64'): string => `
fn ${name}(x: vec2u) -> Wide {
  const coefficients = array(${coefficients.map((each) => digitsOf(each, 62)).join(', ')});
  var sum = vec2u();
  for (var k = zero() + ${coefficients.length - 1}; k >= 0; k--) {
    sum = ${combine}(coefficients[k], mulWide64(sum, x).zw);
  }
  return normalized(sum, 1, 0u);
}
`;

const QUARTER_TURN = taylorTerms(HALF_PI, 22);
const everyOther = (first: number): bigint[] => QUARTER_TURN.filter((_, k) => k % 2 === first);
const ATANH = Array.from({ length: 13 }, (_, k) => (2n * inverse(LN_2)) / BigInt(2 * k + 1));

export const DOUBLE_FUNCTIONS = /* wgsl */ `
const LN_2 = ${wideOf(LN_2)};
const LOG2_E = ${wideOf(inverse(LN_2))};
const LOG10_2 = ${wideOf(product(LN_2, inverse(LN_10)))};
const TURNS_OF_ONE = ${wideOf(inverse(HALF_PI))};

// The 64 bits after the point.
fn fractionOf(x: Wide) -> vec2u {
  return select(right64(x.digits, u32(-1 - x.exponent)), left64(x.digits, u32(x.exponent + 1)), x.exponent >= 0);
}
${series('exp2Series', taylorTerms(LN_2, 19), 'add64')}${series('atanhSeries', ATANH, 'add64')}${series('cosSeries', everyOther(0), 'sub64')}${series('sinSeries', everyOther(1), 'sub64')}
fn wideExp2(x: Wide) -> Wide {
  var whole = select(i32(right64(x.digits, u32(63 - x.exponent)).x), 5000, x.exponent > 12);
  var fraction = fractionOf(x);
  if (x.side != 0u) {
    whole = -whole - i32(!isZero64(fraction));
    fraction = negated64(fraction);
  }
  var result = exp2Series(fraction);
  result.exponent += whole;
  return result;
}

// Of its size. With s = (m - 1) / (m + 1), log m = 2 atanh(s).
fn wideLog2(x: Wide) -> Wide {
  let whole = x.exponent + i32(x.digits.y > 0xb504f333u);
  let m = Wide(x.digits, x.exponent - whole, 0u);
  let s = wideQuotient(wideSum(m, Wide(WIDE_ONE.digits, 0, SIGN)), wideSum(m, WIDE_ONE));
  return wideSum(wideOfInteger(extended(whole), true), wideProduct(s, atanhSeries(fractionOf(wideProduct(s, s)))));
}

fn expOfF64(x: vec2u) -> vec2u {
  if (!isFiniteF64(x)) { return select(x, vec2u(), all(x == negatedF64(INFINITY_64))); }
  return doubleOf(wideExp2(wideProduct(wideOf(x), LOG2_E)));
}

// The base is the one in which 2 has this logarithm.
fn logOfF64(x: vec2u, ofTwo: Wide) -> vec2u {
  if (isZeroF64(x) || x.y >= INFINITY_64.y) {
    doubtIf(isFiniteF64(x), OUT_OF_RANGE);
    return select(select(x, NAN_64, x.y >= SIGN), negatedF64(INFINITY_64), isZeroF64(x));
  }
  return doubleOf(wideProduct(wideLog2(wideOf(x)), ofTwo));
}

fn log10OfF64(x: vec2u) -> vec2u { return logOfF64(x, LOG10_2); }

fn powerF64(x: vec2u, y: vec2u) -> vec2u {
  let size = magnitudeF64(x);
  let exponent = wideOf(y);
  let isWhole = all(wholeF64(y, false, false) == y);
  let isOdd = isWhole && exponent.exponent < 64 && (right64(exponent.digits, u32(63 - exponent.exponent)).x & 1u) != 0u;
  let side = select(0u, sideOfF64(x), isOdd);
  if (isZeroF64(y) || all(x == ONE_F64)) { return ONE_F64; }
  if (isNanF64(x) || isNanF64(y)) { return NAN_64; }
  if (isZeroF64(x) || !isFiniteF64(x) || !isFiniteF64(y)) {
    let grows = below64(ONE_F64, size) == (y.y < SIGN);
    doubtIf(grows && isFiniteF64(x) && isFiniteF64(y), OUT_OF_RANGE);
    return select(onSide(select(vec2u(), INFINITY_64, grows), side), ONE_F64, all(size == ONE_F64));
  }
  if (x.y >= SIGN && !isWhole) {
    doubtIf(true, OUT_OF_RANGE);
    return NAN_64;
  }
  return onSide(doubleOf(wideExp2(wideProduct(exponent, wideLog2(wideOf(x))))), side);
}

// A size, as whole quarter turns and what is left, which is from -1/2 to 1/2 of one.
struct WideTurns { whole: u32, rest: Wide }

fn turnBits64(shift: i32) -> vec2u { return vec2u(turnBits(shift), turnBits(shift - 32)); }

// Payne and Hanek's method: only 192 of the bits of 2/π bear on the last turn.
fn wideTurnsOf(size: Wide) -> WideTurns {
  if (size.exponent < -1) { return WideTurns(0u, wideProduct(size, TURNS_OF_ONE)); }
  let shift = size.exponent + 127;
  let ends = vec4u(mulWide64(size.digits, turnBits64(shift)).zw, mul64(size.digits, turnBits64(shift - 128)));
  let turns = add128(mulWide64(size.digits, turnBits64(shift - 64)), ends);
  let signs = vec2u(u32(i32(turns.w << 2u) >> 31u));
  let high = (turns.zw ^ signs) & vec2u(~0u, 0x3fffffffu);
  let zeros = leadingZeros64(high);
  let digits = left64(high, zeros) | right64(turns.xy ^ signs, 64u - zeros);
  return WideTurns((turns.w + 0x20000000u) >> 30u, normalized(digits, 1 - i32(zeros), signs.x & SIGN));
}

// The sine, this many quarter turns further on.
fn wideSine(turns: WideTurns, ahead: u32) -> Wide {
  let square = fractionOf(wideProduct(turns.rest, turns.rest));
  var sine: Wide;
  if (((turns.whole + ahead) & 1u) == 0u) { sine = wideProduct(turns.rest, sinSeries(square)); } else { sine = cosSeries(square); }
  sine.side ^= ((turns.whole + ahead) & 2u) << 30u;
  return sine;
}

fn sineF64(x: vec2u, ahead: u32) -> vec2u {
  if (!isFiniteF64(x)) { return NAN_64; }
  return doubleOf(wideSine(wideTurnsOf(wideOf(magnitudeF64(x))), ahead));
}

fn sinOfF64(x: vec2u) -> vec2u { return sineF64(x, 0u) ^ vec2u(0u, sideOfF64(x)); }
fn cosOfF64(x: vec2u) -> vec2u { return sineF64(x, 1u); }

fn tanOfF64(x: vec2u) -> vec2u {
  if (!isFiniteF64(x)) { return NAN_64; }
  let turns = wideTurnsOf(wideOf(magnitudeF64(x)));
  return doubleOf(wideQuotient(wideSine(turns, 0u), wideSine(turns, 1u))) ^ vec2u(0u, sideOfF64(x));
}
`;
