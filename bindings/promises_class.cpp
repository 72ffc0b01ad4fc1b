// Building, describing and running graphs.
#include "bindings/descriptions.h"
#include "bindings/embind.h"
#include "bindings/operations.h"
#include "core/base/counters.h"
#include "core/graph/lineage.h"
#include "core/plan/explain.h"
#include "core/plan/planner.h"
#include "core/runtime/plan_cache.h"
#include "core/runtime/tensor.h"

namespace lazuli::bindings {
namespace {

// JavaScript keeps a record of each value too, and its own heap ends the process when it is full.
constexpr int64_t kMaxLiveNodes = 10'000'000;

// An operation that had nothing to do still gives a value of its own, with its own gradient.
double handleForResult(const Value& result, uint64_t madeBefore) {
  return handleFor(result->serial > madeBefore ? result : alias(result));
}

struct Promises {
  static int find(const std::string& name) { return findOperation(name); }

  static double build(int operation) {
    if (counters.liveNodes > kMaxLiveNodes) {
      fail(ErrorCode::LimitExceeded,
           "graphs that are still in use have {} nodes; materialize() a loop's state at each step, "
           "or use iterate()",
           kMaxLiveNodes);
    }
    const uint64_t madeBefore = counters.nodesMade;
    const Built built = bindings::build(operation, kArguments);
    Results results;
    for (const Value& value : built.rest) results.add(handleForResult(value, madeBefore));
    return built.first ? handleForResult(built.first, madeBefore) : 0;
  }

  static bool isOnlyHolder(int handle) { return objectAt<Node>(handle)->references == 1; }

  static double release(int handle, bool mayBeWanted) {
    Node* const node = objectAt<Node>(handle);
    const auto serial = static_cast<int64_t>(node->serial);
    if (mayBeWanted && node->references > 1 && !node->isReleased) {
      try {
        releasedNodes.add(serial, node);
        node->isReleased = true;
      } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): a copy will be built
      }
    }
    Value::release(node);
    return static_cast<double>(serial);
  }

  static int revive(double serial) {
    Node* const node = releasedNodes.find(static_cast<int64_t>(serial));
    return node == nullptr ? 0 : hold(Value(node));
  }

  static void renumber(int handle, double serial) {
    Node& node = *objectAt<Node>(handle);
    node.serial = static_cast<uint64_t>(serial);
    node.isAncestor = true;
  }

  static double describe() {
    const Value value = kArguments[0].value();
    const Layout layout = layoutOf(value);
    Results results;
    results.add(static_cast<double>(value.dtype()))
        .add(layout.isContiguous() ? 1.0 : 0.0)
        .add(layout.isTransposed() ? 1.0 : 0.0)
        .add(value->isNumber ? 1.0 : 0.0);
    results.add(value.size()).add(layout.offset);
    for (int axis = 0; axis < layout.rank(); ++axis)
      results.add(layout.shape[axis]).add(layout.strides[axis]);
    return layout.rank();
  }

  static double materialize() {
    return returnTensors(lazuli::materialize(kArguments[0].values("the roots")));
  }
  static double rerun() { return exposeTensors(lazuli::materialize(kArguments[0].values(""))); }
  static double start(bool keeps) {
    return hold(std::make_unique<Run>(Run::toWaitFor(kArguments[0].values("the roots"), keeps)));
  }

  static double explain() {
    message = lazuli::explain(makePlan(Trace(kArguments[0].values("the roots"))), {}, {});
    return 0;
  }

  static double plan() {
    const Values roots = kArguments[0].values("the roots");
    const Trace trace(roots);
    const std::shared_ptr<CompiledPlan> compiled = exactPlanFor(trace);
    return hold(std::make_unique<PlannedWork>(compiled, trace.inputsFor(compiled->plan())));
  }
};

}  // namespace

EMSCRIPTEN_BINDINGS(promises) {
  emscripten::class_<Promises>("Promises")
      .PLAIN(Promises, find)
      .PLAIN(Promises, revive)
      .PLAIN(Promises, renumber)
      .GUARDED(Promises, rerun)
      .GUARDED(Promises, start)
      .GUARDED(Promises, explain)
      .GUARDED(Promises, plan);
  DIRECT_GUARDED(Promises, build);
  DIRECT_PLAIN(Promises, isOnlyHolder);
  DIRECT_PLAIN(Promises, release);
  DIRECT_GUARDED(Promises, describe);
  DIRECT_GUARDED(Promises, materialize);
}

}  // namespace lazuli::bindings
