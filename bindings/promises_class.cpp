// Building, describing and running graphs.
#include "bindings/embind.h"
#include "bindings/operations.h"
#include "core/graph/view.h"
#include "core/runtime/tensor.h"

namespace lazuli::bindings {
namespace {

struct Promises {
  static int find(const std::string& name) { return findOperation(name); }

  static double build(int operation) {
    Built built = bindings::build(operation, kArguments);
    Results results;
    for (Value& value : built.rest) results.add(handleFor(std::move(value)));
    return handleFor(std::move(built.first));
  }

  static void release(int handle) { valueHandles.release(handle); }

  static double describe(int handle) {
    const Value& value = valueHandles[handle];
    const Layout layout = layoutOf(value);
    Results results;
    results.add(static_cast<double>(value.dtype()))
        .add(layout.isContiguous() ? 1.0 : 0.0)
        .add(layout.isTransposed() ? 1.0 : 0.0)
        .add(value->isNumber ? 1.0 : 0.0);
    results.add(value.size()).add(layout.offset);
    for (int axis = 0; axis < layout.rank(); ++axis)
      results.add(layout.shape[axis]).add(layout.strides[axis]);
    return layout.rank();
  }

  static double materialize() {
    return returnTensors(lazuli::materialize(kArguments[0].values("the roots")));
  }
  static double start() {
    return runHandles.add(std::make_unique<Run>(Run::of(kArguments[0].values("the roots"))));
  }
  static double storageOf(int handle) {
    return static_cast<double>(valueHandles[handle]->storage->id());
  }

  static double explain(int choice) {
    message = lazuli::explain(kArguments[0].values("the roots"), static_cast<DeviceChoice>(choice));
    return 0;
  }
};

}  // namespace

EMSCRIPTEN_BINDINGS(promises) {
  emscripten::class_<Promises>("Promises")
      .PLAIN(Promises, find)
      .GUARDED(Promises, build)
      .PLAIN(Promises, release)
      .GUARDED(Promises, describe)
      .GUARDED(Promises, materialize)
      .GUARDED(Promises, start)
      .PLAIN(Promises, storageOf)
      .GUARDED(Promises, explain);
}

}  // namespace lazuli::bindings
