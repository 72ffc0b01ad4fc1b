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
[[gnu::noinline]] void divideEach(void* out, const void* a, const void* b, Index count, bool isMod) {
#ifdef __clang__
#pragma clang loop vectorize(disable) unroll(disable)
#endif
  for (Index at = 0; at < count; ++at) {
    const auto [quotient, remainder] = divide(static_cast<const T*>(a)[at], static_cast<const T*>(b)[at]);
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
      divideEach<T>(&results, static_cast<const T*>(a) + at, static_cast<const T*>(b) + at, 4, isMod);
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

LAZULI_INLINE U32 highProduct(U32 a, U32 b) { return multiplyWide(a, b).high; }

LAZULI_INLINE uint64_t highProduct(uint64_t a, uint64_t b) {
  const auto low = [](uint64_t x) -> uint64_t { return static_cast<uint32_t>(x); };
  const uint64_t middle = (a >> 32) * low(b) + (low(a) * low(b) >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32) + ((low(a) * (b >> 32) + low(middle)) >> 32);
}

// Granlund and Montgomery's division by multiplication (1994), for a divisor of size 2 or more.
// Where the quotient is negative, floor(n / d) = ~(~n / d).
template <typename Word>
[[gnu::noinline]] void divideByOne(void* out, const void* a, Word divisor, Index count, bool isSigned, bool isMod) {
  constexpr int kBits = 8 * sizeof(Word);
  using Wide = std::conditional_t<kBits == 32, uint64_t, uint128_t>;
  const Word signs = isSigned ? ~Word{0} : 0;
  const Word negates = -(divisor >> (kBits - 1)) & signs;
  const Word size = (divisor ^ negates) - negates;
  const int shift = std::bit_width(size - 1) - 1;
  const auto factor = static_cast<Word>((Wide{(Word{2} << shift) - size} << kBits) / size + 1);
  const auto resultOf = [=](auto x, auto factors) LAZULI_INLINED {
    const auto n = (x ^ negates) - negates;
    // The least integer is its own negation, but then counts as positive.
    const auto flips = -((n & ~(x & negates)) >> (kBits - 1)) & signs;
    const auto high = highProduct(n ^ flips, factors);
    const auto quotient = ((((n ^ flips) - high) >> 1) + high) >> shift ^ flips;
    return isMod ? x - quotient * divisor : quotient;
  };
  if constexpr (kBits == 32) {
    // Volatile, or LLVM widens it ahead of the loop and then uses the far slower 64-bit product.
    const volatile U32 factors = splat<U32>(factor);
    storeVectors(out, count, [&](Index at) LAZULI_INLINED { return resultOf(loadAt<U32>(a, at), U32{factors}); });
  } else {
#ifdef __clang__
#pragma clang loop vectorize(disable) unroll(disable)
#endif
    for (Index at = 0; at < count; ++at)
      static_cast<Word*>(out)[at] = resultOf(static_cast<const Word*>(a)[at], factor);
  }
}

template <typename T>
[[gnu::noinline]] void divideAll(void* out, const void* a, const void* b, Index count, bool isMod) {
  if constexpr (std::is_floating_point_v<T>) {
    divideFloats<T>(out, a, b, count, isMod);
  } else {
    // Finding the factor costs about as much as this many divisions.
    constexpr Index kFewest = 32;
    const T divisor = load<T>(b);
    const bool isTrivial = divisor == 0 || divisor == 1 || (std::is_signed_v<T> && divisor == T(-1));
    if (count < kFewest || isTrivial || !areAllSame(b, count, sizeof(T)))
      return divideEach<T>(out, a, b, count, isMod);
    divideByOne<Wrapping<T>>(out, a, divisor, count, std::is_signed_v<T>, isMod);
  }
}

template <typename T, bool IsMod>
void divideLoop(void* out, const void* a, const void* b, const void* /*c*/, Index count) {
  divideAll<T>(out, a, b, count, IsMod);
}

}  // namespace

Loop divisionLoop(Opcode opcode, DType lanes) {
  return withLaneType(lanes, [&]<typename T>(T) -> Loop {
    if constexpr (sizeof(T) < 16) return opcode == Opcode::Mod ? divideLoop<T, true> : divideLoop<T, false>;
    return nullptr;
  });
}

}  // namespace lazuli::kernels
