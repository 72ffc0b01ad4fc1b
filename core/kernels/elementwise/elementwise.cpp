#include "core/kernels/elementwise/elementwise.h"

#include "core/kernels/elementwise/combiners.h"
#include "core/kernels/elementwise/complex.h"
#include "core/kernels/fault.h"

namespace lazuli::kernels {
namespace {

using simd::as;
using simd::bits;
using simd::Vec;

template <typename T>
struct Division {
  T quotient;
  T remainder;
};

// Python's division: the quotient rounds down, and the remainder has the divisor's sign.
template <typename T>
Division<T> divide(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    T remainder = std::fmod(a, b);
    if (b == 0) return {a / b, remainder};
    T quotient = (a - remainder) / b;
    if (remainder != 0 && (remainder < 0) != (b < 0)) {
      remainder += b;
      quotient -= 1;
    }
    if (remainder == 0) remainder = std::copysign(T{0}, b);
    if (quotient == 0) return {std::copysign(T{0}, a / b), remainder};
    // The quotient is a whole number but for rounding.
    const T whole = std::floor(quotient);
    return {quotient - whole > T{0.5} ? whole + 1 : whole, remainder};
  } else {
    if (b == 0) return {0, 0};
    if constexpr (std::is_signed_v<T>) {
      // Dividing the least integer by -1 would trap.
      if (b == -1) return {static_cast<T>(-static_cast<Wrapping<T>>(a)), 0};
      if (a % b != 0 && (a < 0) != (b < 0)) return {a / b - 1, a % b + b};
    }
    return {a / b, a % b};
  }
}

template <typename T>
T integerPower(T base, T exponent) {
  if constexpr (std::is_signed_v<T>) {
    if (exponent < 0) {
      fault.report(ErrorCode::InvalidArgument,
                   "pow: the integer {} has no power {}; cast to a float first", base, exponent);
      return 0;
    }
  }
  Wrapping<T> result = 1;
  for (Wrapping<T> square = base; exponent != 0; exponent >>= 1, square *= square) {
    if ((exponent & 1) != 0) result *= square;
  }
  return result;
}

// As in NumPy, a count that is negative or too large shifts every bit out.
template <bool Left>
struct Shift {
  template <typename T, typename V, typename Count>
  static LAZULI_INLINE V by(V value, Count count) {
    constexpr int kBits = 8 * sizeof(T);
    if (static_cast<Wrapping<T>>(count) < kBits) {
      return Left ? value << static_cast<int>(count) : value >> static_cast<int>(count);
    }
    return std::is_signed_v<T> ? value >> (kBits - 1) : V{};
  }

  LAZULI_INLINE uint128_t operator()(uint128_t value, uint128_t count) const {
    return by<uint128_t>(value, count);
  }

  // Wasm shifts all lanes by one count, which is also the usual case.
  template <typename V>
  LAZULI_INLINE V operator()(V value, V counts) const {
    using T = simd::Lane<V>;
    if (!simd::any(counts != counts[0])) return by<T>(value, counts[0]);
    for (int lane = 0; lane < simd::kLanes<T>; ++lane)
      value[lane] = by<T, T>(value[lane], counts[lane]);
    return value;
  }
};

template <typename Compare>
struct AsBool {
  LAZULI_INLINE int32_t operator()(uint128_t a, uint128_t b) const { return Compare{}(a, b); }

  template <typename V>
  LAZULI_INLINE simd::I32 operator()(V a, V b) const {
    return __builtin_convertvector(Compare{}(a, b), simd::I32) & 1;
  }
};

struct Choose {
  LAZULI_INLINE uint128_t operator()(int32_t condition, uint128_t a, uint128_t b) const {
    return condition != 0 ? a : b;
  }

