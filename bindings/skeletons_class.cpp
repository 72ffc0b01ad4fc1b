// Plans that are made once.
#include "bindings/descriptions.h"
#include "bindings/embind.h"
#include "core/base/json.h"
#include "core/runtime/tensor.h"

namespace lazuli::bindings {
namespace {

struct Skeletons {
  static double create() {
    auto skeleton = std::make_unique<Skeleton>(kArguments[0].values("the outputs"),
                                               kArguments[1].values("the slots"));
    Json storages = Json::list();
    for (Storage* storage : storagesBeneath(skeleton->outputs())) {
      storages.add(static_cast<int64_t>(introduce(*storage)))
          .add(static_cast<int64_t>(storage->bytes()));
    }
    message = storages.text();
    Results().add(static_cast<double>(skeleton->ownBytes()));
    return hold(std::move(skeleton));
  }

  static void release(int handle) { delete objectAt<Skeleton>(handle); }
  static double check() {
    kArguments[0].skeleton().check(kArguments[1].values("the inputs"));
    return 0;
  }
  static Values results() {
    return kArguments[0].skeleton().run(kArguments[1].values("the inputs"));
  }
  static double run() { return returnTensors(results()); }
  static double rerun() { return exposeTensors(results()); }
  static double start(bool keeps) {
    return hold(std::make_unique<Run>(
        kArguments[0].skeleton().startWithoutWaiting(kArguments[1].values("the inputs"), keeps)));
  }
};

}  // namespace

EMSCRIPTEN_BINDINGS(skeletons) {
  emscripten::class_<Skeletons>("Skeletons")
      .GUARDED(Skeletons, create)
      .PLAIN(Skeletons, release)
      .GUARDED(Skeletons, check)
      .GUARDED(Skeletons, rerun)
      .GUARDED(Skeletons, start);
  DIRECT_GUARDED(Skeletons, run);
}

}  // namespace lazuli::bindings
