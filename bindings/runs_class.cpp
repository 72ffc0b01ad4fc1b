// Runs that JavaScript advances a slice at a time.
#include "bindings/descriptions.h"
#include "bindings/embind.h"

namespace lazuli::bindings {
namespace {

struct Runs {
  static cpu::Execution& execution(int handle) { return objectAt<Run>(handle)->execution(); }

  static double advance(int handle, double milliseconds, int endStep) {
    return execution(handle).advance(cpu::now() + milliseconds, endStep)
               ? 2
               : execution(handle).progress();
  }

  static double schedule(int handle, int choice) {
    message = objectAt<Run>(handle)->gpuSchedule(static_cast<DeviceChoice>(choice));
    return 0;
  }

  static double skipTo(int handle, int endStep, double milliseconds) {
    objectAt<Run>(handle)->noteGpuTime(endStep - 1, milliseconds);
    execution(handle).skipTo(endStep);
    return execution(handle).progress();
  }

  static double startTiming(int handle) {
    objectAt<Run>(handle)->startTiming();
    return 0;
  }

  static double profile(int handle, int choice) {
    message = objectAt<Run>(handle)->profile(static_cast<DeviceChoice>(choice));
    return 0;
  }

  static double restart(int handle) {
    execution(handle).restart();
    return 0;
  }

  static double addressOf(int handle, int buffer) {
    return static_cast<double>(reinterpret_cast<uintptr_t>(execution(handle).addressOf(buffer)));
  }

  static double finish(int handle) { return returnTensors(objectAt<Run>(handle)->finish()); }
  static void release(int handle) { delete objectAt<Run>(handle); }
};

}  // namespace

EMSCRIPTEN_BINDINGS(runs) {
  emscripten::class_<Runs>("Runs")
      .GUARDED(Runs, advance)
      .GUARDED(Runs, schedule)
      .GUARDED(Runs, skipTo)
      .GUARDED(Runs, startTiming)
      .GUARDED(Runs, profile)
      .GUARDED(Runs, restart)
      .GUARDED(Runs, addressOf)
      .GUARDED(Runs, finish)
      .PLAIN(Runs, release);
}

}  // namespace lazuli::bindings
