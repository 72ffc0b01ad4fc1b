#include "core/gpu/placement.h"

#include <algorithm>
#include <numeric>

#include "core/base/text.h"
#include "core/gpu/wgsl/lowering.h"

namespace lazuli {
namespace {

// What recording and launching one more step costs.
constexpr double kStepMilliseconds = 0.03;

double elementsOf(const Shape& shape) { return static_cast<double>(sizeOf(shape).value()); }

double costOf(const Step& step, const Gpu::Costs& costs) {
  double cost = 0;
  if (step.routine) {
    const Shape& left = step.routine->inputs[0].layout.shape;
    const double elements = elementsOf(left) + elementsOf(step.routine->inputs[1].layout.shape) +
                            elementsOf(step.routine->shape);
    cost += std::max(costs.multiplyAdd * elementsOf(step.routine->shape) *
                         static_cast<double>(left.back().value()),
                     costs.element * elements);
  }
  for (const Kernel& kernel : step.kernels)
    cost += costs.element * elementsOf(kernel.shape) * kernel.valueCount();
  return cost;
}

// Steps that pass data to each other move together, since it is the transfers at their edges that
// must pay off.
class Clusters {
 public:
  explicit Clusters(size_t steps) : parents_(steps) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  int find(int step) {
    while (parents_[step] != step) step = parents_[step] = parents_[parents_[step]];
    return step;
  }
  void join(int a, int b) { parents_[find(a)] = find(b); }

 private:
  std::vector<int> parents_;
};

struct Estimate {
  double onCpu = 0;
  double onGpu = 0;
  double transfers = gpu.roundTrip;
};

// An upload is shared among the runs that have wanted it. Data that keeps being used then moves
// once the time that it could have saved matches what moving it costs.
double uploadedBytesOf(Node& argument) {
  const Storage* storage = baseOf(argument)->storage.get();
  if (storage == nullptr || gpu.resident.contains(storage->id())) return 0;
  return static_cast<double>(storage->bytes()) / static_cast<double>(1 + storage->gpuRequests);
}

void weigh(std::vector<StepPlace>& places, const Plan& plan, const Bindings& bindings,
           const Values& arguments) {
  const int steps = static_cast<int>(plan.steps.size());
  std::vector<int> writers(plan.buffers.size(), -1);
  const auto isFromGpu = [&](BufferId id) { return writers[id] >= 0 && places[writers[id]].onGpu; };
  Clusters clusters(steps);
  for (int index = 0; index < steps; ++index) {
    plan.steps[index].forEachWrite([&](BufferId id) { writers[id] = index; });
    plan.steps[index].forEachRead([&](const Access& read) {
      if (read.buffer != kNoBuffer && places[index].onGpu && isFromGpu(read.buffer))
        clusters.join(index, writers[read.buffer]);
    });
  }

  std::vector<double> bytes;
  for (const Buffer& buffer : plan.buffers)
    bytes.push_back(elementsOf(bindings.apply(buffer.shape)) * bytesOf(buffer.dtype));
  for (size_t index = 0; index < arguments.size(); ++index)
    bytes[plan.arguments[index].buffer] = uploadedBytesOf(*arguments[index]);
  std::vector<Estimate> estimates(steps);
  // Each buffer crosses once.
  const auto transfer = [&](int step, BufferId id, double rate) {
    estimates[clusters.find(step)].transfers += rate * std::exchange(bytes[id], 0);
  };
  for (int index = 0; index < steps; ++index) {
    const Step step = plan.steps[index].substitute(bindings);
    step.forEachRead([&](const Access& read) {
      if (read.buffer == kNoBuffer || places[index].onGpu == isFromGpu(read.buffer)) return;
      places[index].onGpu ? transfer(index, read.buffer, gpu.uploadedByte)
                          : transfer(writers[read.buffer], read.buffer, gpu.downloadedByte);
    });
    if (!places[index].onGpu) continue;
    step.forEachWrite([&](BufferId id) {
      if (plan.buffers[id].role == Buffer::Role::Result) transfer(index, id, gpu.downloadedByte);
    });
    estimates[clusters.find(index)].onCpu += costOf(step, gpu.onCpu);
    estimates[clusters.find(index)].onGpu += costOf(step, gpu.onGpu) + kStepMilliseconds;
  }

  const auto micros = [](double milliseconds) { return static_cast<int64_t>(1000 * milliseconds); };
  for (int index = 0; index < steps; ++index) {
    if (!places[index].onGpu) continue;
    const auto [onCpu, onGpu, transfers] = estimates[clusters.find(index)];
    places[index] = {onGpu + transfers < onCpu,
                     formatText("with the steps it shares data with, about {} us on the CPU, "
                                "against {} us on the GPU and {} us of transfers",
                                micros(onCpu), micros(onGpu), micros(transfers))};
  }
}

// `scripts/gpu-part.mjs` names it, as a way into the code that only `initGpu` loads.
[[gnu::noinline]] std::vector<StepPlace> placeBesideGpu(const Plan& plan, const Bindings& bindings,
                                                        const Values& arguments, bool weighs) {
  std::vector<StepPlace> places;
  for (const Step& step : plan.steps) {
    const std::string why = wgsl::whyUnsupported(step.substitute(bindings), plan.buffers);
    places.push_back({why.empty(), why.empty() ? "the GPU was asked for" : why});
  }
  if (weighs) weigh(places, plan, bindings, arguments);
  return places;
}

}  // namespace

std::vector<StepPlace> placeSteps(const Plan& plan, const Bindings& bindings,
                                  const Values& arguments, DeviceChoice choice) {
  const auto allOnCpu = [&](const char* why) {
    return std::vector<StepPlace>(plan.steps.size(), {false, why});
  };
  if (choice == DeviceChoice::Cpu) return allOnCpu("the CPU was asked for");
  if (choice == DeviceChoice::NoGpu) return allOnCpu("no GPU is in use");
  const auto isUnbound = [&](const Shape& shape) { return anySymbolic(bindings.apply(shape)); };
  if (choice == DeviceChoice::Auto && std::ranges::any_of(plan.symbolicShapes, isUnbound)) {
    return allOnCpu("the choice is made at each run, once the sizes are known");
  }
  return placeBesideGpu(plan, bindings, arguments, choice == DeviceChoice::Auto);
}

}  // namespace lazuli
