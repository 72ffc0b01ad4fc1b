// Every way here is exact, or rounds as NumPy does, so which one is taken never shows.
#include "core/kernels/elementwise/division.h"

#include "core/kernels/simd/vector_math.h"

namespace lazuli::kernels {
namespace {

using namespace simd;

template <typename T>
struct Division {
  T quotient;
  T remainder;
};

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
    }
    const T quotient = a / b;
    const T remainder = a - quotient * b;
    const bool roundsUp = std::is_signed_v<T> && remainder != 0 && (a < 0) != (b < 0);
    return {quotient - roundsUp, roundsUp ? remainder + b : remainder};
  }
}

template <typename T>
[[gnu::noinline]] void divideEach(void* out, const void* a, const void* b, Index count,
                                  bool isMod) {
  LAZULI_PLAIN_LOOP
  for (Index at = 0; at < count; ++at) {
    const auto [quotient, remainder] =
        divide(static_cast<const T*>(a)[at], static_cast<const T*>(b)[at]);
    static_cast<T*>(out)[at] = isMod ? remainder : quotient;
  }
}

// While a quotient is short, its products with the divisor's two halves are exact.
template <typename T>
void divideFloats(void* out, const void* a, const void* b, Index count, bool isMod) {
  using V = Four<double>;
  using Stored = Four<T>;
  // In f32, NumPy's own quotient is inexact beyond this.
  constexpr double kLongestQuotient = sizeof(T) == 4 ? 0x1p21 : 0x1p25;
  storeVectors(out, count, [=](Index at) LAZULI_INLINED {
    const V x = toDoubles(loadAt<Stored>(a, at));
    const V y = toDoubles(loadAt<Stored>(b, at));
    const V divisor = abs(y);
    const V high = as<V>(bits(divisor) & constant<Bits<V>, ~uint64_t{0} << 27>());
    V quotient = trunc(abs(x) / divisor);
    V rest = (abs(x) - quotient * high) - quotient * (divisor - high);
    if (any(~((quotient < constant<V, kLongestQuotient>()) & (abs(rest) < divisor)))) [[unlikely]] {
      Stored results;
      divideEach<T>(&results, static_cast<const T*>(a) + at, static_cast<const T*>(b) + at, 4,
                    isMod);
      return results;
    }
    // The division may have rounded up to a whole number.
    const auto isOver = rest < 0;
    rest = rest + masked(isOver, divisor);
    const V sign = as<V>(bits(x) ^ bits(y));
    const auto wraps = ((x < 0) ^ (y < 0)) & (rest > 0);
    const V one = constant<V, 1>();
    const V result = isMod ? withSignOf(select(wraps, divisor - rest, rest), y)
                           : withSignOf(quotient - masked(isOver, one) + masked(wraps, one), sign);
    return fromDoubles<T>(result);
  });
}

// Granlund and Montgomery's division by multiplication (1994), for a divisor of size 2 or more.
// Where the quotient is negative, floor(n / d) = ~(~n / d).
[[gnu::noinline]] void divideWords(void* out, const void* a, uint32_t divisor, Index count,
                                   bool isSigned, bool isMod) {
  const uint32_t signs = isSigned ? ~0U : 0;
  const uint32_t negates = -(divisor >> 31) & signs;
  const uint32_t size = (divisor ^ negates) - negates;
  const int shift = std::bit_width(size - 1) - 1;
  const U32 factor = splat<U32>((uint64_t{(2U << shift) - size} << 32) / size + 1);
  storeVectors(out, count, [=](Index at) LAZULI_INLINED {
    const U32 x = loadAt<U32>(a, at);
    const U32 n = (x ^ negates) - negates;
    // The least integer is its own negation, but then counts as positive.
    const U32 flips = -((n & ~(x & negates)) >> 31) & signs;
    const U32 high = multiplyWide(n ^ flips, factor).high;
    const U32 quotient = ((((n ^ flips) - high) >> 1) + high) >> shift ^ flips;
    return isMod ? x - quotient * divisor : quotient;
  });
}

// Wasm has no wide multiply, and one built from parts is slower than dividing. But most values are
// far below 2^53, where a quotient of doubles cannot round to a whole number. Returns how many it
// has done before the first that are not.
[[gnu::noinline]] Index divideAsDoubles(void* out, const void* a, const void* b, Index count,
                                        bool isSigned, bool isMod) {
  using V = Four<double>;
  using Words = Bits<V>;
  const V holder = constant<V, kIntegerHolder>();
  const Words margin = isSigned ? uint64_t{1} << 49 : 0;
  Index at = 0;
  for (; at + 4 <= count; at += 4) {
    const Words x = loadAt<Words>(a, at);
    const Words y = loadAt<Words>(b, at);
    if (any(((x + margin) | (y + margin)) >> 50 | (y == 0))) break;
    const V dividend = as<V>(x + bits(holder)) - holder;
    const V divisor = as<V>(y + bits(holder)) - holder;
    const V quotient = floor(dividend / divisor);
    store(static_cast<uint64_t*>(out) + at,
          bits((isMod ? dividend - quotient * divisor : quotient) + holder) - bits(holder));
  }
  return at;
}

template <typename T>
[[gnu::noinline]] void divideAll(void* out, const void* a, const void* b, Index count, bool isMod) {
  constexpr bool kIsSigned = std::is_signed_v<T>;
  if constexpr (std::is_floating_point_v<T>) {
    divideFloats<T>(out, a, b, count, isMod);
  } else if constexpr (sizeof(T) == 8) {
    const Index done = divideAsDoubles(out, a, b, count, kIsSigned, isMod);
    divideEach<T>(static_cast<T*>(out) + done, static_cast<const T*>(a) + done,
                  static_cast<const T*>(b) + done, count - done, isMod);
  } else {
    const T divisor = load<T>(b);
    const bool isTrivial = divisor == 0 || divisor == 1 || (kIsSigned && divisor == T(-1));
    if (isTrivial || !areAllSame(b, count, 4)) return divideEach<T>(out, a, b, count, isMod);
    divideWords(out, a, divisor, count, kIsSigned, isMod);
  }
}

template <typename T, bool IsMod>
void divideLoop(void* out, const void* a, const void* b, const void* /*c*/, Index count) {
  divideAll<T>(out, a, b, count, IsMod);
}

}  // namespace

Loop divisionLoop(Opcode opcode, DType lanes) {
  return withLaneType(lanes, [&]<typename T>(T) -> Loop {
    if constexpr (sizeof(T) < 16)
      return opcode == Opcode::Mod ? divideLoop<T, true> : divideLoop<T, false>;
    return nullptr;
  });
}

}  // namespace lazuli::kernels
