// Small whole and half exponents take products and a root, and the rest exp(y log x). Each lane
// chooses by its own operands, so an exponent gives the same bits as a scalar and in a tensor.
#include "core/kernels/elementwise/power.h"

#include "core/kernels/simd/vector_math.h"

namespace lazuli::kernels {
namespace {

using namespace simd;

using Doubles = Four<double>;

// Ends in enough zeros for its product with any exponent to be exact.
constexpr double kLn2High = 0x1.62e42fefa38p-1;
constexpr double kLn2Low = 0x1.ef35793c7673p-45;

// Near each m = i / 128, a short `inverse` of m, and the logarithm that undoes it.
struct LogRow {
  double high;  // a multiple of 2^-42
  double low;
  double inverse;  // a multiple of 2^-8
};
constexpr int kFirstRow = 91;
constexpr int kLastRow = 181;

constexpr auto kLogTable = [] {
  std::array<LogRow, kLastRow - kFirstRow + 1> rows{};
  for (int i = kFirstRow; i <= kLastRow; ++i) {
    const int inverse = (2 * 256 * 128 + i) / (2 * i);
    // log(a / b) = 2 atanh((a - b) / (a + b)), in units of 2^-100.
    const int above = 256 - inverse;
    const int below = 256 + inverse;
    __int128 log = 0;
    __int128 power = (__int128{2} << 100) * above / below;
    for (int n = 1; power != 0; n += 2, power = power * (above * above) / (below * below))
      log += power / n;
    const auto low = static_cast<float>(static_cast<int64_t>(log & ((int64_t{1} << 58) - 1)));
    rows[i - kFirstRow] = {static_cast<double>(log >> 58) * 0x1p-42, low * 0x1p-100,
                           inverse / 256.0};
  }
  return rows;
}();

// A number as an unevaluated sum.
struct SplitNumber {
  Doubles high;
  Doubles low;
};

// The first 26 bits, so that the product of two such is exact.
LAZULI_INLINE Doubles leadingBits(Doubles x) {
  return as<Doubles>(bits(x) & constant<Bits<Doubles>, ~uint64_t{0} << 27>());
}

// To about 65 bits, since an error here is multiplied by up to 745 in the power. No step needs a
// fused multiply-add to be exact.
LAZULI_INLINE SplitNumber preciseLog(Doubles x) {
  using V = Doubles;
  // (log(1 + r) - r + r^2 / 2) / r^3 for |r| < 0.0084
  constexpr std::array kTail{0.3333333333333404,   -0.25000000000000167, 0.19999999938781382,
                             -0.16666666638617583, 0.1428721601470783,   -0.12501020724996828};
  const auto [n, m] = BinaryParts<V>(x);
  const auto places = as<Pair<U32>>(m + constant<V, 0x1p45>());
  const auto row = [&](int lane) -> const LogRow& {
    return kLogTable[places[2 * lane] - kFirstRow];
  };
  const F64 logs[] = {load<F64>(&row(0)), load<F64>(&row(1)), load<F64>(&row(2)),
                      load<F64>(&row(3))};
  const V inverse{F64{row(0).inverse, row(1).inverse}, F64{row(2).inverse, row(3).inverse}};
  const V logHigh{evenLanes(logs[0], logs[1]), evenLanes(logs[2], logs[3])};
  const V logLow{oddLanes(logs[0], logs[1]), oddLanes(logs[2], logs[3])};

  // r = m inverse - 1, exactly. Its high part is a multiple of 2^-21, which keeps `exact` so.
  const V mHigh = (m + constant<V, 0x1p39>()) - constant<V, 0x1p39>();
  const V rHigh = multiplyAdd(mHigh, inverse, constant<V, -1>());
  const V rLow = (m - mHigh) * inverse;
  const V r = rHigh + rLow;
  const V exact = multiplyAdd(rHigh, multiplyAdd(rHigh, constant<V, -0.5>(), constant<V, 1>()),
                              multiplyAdd(n, constant<V, kLn2High>(), logHigh));
  V rest = multiplyAdd(n, constant<V, kLn2Low>(), logLow);
  rest = multiplyAdd(rLow * constant<V, -0.5>(), rHigh + r, rest);
  rest = multiplyAdd(r * (r * r), polynomial<kTail>(r), rest);
  const V high = leadingBits(exact + rLow + rest);
  return {high, ((exact - high) + rLow) + rest};
}

// For a positive finite x and a finite y. Before its last rounding it is well within half an ulp,
// so a power that a double can hold is exact.
LAZULI_INLINE Doubles generalPower(Doubles x, Doubles y) {
  using V = Doubles;
  using Parts = ExpParts<V>;
  const SplitNumber log = preciseLog(x);
  V high = leadingBits(y) * log.high;
  V low = multiplyAdd(y - leadingBits(y), log.high, y * log.low);
  const bool isExtreme = any(abs(high) > constant<V, FloatFormat<double>::kExpNormal>());
  if (isExtreme) [[unlikely]] {
    const V bound = constant<V, FloatFormat<double>::kExpExtreme>();
    low = masked(abs(high) < bound, low);
    high = atMost(atLeast(high, -bound), bound);
  }
  const V rounder = constant<V, Parts::kRounder>();
  const V shifted = multiplyAdd(high, constant<V, std::numbers::log2e>(), rounder);
  const V n = shifted - rounder;
  high = multiplyAdd(n, constant<V, -kLn2High>(), high);
  low = multiplyAdd(n, constant<V, -kLn2Low>(), low);
  const V r = high + low;
  const V lead = constant<V, 1>() + high;
  const V lost = (constant<V, 1>() - lead) + high;
  const V power = lead + multiplyAdd(r * r, polynomial<FloatFormat<double>::kExp>(r), lost + low);
  if (!isExtreme) [[likely]]
    return power * Parts::powerOfTwo(shifted);
  // Scaling in two halves reaches the subnormals and infinity.
  const V half = floor(n * constant<V, 0.5>());
  return power * Parts::powerOfTwo(half + rounder) * Parts::powerOfTwo(shifted - half);
}

// The same for floats, for which short polynomials in doubles are enough.
LAZULI_INLINE Pair<F32> generalPower(Pair<F32> x, Pair<F32> y) {
  using V = Pair<Doubles>;
  // log2((1 + s) / (1 - s)) / s in powers of s^2, and (2^r - 1) / r for |r| <= 1/2
  constexpr std::array kLog{2.885390081790203, 0.9617966731999904, 0.5770836115631653,
                            0.41167113641438124, 0.34075931512417335};
  constexpr std::array kExp{0.6931471880290054,   0.24022651084267033,   0.05550357106078798,
                            0.009618030758423986, 0.0013390866632848625, 0.00015469739192010078};
  const BinaryParts<Pair<F32>> parts(x);
  const V one = constant<V, 1>();
  const V s = (toDoubles(parts.m) - one) / (toDoubles(parts.m) + one);
  const V log = multiplyAdd(s, polynomial<kLog>(s * s), toDoubles(parts.n));
  const V exponent = atMost(atLeast(toDoubles(y) * log, constant<V, -200>()), constant<V, 200>());
  const V rounder = constant<V, ExpParts<V>::kRounder>();
  const V shifted = exponent + rounder;
  const V r = exponent - (shifted - rounder);
  const V scale = ExpParts<V>::powerOfTwo(shifted);
  return fromDoubles<float>(multiplyAdd(r * scale, polynomial<kExp>(r), scale));
}

// The exponents whose product takes at most four roundings: the whole numbers from -4 to 5, and
// the halves from -2.5 to 3.5.
template <typename V>
LAZULI_INLINE auto isSmall(V y) {
  const V distance = abs(y - constant<V, 0.5>());
  return ((floor(y) == y) & (distance < constant<V, 5>())) |
         ((floor(y + y) == y + y) & (distance <= constant<V, 3>()));
}

// Unlike `sqrt`, a power takes -0 to 0 and -infinity to infinity.
template <typename V>
LAZULI_INLINE V halfPowerBase(V x) {
  return select(x == constant<V, -kInfinity<V>>(), -x, x + V{});
}

// Whether the reciprocal of a product loses nothing to the product's overflow or underflow.
template <typename V>
LAZULI_INLINE auto isNormal(V x) {
  return (abs(x) >= constant<V, std::numeric_limits<Lane<V>>::min()>()) &
         (abs(x) < constant<V, kInfinity<V>>());
}

// Given the general power of |x|, it sees to small exponents, signs, zeros, infinities and NaN.
template <typename V>
[[gnu::noinline, gnu::cold]] void correctPowers(V& power, const V& x, const V& y) {
  const V one = constant<V, 1>();
  const V infinity = constant<V, kInfinity<V>>();
  const auto isWhole = floor(y) == y;
  V product = select(isWhole, one, sqrt(abs(x)));
  for (V left = atMost(abs(y), constant<V, 5>()); any(left >= one); left = left - one)
    product = select(left >= one, product * abs(x), product);
  V result = select(isSmall(y) & ((y > 0) | isNormal(product)),
                    select(y < 0, one / product, product), power);

  const auto isLimit = (x == 0) | (abs(x) == infinity) | (abs(y) == infinity);
  result = select(isLimit, masked(~((abs(x) > one) ^ (y > 0)), infinity), result);
  const V half = y * constant<V, 0.5>();
  result = withSignOf(result, masked(isWhole & (floor(half) != half), x));
  const auto hasNone = isNaN(x) | isNaN(y) | ((x < 0) & (x > -infinity) & ~isWhole);
  result = select(hasNone, constant<V, std::numeric_limits<Lane<V>>::quiet_NaN()>(), result);
  power = select((y == 0) | (x == one) | ((x == -one) & (abs(y) == infinity)), one, result);
}

template <typename T>
[[gnu::noinline]] void generalLoop(void* out, const void* bases, const void* exponents,
                                   Index count) {
  using V = Pair<Vec<T>>;
  storeVectors(out, count, [=](Index at) LAZULI_INLINED {
    const V x = loadAt<V>(bases, at);
    const V y = loadAt<V>(exponents, at);
    const V power = generalPower(abs(x), y);
    const auto isGeneral = (floor(y + y) < y + y) | (abs(y) > constant<V, 5>());
    if (!any(~(isGeneral & (x > 0) & (x + abs(y) < constant<V, kInfinity<V>>())))) [[likely]]
      return power;
    V operands[] = {power, x, y};
    correctPowers(operands[0], operands[1], operands[2]);
    return operands[0];
  });
}

}  // namespace

template <typename T>
void powerLoop(void* out, const void* bases, const void* exponents, const void* /*unused*/,
               Index count) {
  using V = Pair<Vec<T>>;
  const T y = load<T>(exponents);
  if (!any(isSmall(splat<Vec<T>>(y))) || !areAllSame(exponents, count, sizeof(T)))
    return generalLoop<T>(out, bases, exponents, count);
  const auto factors = static_cast<int>(std::abs(y));
  const bool hasRoot = factors != std::abs(y);
  storeVectors(out, count, [=](Index at) LAZULI_INLINED {
    V x = loadAt<V>(bases, at);
    V product = constant<V, 1>();
    if (hasRoot) product = sqrt(x = halfPowerBase(x));
    LAZULI_PLAIN_LOOP
    for (int factor = 0; factor < factors; ++factor) product = product * x;
    if (y >= 0) return product;
    if (!any(~(isNormal(product) | isNaN(product) | (x == 0)))) [[likely]]
      return constant<V, 1>() / product;
    V operands[] = {x, splat<V>(y)};
    generalLoop<T>(operands, operands, operands + 1, 2 * kLanes<T>);
    return operands[0];
  });
}

template void powerLoop<float>(void*, const void*, const void*, const void*, Index);
template void powerLoop<double>(void*, const void*, const void*, const void*, Index);

}  // namespace lazuli::kernels
