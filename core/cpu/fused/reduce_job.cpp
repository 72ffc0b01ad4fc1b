// Shares out a reduction: by its outputs, and where those are few, by parts of each as well.
#include "core/cpu/fused/reducer.h"
#include "core/kernels/sort/search.h"

namespace lazuli::cpu {
namespace {

constexpr int64_t kMaxPartialResults = 1 << 15;

class ReduceJob final : public Job {
 public:
  ReduceJob(const Kernel& kernel, DType result) : reducer_(kernel, result), output_(kernel.output) {
    const int64_t wanted = reducer_.program().unitElements();
    const int64_t together = reducer_.outputsTogether();
    const int64_t length = std::max<int64_t>(reducer_.length(), 1);
    int64_t part = together == 1 ? reducer_.program().block() : kernels::kSpan;
    while (part < length && (part * together < wanted ||
                             ceilDiv(length, part) * reducer_.outputs() > kMaxPartialResults)) {
      part *= 2;
    }
    parts_ = {length, part};
    outputs_ = {reducer_.outputs(), roundUp(ceilDiv(wanted, std::min(part, length)), together)};
    scratchBytes = reducer_.scratchBytes();
    cost = static_cast<double>(reducer_.program().size());
    if (parts_.count() == 1) return;
    phases = 2;
    if (result == DType::Bool && reducer_.outputs() == 1 && kernel.instructions.empty() &&
        kernel.loads[0].layout.isContiguous()) {
      storedBools_ = kernel.loads[0];
      decidingBool_ = kernel.reduction.value().opcode == Opcode::Maximum;
    }
    ScratchLayout workspace;
    workspace.add(parts_.count() * reducer_.outputs() * reducer_.laneWidth());
    positionsOffset_ =
        workspace.add(reducer_.findsIndex() ? parts_.count() * reducer_.outputs() * 4 : 0);
    workspaceBytes = workspace.bytes();
  }

  int64_t begin(int64_t phase, const Memory& memory) const override {
    if (phase == 0) {
      reducer_.program().expect(reducer_.program().size());
      return parts_.count() * outputs_.count();
    }
    reducer_.merge(partTarget(memory, 0), parts_.count(),
                   reducer_.finalTarget(memory.buffers[output_]));
    return 0;
  }

  void run(int64_t /*phase*/, int64_t unit, const Memory& memory,
           std::byte* scratch) const override {
    const int64_t part = unit / outputs_.count();
    const int64_t piece = unit % outputs_.count();
    if (storedBools_) {
      const bool isDecided = kernels::containsBool(
          reinterpret_cast<const uint8_t*>(elementOf(*storedBools_, memory, parts_.first(part))),
          parts_.length(part), decidingBool_);
      return simd::store<int32_t>(partTarget(memory, part).values, isDecided == decidingBool_);
    }
    Evaluator evaluator(reducer_.program(), memory, scratch);
    reducer_.reduce(
        evaluator, scratch,
        phases == 1 ? reducer_.finalTarget(memory.buffers[output_]) : partTarget(memory, part),
        {outputs_.first(piece), outputs_.last(piece)}, {parts_.first(part), parts_.last(part)});
  }

 private:
  Reducer::Target partTarget(const Memory& memory, int64_t part) const {
    const int64_t first = part * reducer_.outputs();
    auto* positions = reinterpret_cast<int32_t*>(memory.workspace + positionsOffset_);
    return {memory.workspace + first * reducer_.laneWidth(),
            reducer_.findsIndex() ? positions + first : nullptr, true};
  }

  Reducer reducer_;
  BufferId output_;
  Pieces outputs_;
  Pieces parts_;
  int64_t positionsOffset_ = 0;
  // `any` and `all` of a whole mask read its bytes as they lie, and stop at the first that decides.
  std::optional<Access> storedBools_;
  bool decidingBool_ = false;
};

}  // namespace

std::unique_ptr<Job> makeReduceJob(const Kernel& kernel, DType result) {
  return std::make_unique<ReduceJob>(kernel, result);
}

}  // namespace lazuli::cpu
