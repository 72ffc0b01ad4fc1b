#include "core/kernels/elementwise/elementwise.h"

#include <algorithm>

#include "core/kernels/elementwise/combiners.h"
#include "core/kernels/elementwise/division.h"
#include "core/kernels/fault.h"

namespace lazuli::kernels {
namespace {

using simd::as;
using simd::bits;
using simd::Vec;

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
  template <typename V, typename T>
  LAZULI_INLINE V operator()(V value, T count) const {
    constexpr int kBits = 8 * sizeof(T);
    if (static_cast<Wrapping<T>>(count) < kBits) {
      return Left ? value << static_cast<int>(count) : value >> static_cast<int>(count);
    }
    return std::is_signed_v<T> ? value >> (kBits - 1) : V{};
  }
};

template <bool Left, typename T>
void shiftLoop(void* out, const void* a, const void* b, const void* c, Index count) {
  if constexpr (sizeof(T) < 16) {
    // Wasm shifts all lanes by one count, which is also the usual case.
    if (areAllSame(b, count, sizeof(T))) {
      const T kept = Shift<Left>{}(T(-1), simd::load<T>(b));
      const auto places =
          static_cast<int>(std::min<Wrapping<T>>(simd::load<T>(b), 8 * sizeof(T) - 1));
      return storeVectors(out, count, [=](Index at) LAZULI_INLINED {
        const auto value = loadAt<Vec<T>>(a, at);
        return (Left ? value << places : value >> places) & kept;
      });
    }
  }
  scalarLoop<Shift<Left>, T, T>(out, a, b, c, count);
}

template <typename Compare>
struct AsBool {
  LAZULI_INLINE int32_t operator()(uint128_t a, uint128_t b) const { return Compare{}(a, b); }

  template <typename V>
  LAZULI_INLINE simd::U32 operator()(V a, V b) const {
    return -simd::lowWords(Compare{}(a, b));
  }
};

struct Choose {
  LAZULI_INLINE uint128_t operator()(int32_t condition, uint128_t a, uint128_t b) const {
    return condition != 0 ? a : b;
  }

  template <typename V>
  LAZULI_INLINE V operator()(simd::I32 condition, V a, V b) const {
    const simd::I32 mask = -condition;
    if constexpr (sizeof(V) == 16) {
      return simd::select(mask, a, b);
    } else {
      using simd::interleave;
      return simd::select(simd::join(interleave<false>(mask, mask), interleave<true>(mask, mask)),
                          a, b);
    }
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
  return simd::select(a > 0, simd::constant<V, 1>(),
                      simd::select(a < 0, simd::constant<V, -1>(), rest));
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
      return shiftLoop<true, Raw>;
    case Opcode::Where:
      return mixedLoop<Choose, int32_t, Raw, Raw>();
    case Opcode::Copy:
      return loopOf<Raw, 1>(kCopy);
    case Opcode::ShiftRight:
      if constexpr (!kIsFloat) return shiftLoop<false, T>;
      break;
    case Opcode::FloorDiv:
    case Opcode::Mod:
      return divisionLoop(opcode, lanes);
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
