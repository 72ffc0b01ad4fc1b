// How a kernel reports bad data. Kernels run on worker threads, which cannot throw, so they note
// the fault and carry on harmlessly; the caller raises it once they have stopped.
#pragma once

#include <atomic>

#include "core/base/error.h"

namespace lazuli::kernels {

class Fault {
 public:
  // The pattern has holes for up to two numbers. The first report wins.
  void report(ErrorCode code, const char* pattern, int64_t first, int64_t second) {
    if (isSet_.exchange(true)) return;
    code_ = code;
    pattern_ = pattern;
    first_ = first;
    second_ = second;
  }

  void raise() {
    if (!isSet_.load(std::memory_order_relaxed)) return;
    isSet_ = false;
    fail(code_, pattern_, first_, second_);
  }

 private:
  std::atomic<bool> isSet_ = false;
  ErrorCode code_ = ErrorCode::InvalidArgument;
  const char* pattern_ = nullptr;
  int64_t first_ = 0;
  int64_t second_ = 0;
};

inline constinit Fault fault;

}  // namespace lazuli::kernels
