// Plans that are made once.
#include "bindings/embind.h"
#include "core/runtime/tensor.h"

namespace lazuli::bindings {
namespace {

struct Skeletons {
  static double create() {
    auto skeleton = std::make_unique<Skeleton>(kArguments[0].values("the outputs"),
                                               kArguments[1].values("the slots"));
    message.clear();
    for (const StorageId id : storagesBeneath(skeleton->outputs()))
      message += formatText(message.empty() ? "{}" : ",{}", id);
    Results().add(static_cast<double>(skeleton->ownBytes()));
    return skeletonHandles.add(std::move(skeleton));
  }

  static void release(int handle) { skeletonHandles.release(handle); }
  static double run(int handle) {
    return returnTensors(
        skeletonHandles[handle]->start(kArguments[0].values("the inputs")).finish());
  }
  static double start(int handle) {
    return runHandles.add(std::make_unique<Run>(
        skeletonHandles[handle]->startWithoutWaiting(kArguments[0].values("the inputs"))));
  }

  static double compose(int handle) {
    return returnPromises(skeletonHandles[handle]->compose(kArguments[0].values("the operands")));
  }
};

}  // namespace

EMSCRIPTEN_BINDINGS(skeletons) {
  emscripten::class_<Skeletons>("Skeletons")
      .GUARDED(Skeletons, create)
      .PLAIN(Skeletons, release)
      .GUARDED(Skeletons, run)
      .GUARDED(Skeletons, start)
      .GUARDED(Skeletons, compose);
}

}  // namespace lazuli::bindings
