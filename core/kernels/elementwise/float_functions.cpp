#include "core/kernels/elementwise/elementwise.h"
#include "core/kernels/elementwise/power.h"
#include "core/kernels/elementwise/trigonometry.h"
#include "core/kernels/simd/vector_math.h"

namespace lazuli::kernels {
namespace {

template <typename V, typename F>
void functionOfVectors(void* out, const void* a, const void* /*b*/, const void* /*c*/,
                       Index count) {
  storeVectors(out, count, [a](Index at) LAZULI_INLINED { return F{}(loadAt<V>(a, at)); });
}

template <typename T, int Count, typename F>
constexpr Loop wideLoop(F /*function*/) {
  return functionOfVectors<simd::Registers<T, Count>, F>;
}

template <typename T>
Loop functionLoop(Opcode opcode) {
  using V = simd::Vec<T>;
#define LAZULI_VECTOR_CASE(enumerator, function, registers) \
  case Opcode::enumerator:                                  \
    return wideLoop<T, registers>([](auto x) LAZULI_INLINED { return simd::function(x); })
  switch (opcode) {
    LAZULI_VECTOR_CASE(Abs, abs, 1);
    LAZULI_VECTOR_CASE(Sqrt, sqrt, 1);
    LAZULI_VECTOR_CASE(Floor, floor, 1);
    LAZULI_VECTOR_CASE(Ceil, ceil, 1);
    LAZULI_VECTOR_CASE(Round, nearest, 1);
    LAZULI_VECTOR_CASE(Trunc, trunc, 1);

    LAZULI_VECTOR_CASE(Expm1, expm1, 1);
    LAZULI_VECTOR_CASE(Log, log, 2);
    LAZULI_VECTOR_CASE(Log2, log2, 2);
    LAZULI_VECTOR_CASE(Log10, log10, 2);
    LAZULI_VECTOR_CASE(Log1p, log1p, 1);
    LAZULI_VECTOR_CASE(Sinh, sinh, 1);
    LAZULI_VECTOR_CASE(Cosh, cosh, 1);
    LAZULI_VECTOR_CASE(Erf, erf, 2);
    LAZULI_VECTOR_CASE(Sigmoid, sigmoid, 2);
    LAZULI_VECTOR_CASE(Tanh, tanh, 4);
    LAZULI_VECTOR_CASE(Exp, exp, 4);

#undef LAZULI_VECTOR_CASE

    case Opcode::Div:
      return loopOf<T, 2>([](V a, V b) { return a / b; });
    case Opcode::Sin:
      return Trigonometry<T>::sin;
    case Opcode::Cos:
      return Trigonometry<T>::cos;
    case Opcode::Tan:
      return Trigonometry<T>::tan;
    case Opcode::Asin:
      return Trigonometry<T>::asin;
    case Opcode::Acos:
      return Trigonometry<T>::acos;
    case Opcode::Atan:
      return Trigonometry<T>::atan;
    case Opcode::Atan2:
      return Trigonometry<T>::atan2;
    case Opcode::Pow:
      return powerLoop<T>;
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
