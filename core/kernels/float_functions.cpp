

#include "core/kernels/elementwise.h"
#include "core/kernels/vector_math.h"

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

template <typename T>
Loop functionLoop(Opcode opcode) {
  using V = simd::Vec<T>;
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
    case Opcode::Tan:
      return libraryLoop<T, ::tan>();
    case Opcode::Asin:
      return libraryLoop<T, ::asin>();
    case Opcode::Acos:
      return libraryLoop<T, ::acos>();
    case Opcode::Atan:
      return libraryLoop<T, ::atan>();
    case Opcode::Atan2:
      return binaryLibraryLoop<T, ::atan2>();
    case Opcode::Pow:
      return binaryLibraryLoop<T, ::pow>();
    default:
      break;
  }
  if constexpr (std::is_same_v<T, float>) {
    if (opcode == Opcode::Erf) return wideLoop<T, 2>([](auto x) { return simd::erf(x); });
    return doubleLoop<T>([](auto x) { return simd::log(x) * std::numbers::log10e; });
  } else {
    // People count digits with log10, so powers of ten must come out exact, as they do in libm.
    return opcode == Opcode::Erf ? libraryLoop<T, ::erf>() : libraryLoop<T, ::log10>();
  }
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
