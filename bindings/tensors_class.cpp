// Making tensors, and reaching their bytes.
#include "bindings/descriptions.h"
#include "bindings/embind.h"
#include "core/graph/view.h"
#include "core/runtime/tensor.h"

namespace lazuli::bindings {
namespace {

struct Tensors {
  static double allocate() {
    const Value tensor = allocateTensor(kArguments[1].dtype(), kArguments[0].shape());
    tensor->isNumber = kArguments[2].flag("");
    return returnTensor(tensor);
  }
  static double cache() {
    const Value source = kArguments[0].value();
    return returnTensor(makeCache(source), source.get());
  }
  static double packed() {
    const Value source = kArguments[0].value();
    return returnTensor(lazuli::packed(source), source.get());
  }
  static double standIn() {
    return returnTensor(lazuli::standIn(kArguments[0].value(), kArguments[1].value()));
  }

  static double expose() {
    const Value tensor = contiguous(materialize(kArguments[0].value()));
    Results().add(static_cast<double>(
        reinterpret_cast<uintptr_t>(addressOf(*tensor, Pin(baseOf(*tensor)->storage)))));
    return hold(tensor);
  }

  static double item() {
    const Value value = kArguments[0].value();
    const DType dtype = value.dtype();
    if (value.size() != 1 || (dtype != DType::F64 && dtype != DType::F32 && dtype != DType::I32))
      return 0;
    const Value tensor = isTensor(*value) ? value : materialize(value);
    const Pin pin(baseOf(*tensor)->storage);
    const std::byte* const element = addressOf(*tensor, pin);
    Results().add(dtype == DType::F64   ? *reinterpret_cast<const double*>(element)
                  : dtype == DType::F32 ? double{*reinterpret_cast<const float*>(element)}
                                        : *reinterpret_cast<const int32_t*>(element));
    return 1;
  }

  static double addressOfStorage(double id) {
    return static_cast<double>(
        reinterpret_cast<uintptr_t>(Storage::withId(static_cast<StorageId>(id), 0)->data()));
  }
};

}  // namespace

EMSCRIPTEN_BINDINGS(tensors) {
  emscripten::class_<Tensors>("Tensors")
      .GUARDED(Tensors, packed)
      .GUARDED(Tensors, standIn)
      .GUARDED(Tensors, cache)
      .PLAIN(Tensors, addressOfStorage);
  DIRECT_GUARDED(Tensors, allocate);
  DIRECT_GUARDED(Tensors, expose);
  DIRECT_GUARDED(Tensors, item);
}

}  // namespace lazuli::bindings
