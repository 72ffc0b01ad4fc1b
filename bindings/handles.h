// What JavaScript holds, by number. An embind handle for each would cost several microseconds.
//
// A handle is an address, counted in the heap's grains so that it is a small integer. 0 is none.
#pragma once

#include <memory>

#include "core/base/heap.h"
#include "core/runtime/skeleton.h"

namespace lazuli::bindings {

inline int handleAt(const void* address) {
  return static_cast<int>(reinterpret_cast<uintptr_t>(address) / Heap::kGrain);
}

template <typename T>
T* objectAt(int handle) {
  return reinterpret_cast<T*>(static_cast<uintptr_t>(handle) * Heap::kGrain);
}

// A value's handle counts as one of its references.
inline int hold(const Value& value) {
  ++value->references;
  return handleAt(value.get());
}

template <typename T>
int hold(std::unique_ptr<T> object) {
  return handleAt(object.release());
}

}  // namespace lazuli::bindings
