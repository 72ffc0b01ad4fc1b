// The GPU's limits, its costs and the data that it holds.
#include "bindings/embind.h"
#include "core/gpu/placement.h"

namespace lazuli::bindings {
namespace {

struct Device {
  static void setLimits(double bindingBytes, int bindings, int workgroups) {
    gpu.limits = {static_cast<int64_t>(bindingBytes), bindings, workgroups};
  }

  static double setCosts() {
    const auto cost = [](int index) { return kArguments[index].number("a cost"); };
    gpu.onCpu = {cost(0), cost(1)};
    gpu.onGpu = {cost(2), cost(3)};
    gpu.roundTrip = cost(4);
    gpu.uploadedByte = cost(5);
    gpu.downloadedByte = cost(6);
    return 0;
  }

  static double setResident(double storage, bool isResident) {
    gpu.resident.erase(static_cast<StorageId>(storage));
    if (isResident) gpu.resident.insert(static_cast<StorageId>(storage));
    return 0;
  }
};

}  // namespace

EMSCRIPTEN_BINDINGS(device) {
  emscripten::class_<Device>("Device")
      .PLAIN(Device, setLimits)
      .GUARDED(Device, setCosts)
      .GUARDED(Device, setResident);
}

}  // namespace lazuli::bindings
