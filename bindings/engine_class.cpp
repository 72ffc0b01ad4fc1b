// Starting the engine, and what any call may leave behind.
#include <algorithm>

#include "bindings/embind.h"
#include "bindings/host.h"
#include "core/base/counters.h"
#include "core/base/heap.h"
#include "core/cpu/executor/thread_pool.h"

namespace lazuli::bindings {
namespace {

struct Engine {
  static double start(int threads, double heapLimit) {
    resetMessage();
    connectHost(static_cast<int64_t>(heapLimit));
    cpu::threadPool().grow(threads);
    return 0;
  }

  static double reserve(int count) {
    const Heap::Lasting lasting(engineHeap);
    std::vector<double> resized(count);
    std::copy_n(exchange().begin(), std::min(resized.size(), exchange().size()), resized.begin());
    exchange().swap(resized);
    return static_cast<double>(reinterpret_cast<uintptr_t>(exchange().data()));
  }

  static double counters() {
    Results results;
    const Counters& now = lazuli::counters;
    for (const int64_t count : {now.liveBytes, now.peakBytes, now.plansBuilt, now.cpuSteps})
      results.add(static_cast<double>(count));
    return 0;
  }

  // JavaScript reads these in place, since a full heap has no room for embind's copy of a string.
  static double messageAddress() {
    return static_cast<double>(reinterpret_cast<uintptr_t>(message.data()));
  }
  static double messageLength() { return static_cast<double>(message.size()); }
  static void spellErrorCode() { message = nameOf(errorCode); }
};

}  // namespace

EMSCRIPTEN_BINDINGS(engine) {
  emscripten::class_<Engine>("Engine")
      .GUARDED(Engine, start)
      .GUARDED(Engine, reserve)
      .GUARDED(Engine, counters)
      .PLAIN(Engine, messageAddress)
      .PLAIN(Engine, messageLength)
      .PLAIN(Engine, spellErrorCode);
}

}  // namespace lazuli::bindings