  template <typename V>
  LAZULI_INLINE V operator()(simd::I32 condition, V a, V b) const {
    using Mask = Vec<std::make_signed_t<simd::Lane<V>>, 4>;
    return simd::select(__builtin_convertvector(-condition, Mask), a, b);
  }
};

// For operands whose widths differ from each other's or from the result's.
template <typename F, typename A, typename B, typename C = void>
constexpr Loop mixedLoop() {
  if constexpr (sizeof(B) == 16) {
    return scalarLoop<F, A, B, C>;
  } else {
    return vectorLoop<F, 4, A, B, C>;
  }
}

template <typename T, typename Compare>
constexpr Loop comparisonLoop(Compare /*compare*/) {
  return mixedLoop<AsBool<Compare>, T, T>();
}

template <typename T, typename F>
constexpr Loop scalarBinary(F /*function*/) {
  return scalarLoop<F, T, T>;
}

template <typename V>
LAZULI_INLINE V signOf(V a) {
  const V rest = a + V{};  // NaN stays, and -0 becomes 0
  return simd::select(a > 0, simd::splat<V>(1), simd::select(a < 0, simd::splat<V>(-1), rest));
}

[[gnu::noinline]] Loop combinerLoop(Opcode opcode, DType lanes) {
  return withCombiner(opcode, lanes,
                      []<typename T>(auto combine, T) { return loopOf<T, 2>(combine); });
}

// These do not depend on the sign, and so are compiled once for each width.
constexpr auto kSubtract = [](auto a, auto b) { return a - b; };
constexpr auto kNegate = [](auto a) { return -a; };
constexpr auto kEqual = [](auto a, auto b) { return a == b; };
constexpr auto kNotEqual = [](auto a, auto b) { return a != b; };
constexpr auto kAnd = [](auto a, auto b) { return a & b; };
constexpr auto kOr = [](auto a, auto b) { return a | b; };
constexpr auto kXor = [](auto a, auto b) { return a ^ b; };
constexpr auto kNot = [](auto a) { return ~a; };
constexpr auto kCopy = [](auto a) { return a; };

// Null for what a type lacks, which `ops/` has refused.
template <typename T>
Loop typedLoop(Opcode opcode, DType lanes) {
  using Raw = std::conditional_t<sizeof(T) == 16, uint128_t, simd::UnsignedLike<T>>;
  constexpr bool kIsFloat = std::is_floating_point_v<T>;
  constexpr bool kIsNumber = sizeof(T) < 16;
  switch (opcode) {
    case Opcode::Add:
    case Opcode::Mul:
    case Opcode::Maximum:
    case Opcode::Minimum:
      return combinerLoop(opcode, lanes);
    case Opcode::Sub:
      return loopOf<Wrapping<T>, 2>(kSubtract);
    case Opcode::Neg:
      return loopOf<Wrapping<T>, 1>(kNegate);
    case Opcode::Equal:
      return comparisonLoop<Wrapping<T>>(kEqual);
    case Opcode::NotEqual:
      return comparisonLoop<Wrapping<T>>(kNotEqual);
    case Opcode::Less:
      return comparisonLoop<T>([](auto a, auto b) { return a < b; });
    case Opcode::LessEqual:
      return comparisonLoop<T>([](auto a, auto b) { return a <= b; });
    case Opcode::And:
      return loopOf<Raw, 2>(kAnd);
    case Opcode::Or:
      return loopOf<Raw, 2>(kOr);
    case Opcode::Xor:
      return loopOf<Raw, 2>(kXor);
    case Opcode::Not:
      return loopOf<Raw, 1>(kNot);
    case Opcode::ShiftLeft:
      return loopOf<Raw, 2>(Shift<true>{});
    case Opcode::Where:
      return mixedLoop<Choose, int32_t, Raw, Raw>();
    case Opcode::Copy:
      return loopOf<Raw, 1>(kCopy);
    case Opcode::ShiftRight:
      if constexpr (!kIsFloat) return loopOf<T, 2>(Shift<false>{});
      break;
    case Opcode::FloorDiv:
      if constexpr (kIsNumber)
        return scalarBinary<T>([](T a, T b) { return divide(a, b).quotient; });
      break;
    case Opcode::Mod:
      if constexpr (kIsNumber)
        return scalarBinary<T>([](T a, T b) { return divide(a, b).remainder; });
      break;
    case Opcode::Sign:
      if constexpr (kIsNumber) return loopOf<T, 1>([](Vec<T> a) { return signOf(a); });
      break;
    case Opcode::Pow:
      if constexpr (kIsNumber && !kIsFloat)
        return scalarBinary<T>([](T a, T b) { return integerPower(a, b); });
      return floatFunctionLoop(opcode, lanes);
    case Opcode::Abs:
      if constexpr (kIsNumber && !kIsFloat)
        return loopOf<T, 1>([](Vec<T> a) { return simd::select(a < 0, as<Vec<T>>(-bits(a)), a); });
      return floatFunctionLoop(opcode, lanes);
    case Opcode::Div:
    case Opcode::Floor:
    case Opcode::Ceil:
    case Opcode::Round:
    case Opcode::Trunc:
      LAZULI_FUNCTIONS(LAZULI_OPCODE_CASE) return floatFunctionLoop(opcode, lanes);
      LAZULI_COMPLEX_PARTS(LAZULI_OPCODE_CASE) return complexPartsLoop(opcode, lanes);
    case Opcode::Cast:
    case Opcode::Bitcast:
      break;
  }
  return nullptr;
}

}  // namespace

Loop loopFor(Opcode opcode, DType lanes) {
  return withLaneType(lanes, [&]<typename T>(T) { return typedLoop<T>(opcode, lanes); });
}

}  // namespace lazuli::kernels
