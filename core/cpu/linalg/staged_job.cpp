#include "core/cpu/linalg/staged_job.h"

namespace lazuli::cpu {

void StagedJob::arrange(const Needs& needs) {
  constexpr int64_t kSmallAreaBytes = 2 << 20;
  constexpr int64_t kGroupBytes = 32 << 20;
  constexpr int64_t kMaxGroup = 16;
  needs_ = needs;
  needs_.sharedBytes = roundUp(needs.sharedBytes, 64);
  needs_.areaBytes = roundUp(needs.areaBytes + 64, 64);
  needs_.scratchBytes = roundUp(needs.scratchBytes, 64);
  cost = needs.itemCost * static_cast<double>(needs.items);
  isSmall_ = needs.itemCost <= 32 * kUnitElements && needs_.areaBytes <= kSmallAreaBytes;
  const int64_t group = isSmall_ ? static_cast<int64_t>(2 * kUnitElements / needs.itemCost)
                                 : std::min(kMaxGroup, kGroupBytes / needs_.areaBytes);
  groups_ = {needs.items, std::clamp<int64_t>(group, 1, needs.items)};
  phases =
      needs.sharedStages + (isSmall_ ? 1 : groups_.count() * (needs.stages - needs.sharedStages));
  scratchBytes = needs_.scratchBytes + (isSmall_ ? needs_.areaBytes : 0);
  workspaceBytes = needs_.sharedBytes + (isSmall_ ? 0 : groups_.size * needs_.areaBytes);
}

int64_t StagedJob::begin(int64_t phase, const Memory& /*memory*/) const {
  const int64_t own = phase - needs_.sharedStages;
  if (own < 0) return piecesOf(phase);
  if (isSmall_) return groups_.count();
  const int64_t stages = needs_.stages - needs_.sharedStages;
  return groups_.length(own / stages) * piecesOf(needs_.sharedStages + own % stages);
}

void StagedJob::run(int64_t phase, int64_t unit, const Memory& memory, std::byte* scratch) const {
  const int64_t own = phase - needs_.sharedStages;
  if (own < 0) return runStages({phase, phase + 1, unit, 0, nullptr, scratch}, memory);
  if (isSmall_) {
    std::byte* const area = scratch + needs_.scratchBytes;
    for (int64_t item = groups_.first(unit); item < groups_.last(unit); ++item)
      runStages({needs_.sharedStages, needs_.stages, kEveryPiece, item, area, scratch}, memory);
    return;
  }
  const int64_t stages = needs_.stages - needs_.sharedStages;
  const int64_t stage = needs_.sharedStages + own % stages;
  const int64_t pieces = piecesOf(stage);
  const int64_t member = unit / pieces;
  std::byte* const area =
      offsetBy(memory.workspace, needs_.sharedBytes + member * needs_.areaBytes);
  runStages({stage, stage + 1, unit % pieces, groups_.first(own / stages) + member, area, scratch},
            memory);
}

}  // namespace lazuli::cpu
