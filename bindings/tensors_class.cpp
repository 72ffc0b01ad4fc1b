// Making tensors, and reaching their bytes.
#include "bindings/embind.h"
#include "core/graph/view.h"
#include "core/runtime/tensor.h"

namespace lazuli::bindings {
namespace {

struct Tensors {
  static double allocate() {
    return returnTensors({allocateTensor(kArguments[1].dtype(), kArguments[0].shape())});
  }
  static double packed() { return returnTensors({lazuli::packed(kArguments[0].value())}); }
  static double standIn() {
    return returnTensors({lazuli::standIn(kArguments[0].value(), kArguments[1].value())});
  }
  static void markAsNumber(int handle) { valueHandles[handle]->isNumber = true; }

  static double expose() {
    const int handle = valueHandles.add(contiguous(materialize(kArguments[0].value())));
    try {
      Node& tensor = *valueHandles[handle];
      Results().add(static_cast<double>(
          reinterpret_cast<uintptr_t>(addressOf(tensor, Pin(baseOf(tensor)->storage)))));
    } catch (...) {
      valueHandles.release(handle);
      throw;
    }
    return handle;
  }
};

}  // namespace

EMSCRIPTEN_BINDINGS(tensors) {
  emscripten::class_<Tensors>("Tensors")
      .GUARDED(Tensors, allocate)
      .GUARDED(Tensors, packed)
      .GUARDED(Tensors, standIn)
      .PLAIN(Tensors, markAsNumber)
      .GUARDED(Tensors, expose);
}

}  // namespace lazuli::bindings
