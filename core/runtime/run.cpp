#include "core/runtime/run.h"

#include <cmath>

#include "core/base/error.h"
#include "core/base/heap.h"
#include "core/graph/ancestry.h"
#include "core/graph/lineage.h"
#include "core/graph/node.h"
#include "core/runtime/plan_cache.h"
#include "core/runtime/tensor.h"

namespace lazuli {
namespace {

// A plan that has run more often is taken for a loop's, whose results are soon garbage.
constexpr int64_t kRunsOfALoop = 2;

// `layout` counts elements of `dtype`, from the first element of `tensor`.
Value viewFrom(const Value& tensor, Layout layout, DType dtype) {
  const int64_t skippedBytes = offsetOf(*tensor).value() * bytesOf(tensor.dtype());
  if (skippedBytes % bytesOf(dtype) != 0) return makeView(copyOf(tensor), layout, dtype);
  layout.offset = layout.offset + skippedBytes / bytesOf(dtype);
  return makeView(tensor, layout, dtype);
}

}  // namespace

Run::Run(std::shared_ptr<CompiledPlan> compiled, PlanInputs inputs, Values caches)
    : compiled_(std::move(compiled)),
      inputs_(std::move(inputs)),
      caches_(std::move(caches)),
      execution_(compiled_->executableFor(inputs_.sizes), inputs_.offsets) {
  // Kernels read past a scalar as they do past a block.
  scalars_.resize(inputs_.arguments.size() + Block::kSlack / sizeof(uint128_t));
  for (size_t index = 0; index < inputs_.arguments.size(); ++index) {
    Node& node = *inputs_.arguments[index];
    const BufferId buffer = compiled_->plan().arguments[index].buffer;
    if (node.kind == Kind::Constant || node.kind == Kind::Size) {
      scalars_[index] = std::bit_cast<ScalarBytes>(inputs_.scalar(index));
      execution_.setScalar(buffer, scalars_[index].data());
    } else {
      execution_.setArgument(buffer, baseOf(node)->storage,
                             offsetOf(node).value() * bytesOf(node.dtype));
    }
  }
}

Run Run::of(std::span<const Value> roots) {
  checkRunnable(roots);
  const Trace trace(roots);
  Bindings sizes;
  std::shared_ptr<CompiledPlan> compiled = planFor(trace, sizes);
  const Plan& plan = compiled->plan();
  PlanInputs inputs = trace.inputsFor(plan);
  inputs.sizes = std::move(sizes);
  return {std::move(compiled), std::move(inputs), trace.nodesAt(plan.caches)};
}

std::string Run::gpuSchedule(DeviceChoice choice) {
  std::string schedule =
      scheduleForGpu(compiled_->plan(), inputs_, choice, !execution_.times.empty(), places_,
                     compiled_->lastGpuSchedule);
  // It may have to start again on the CPU.
  if (std::ranges::any_of(places_, &StepPlace::onGpu)) execution_.keepArguments();
  return schedule;
}

// As a negative time, which a restart on the CPU clears.
void Run::noteGpuTime(size_t step, double milliseconds) {
  if (!execution_.times.empty()) execution_.times[step] = -milliseconds;
}

std::string Run::profile(DeviceChoice choice) {
  if (places_.empty())
    places_ = placeSteps(compiled_->plan(), inputs_.sizes, inputs_.arguments, choice);
  for (size_t step = 0; step < places_.size(); ++step) {
    const double time = execution_.times[step];
    if (places_[step].onGpu && !std::signbit(time))
      places_[step] = {false, "the GPU handed the run back"};
    places_[step].milliseconds = std::abs(time);
  }
  return explain(compiled_->plan(), places_);
}

Values Run::finish() {
  execution_.advance();
  const Plan& plan = compiled_->plan();
  Values stored(plan.buffers.size());
  for (size_t index = 0; index < inputs_.arguments.size(); ++index)
    stored[plan.arguments[index].buffer] = std::move(inputs_.arguments[index]);
  for (size_t index = 0; index < caches_.size(); ++index) {
    const BufferId id = plan.caches[index].buffer;
    // An overlapping run may have finished first.
    if (Node& cache = *caches_[index]; isCache(cache)) {
      cache.ancestry = Ancestry::of(Values{Value(cache.inputs[0])});
      cache.fillCache(execution_.takeBlock(id));
    }
    stored[id] = caches_[index];
  }
  const bool isRepeated = ++compiled_->runs > kRunsOfALoop;
  Values results;
  results.reserve(plan.roots.size());
  for (const auto& [root, isWholeBuffer] : plan.roots) {
    const Heap::Lasting low = engineHeap.forResult();
    Value& source = stored[root.buffer];
    const bool isNew = !source;
    if (isNew) {
      const Buffer& buffer = plan.buffers[root.buffer];
      source = makeInput(buffer.dtype, inputs_.sizes.apply(buffer.shape),
                         execution_.takeResult(root.buffer, isRepeated));
    }
    if (isWholeBuffer) {
      results.push_back(isNew ? source : detached(source));
    } else {
      results.push_back(detached(
          viewFrom(source, inputs_.resolve(root).layout.substitute(inputs_.sizes), root.dtype)));
    }
    baseOf(*results.back())->ancestry = ancestry;
  }
  return results;
}

}  // namespace lazuli
