// Runs that JavaScript advances a slice at a time, and may share with a GPU.
#include "bindings/descriptions.h"
#include "bindings/embind.h"
#include "core/gpu/description.h"
#include "core/plan/explain.h"

namespace lazuli::bindings {
namespace {

struct Runs {
  static cpu::Execution& execution(int handle) { return objectAt<Run>(handle)->execution(); }
  static CompiledPlan& planOf(int handle) { return *objectAt<PlannedWork>(handle)->compiled; }

  static double advance(int handle, double milliseconds, int endStep) {
    return execution(handle).advance(cpu::now() + milliseconds, endStep)
               ? 2
               : execution(handle).progress();
  }

  static double serialOfPlan(int handle) { return static_cast<double>(planOf(handle).serial); }

  static double describePlan(int handle) {
    message = lazuli::describePlan(planOf(handle).plan(), planOf(handle).describedSizes);
    return 0;
  }

  static double facts(int handle) {
    appendFacts(emptyRows(), planOf(handle).describedSizes, objectAt<PlannedWork>(handle)->inputs);
    return returnRows();
  }

  static double explain(int handle, bool isTimed) {
    message = lazuli::explain(planOf(handle).plan(), kArguments[0].integers(""),
                              isTimed ? execution(handle).times : std::vector<double>());
    return 0;
  }

  static double admit(int handle, int buffer) {
    objectAt<Run>(handle)->admit(buffer);
    return 0;
  }

  static void keepArguments(int handle) { execution(handle).keepArguments(); }

  static double skipTo(int handle, int endStep) {
    execution(handle).skipTo(endStep);
    return execution(handle).progress();
  }

  static double startTiming(int handle) {
    objectAt<Run>(handle)->startTiming();
    return 0;
  }

  static void restart(int handle) { execution(handle).restart(); }

  static double addressOf(int handle, int buffer) {
    return static_cast<double>(reinterpret_cast<uintptr_t>(execution(handle).addressOf(buffer)));
  }

  static double finish(int handle, bool keeps) {
    return returnTensors(objectAt<Run>(handle)->finishWaiting(keeps));
  }
  static void release(int handle) { delete objectAt<PlannedWork>(handle); }
};

}  // namespace

EMSCRIPTEN_BINDINGS(runs) {
  emscripten::class_<Runs>("Runs")
      .GUARDED(Runs, advance)
      .PLAIN(Runs, serialOfPlan)
      .GUARDED(Runs, describePlan)
      .GUARDED(Runs, facts)
      .GUARDED(Runs, explain)
      .GUARDED(Runs, admit)
      .PLAIN(Runs, keepArguments)
      .GUARDED(Runs, skipTo)
      .GUARDED(Runs, startTiming)
      .PLAIN(Runs, restart)
      .GUARDED(Runs, addressOf)
      .GUARDED(Runs, finish)
      .PLAIN(Runs, release);
}

}  // namespace lazuli::bindings
