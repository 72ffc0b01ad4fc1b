#include "core/kernels/layout/scatter.h"

namespace lazuli::kernels {
namespace {

template <typename T, bool Adds>
void scatterElements(void* target, const int32_t* places, const void* updates, Index count) {
  for (Index i = 0; i < count; ++i) {
    if (places[i] < 0) continue;
    T* place = static_cast<T*>(target) + places[i];
    const T update = simd::load<T>(static_cast<const T*>(updates) + i);
    simd::store<T>(place, Adds ? simd::load<T>(place) + update : update);
  }
}

template <typename Unsigned, typename Float>
ElementScatter elementScatterOf(Opcode opcode, DType dtype) {
  if (opcode == Opcode::Copy) return scatterElements<Unsigned, false>;
  if (opcode != Opcode::Add) return nullptr;
  return isFloat(dtype) ? scatterElements<Float, true> : scatterElements<Unsigned, true>;
}

}  // namespace

ElementScatter elementScatterFor(Opcode opcode, DType dtype) {
  if (bytesOf(dtype) == 4) return elementScatterOf<uint32_t, float>(opcode, dtype);
  return bytesOf(dtype) == 8 ? elementScatterOf<uint64_t, double>(opcode, dtype) : nullptr;
}

void scatterToTotals(float* rounded, double* totals, const int32_t* places, const float* updates,
                     Index count, bool starts) {
  // Stores wait for their cache lines one after another, but loads overlap.
  LAZULI_PLAIN_LOOP
  for (Index i = 0; i < count; ++i) {
    if (places[i] < 0) continue;
    simd::touch(rounded + places[i], 1);
    simd::touch(totals + places[i], 1);
  }
  for (Index i = 0; i < count; ++i) {
    const int32_t place = places[i];
    if (place < 0) continue;
    if (starts) {
      totals[place] = rounded[place];
    } else {
      totals[place] += updates[i];
      rounded[place] = static_cast<float>(totals[place]);
    }
  }
}

}  // namespace lazuli::kernels
