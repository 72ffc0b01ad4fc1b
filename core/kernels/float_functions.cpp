#include "core/kernels/elementwise.h"
#include "core/kernels/vector_math.h"

namespace lazuli::kernels {
namespace {

using simd::F32;
using simd::F64;

// Runs an f64 function on either float type. For f32 the result is then as good as exact.
template <typename F>
struct InDouble {
  LAZULI_INLINE F64 operator()(F64 x) const { return F{}(x); }

  LAZULI_INLINE F32 operator()(F32 x) const {
    const auto wide = __builtin_convertvector(x, simd::Vec<double, 4>);
    const F64 low = F{}(__builtin_shufflevector(wide, wide, 0, 1));
    const F64 high = F{}(__builtin_shufflevector(wide, wide, 2, 3));
    return __builtin_convertvector(__builtin_shufflevector(low, high, 0, 1, 2, 3), F32);
  }
};

template <typename T, typename F>
constexpr Loop doubleLoop(F /*function*/) {
  return loopOf<T, 1>(InDouble<F>{});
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
Loop typedLoop(Opcode opcode) {
  using V = simd::Vec<T>;
#define LAZULI_VECTOR_CASE(enumerator, function) \
  case Opcode::enumerator:                       \
    return loopOf<T, 1>([](V x) __attribute__((always_inline)) { return simd::function(x); })
  switch (opcode) {
    LAZULI_VECTOR_CASE(Abs, abs);
    LAZULI_VECTOR_CASE(Sqrt, sqrt);
    LAZULI_VECTOR_CASE(Floor, floor);
    LAZULI_VECTOR_CASE(Ceil, ceil);
    LAZULI_VECTOR_CASE(Round, nearest);
    LAZULI_VECTOR_CASE(Trunc, trunc);
    LAZULI_VECTOR_CASE(Exp, exp);
    LAZULI_VECTOR_CASE(Expm1, expm1);
    LAZULI_VECTOR_CASE(Log, log);
    LAZULI_VECTOR_CASE(Log2, log2);
    LAZULI_VECTOR_CASE(Log1p, log1p);
    LAZULI_VECTOR_CASE(Sinh, sinh);
    LAZULI_VECTOR_CASE(Cosh, cosh);
    LAZULI_VECTOR_CASE(Tanh, tanh);
    LAZULI_VECTOR_CASE(Sigmoid, sigmoid);
#undef LAZULI_VECTOR_CASE
    case Opcode::Div:
      return loopOf<T, 2>([](V a, V b) { return a / b; });
    case Opcode::Sin:
      return doubleLoop<T>([](F64 x) { return simd::sine<false>(x); });
    case Opcode::Cos:
      return doubleLoop<T>([](F64 x) { return simd::sine<true>(x); });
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
    if (opcode == Opcode::Erf) return loopOf<T, 1>([](V x) { return simd::erf(x); });
    return doubleLoop<T>([](F64 x) { return simd::log(x) * std::numbers::log10e; });
  } else {
    // People count digits with log10, so powers of ten must come out exact, as they do in libm.
    return opcode == Opcode::Erf ? libraryLoop<T, ::erf>() : libraryLoop<T, ::log10>();
  }
}

}  // namespace

Loop floatFunctionLoop(Opcode opcode, DType lanes) {
  return lanes == DType::F32 ? typedLoop<float>(opcode) : typedLoop<double>(opcode);
}

}  // namespace lazuli::kernels
