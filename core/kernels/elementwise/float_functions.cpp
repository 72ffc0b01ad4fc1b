

#include "core/kernels/elementwise/elementwise.h"
#include "core/kernels/simd/vector_math.h"

namespace lazuli::kernels {
namespace {

// A long function is limited by its latency, unless it works on several registers at once.
template <typename T, int Registers, typename F>
constexpr Loop wideLoop(F /*function*/) {
  return vectorLoop<F, Registers * simd::kLanes<T>, T>;
}

// Runs an f64 function on either float type. For f32 the result is then as good as exact.
template <typename T, typename F>
constexpr Loop doubleLoop(F /*function*/) {
  using V = simd::Vec<T, 4>;
  return vectorLoop<decltype([](V x) {
                      return __builtin_convertvector(
                          F{}(__builtin_convertvector(x, simd::Vec<double, 4>)), V);
                    }),
                    4, T>;
}

template <typename T, double (*Function)(double)>
constexpr Loop libraryLoop() {
  return scalarLoop<decltype([](T x) { return static_cast<T>(Function(x)); }), T>;
}

template <typename T, double (*Function)(double, double)>
constexpr Loop binaryLibraryLoop() {
  return scalarLoop<decltype([](T a, T b) { return static_cast<T>(Function(a, b)); }), T, T>;
}

// In f64, exp(y log x) is as good as exact. The library takes the lanes that have no logarithm.
simd::F32 powerOfFloats(simd::F32 x, simd::F32 y) {
  using Wide = simd::Vec<double, 4>;
  const Wide exponent =
      __builtin_convertvector(y, Wide) * simd::log(__builtin_convertvector(x, Wide));
  simd::F32 result = __builtin_convertvector(simd::exp(exponent), simd::F32);
  const auto needsLibrary = simd::isNaN(result) | (x <= 0);
  if (simd::any(needsLibrary)) [[unlikely]] {
    for (int lane = 0; lane < 4; ++lane) {
      if (needsLibrary[lane] != 0)
        result[lane] = static_cast<float>(std::pow(double{x[lane]}, double{y[lane]}));
    }
  }
  return result;
}

template <typename T>
Loop functionLoop(Opcode opcode) {
  using V = simd::Vec<T>;
  constexpr bool kIsF32 = std::is_same_v<T, float>;
#define LAZULI_VECTOR_CASE(enumerator, function, registers) \
  case Opcode::enumerator:                                  \
    return wideLoop<T, registers>(                          \
        [](auto x) __attribute__((always_inline)) { return simd::function(x); })
  switch (opcode) {
    LAZULI_VECTOR_CASE(Abs, abs, 1);
    LAZULI_VECTOR_CASE(Sqrt, sqrt, 1);
    LAZULI_VECTOR_CASE(Floor, floor, 1);
    LAZULI_VECTOR_CASE(Ceil, ceil, 1);
    LAZULI_VECTOR_CASE(Round, nearest, 1);
    LAZULI_VECTOR_CASE(Trunc, trunc, 1);

    LAZULI_VECTOR_CASE(Expm1, expm1, 1);
    LAZULI_VECTOR_CASE(Log, log, 2);
    LAZULI_VECTOR_CASE(Log2, log2, 1);
    LAZULI_VECTOR_CASE(Log1p, log1p, 1);
    LAZULI_VECTOR_CASE(Sinh, sinh, 1);
    LAZULI_VECTOR_CASE(Cosh, cosh, 1);
    LAZULI_VECTOR_CASE(Sigmoid, sigmoid, 2);
    LAZULI_VECTOR_CASE(Tanh, tanh, 4);
    LAZULI_VECTOR_CASE(Exp, exp, 4);

#undef LAZULI_VECTOR_CASE

    case Opcode::Div:
      return loopOf<T, 2>([](V a, V b) { return a / b; });
    case Opcode::Sin:
      return doubleLoop<T>([](auto x) { return simd::sine<false>(x); });
    case Opcode::Cos:
      return doubleLoop<T>([](auto x) { return simd::sine<true>(x); });
    case Opcode::Asin:
      return loopOf<T, 1>([](V x) { return simd::atan2(x, simd::otherLeg(x)); });
    case Opcode::Acos:
      return loopOf<T, 1>([](V x) { return simd::atan2(simd::otherLeg(x), x); });
    case Opcode::Atan:
      return loopOf<T, 1>([](V x) { return simd::atan2(x, simd::constant<V, 1>()); });
    case Opcode::Atan2:
      return loopOf<T, 2>([](V y, V x) { return simd::atan2(y, x); });
    // In f64, the first two would need more precision than it has.
    case Opcode::Pow:
      if constexpr (kIsF32)
        return loopOf<T, 2>([](V x, V y) { return powerOfFloats(x, y); });
      else
        return binaryLibraryLoop<T, ::pow>();
    case Opcode::Tan:
      if constexpr (kIsF32)
        return doubleLoop<T>([](auto x) { return simd::sine<false>(x) / simd::sine<true>(x); });
      else
        return libraryLoop<T, ::tan>();
    case Opcode::Erf:
      if constexpr (kIsF32)
        return wideLoop<T, 2>([](auto x) { return simd::erf(x); });
      else
        return libraryLoop<T, ::erf>();
    // People count digits with log10, so powers of ten must come out exact, as they do in libm.
    case Opcode::Log10:
      if constexpr (kIsF32)
        return doubleLoop<T>([](auto x) { return simd::log(x) * std::numbers::log10e; });
      else
        return libraryLoop<T, ::log10>();
    // `loopFor` has these itself.
    case Opcode::Copy:
    case Opcode::Cast:
    case Opcode::Bitcast:
    case Opcode::Where:
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Mul:
    case Opcode::Neg:
    case Opcode::FloorDiv:
    case Opcode::Mod:
    case Opcode::Maximum:
    case Opcode::Minimum:
    case Opcode::Sign:
      LAZULI_COMPLEX_PARTS(LAZULI_OPCODE_CASE)
      LAZULI_LOGIC(LAZULI_OPCODE_CASE) break;
  }
  return nullptr;
}

}  // namespace

Loop floatFunctionLoop(Opcode opcode, DType lanes) {
  return lanes == DType::F32 ? functionLoop<float>(opcode) : functionLoop<double>(opcode);
}

bool usesRelaxedSimd() {
#ifdef __wasm_relaxed_simd__
  return true;
#else
  return false;
#endif
}

}  // namespace lazuli::kernels
