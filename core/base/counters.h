// What the engine counts, most of it for `stats()`. Only the calling thread writes these.
#pragma once

#include <cstdint>

namespace lazuli {

struct Counters {
  int64_t liveBytes = 0;
  int64_t peakBytes = 0;
  int64_t plansBuilt = 0;
  int64_t cpuSteps = 0;
  int64_t liveNodes = 0;
  uint64_t nodesMade = 0;
};

inline Counters counters;

}  // namespace lazuli
