#include "core/runtime/run.h"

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

Run::Run(std::shared_ptr<CompiledPlan> plan, PlanInputs given, Values caches)
    : PlannedWork(std::move(plan), std::move(given)),
      caches_(std::move(caches)),
      execution_(compiled->executableFor(inputs.sizes), inputs.offsets) {
  // Kernels read past a scalar as they do past a block.
  scalars_.resize(inputs.arguments.size() + Block::kSlack / sizeof(uint128_t));
  for (size_t index = 0; index < inputs.arguments.size(); ++index) {
    const Node& node = *inputs.arguments[index];
    if (node.kind == Kind::Constant || node.kind == Kind::Size) {
      scalars_[index] = std::bit_cast<ScalarBytes>(inputs.scalar(index));
      execution_.setScalar(compiled->plan().arguments[index].buffer, scalars_[index].data());
    } else if (isKept(node)) {
      readsKeptData_ = true;
    } else {
      setArgument(index);
    }
  }
}

void Run::setArgument(size_t index) {
  Node& node = *inputs.arguments[index];
  execution_.setArgument(compiled->plan().arguments[index].buffer, baseOf(node)->storage,
                         offsetOf(node).value() * bytesOf(node.dtype));
}

void Run::admit(BufferId id) {
  for (size_t index = 0; readsKeptData_ && index < inputs.arguments.size(); ++index) {
    const BufferId own = compiled->plan().arguments[index].buffer;
    if ((id == kNoBuffer || id == own) && isKept(*inputs.arguments[index]) &&
        !execution_.hasArgument(own))
      setArgument(index);
  }
}

bool Run::givesKeptArgument() const {
  const Plan& plan = compiled->plan();
  for (size_t index = 0; readsKeptData_ && index < inputs.arguments.size(); ++index) {
    if (plan.buffers[plan.arguments[index].buffer].lastReader == kOutlivesSteps &&
        isKept(*inputs.arguments[index]))
      return true;
  }
  return false;
}

Run Run::of(std::span<const Value> roots) {
  checkRunnable(roots);
  const Trace trace(roots);
  Bindings sizes;
  std::shared_ptr<CompiledPlan> found = planFor(trace, sizes);
  const Plan& plan = found->plan();
  PlanInputs given = trace.inputsFor(plan);
  given.sizes = std::move(sizes);
  return {std::move(found), std::move(given), trace.nodesAt(plan.caches)};
}

Run Run::toWaitFor(Values roots, bool keeps) {
  for (Value& root : roots) {
    if (!keeps && isKept(*root)) root = makeCopy(root);
  }
  return of(roots);
}

Values Run::finish() {
  if (readsKeptData_) refuseKeptData();
  return finishWaiting(false);
}

Values Run::finishWaiting(bool keeps) {
  execution_.advance();
  const Plan& plan = compiled->plan();
  Values stored(plan.buffers.size());
  for (size_t index = 0; index < inputs.arguments.size(); ++index)
    stored[plan.arguments[index].buffer] = std::move(inputs.arguments[index]);
  for (size_t index = 0; index < caches_.size(); ++index) {
    const BufferId id = plan.caches[index].buffer;
    // An overlapping run may have finished first.
    if (Node& cache = *caches_[index]; isCache(cache)) {
      cache.ancestry = Ancestry::of(Values{Value(cache.inputs[0])});
      cache.fillCache(execution_.takeBlock(id));
    }
    stored[id] = caches_[index];
  }
  // What is dropped is computed again at once, so neither it nor its inputs may be kept.
  const bool isRepeated = ++compiled->runs > kRunsOfALoop && !keeps && !readsKeptData_;
  Values results;
  results.reserve(plan.roots.size());
  for (const auto& [root, isWholeBuffer] : plan.roots) {
    const Heap::Lasting low = engineHeap.forResult();
    Value& source = stored[root.buffer];
    const bool isNew = !source;
    if (isNew) {
      const Buffer& buffer = plan.buffers[root.buffer];
      source = makeInput(buffer.dtype, inputs.sizes.apply(buffer.shape),
                         execution_.takeResult(root.buffer, isRepeated));
      source->storage->isKept = keeps;
    }
    if (isWholeBuffer) {
      results.push_back(isNew ? source : detached(source));
    } else {
      results.push_back(detached(
          viewFrom(source, inputs.resolve(root).layout.substitute(inputs.sizes), root.dtype)));
    }
    baseOf(*results.back())->ancestry = ancestry;
  }
  return results;
}

}  // namespace lazuli
