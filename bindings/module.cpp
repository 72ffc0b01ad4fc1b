// The embind classes. Their functions take handles and the exchange, and return a negative number
// on failure; `js/engine/native.ts` declares them and says what each leaves in the exchange.
#include <emscripten/bind.h>

#include "bindings/handles.h"
#include "bindings/host.h"
#include "bindings/operations.h"
#include "core/base/counters.h"
#include "core/base/error.h"
#include "core/runtime/gpu_schedule.h"
#include "core/runtime/tensor.h"
#include "core/wgsl/expressions.h"

namespace lazuli::bindings {
namespace {

constexpr Arguments kArguments;

// The last failure, or the result of a call that gives text.
std::string message;
ErrorCode errorCode = ErrorCode::InvalidArgument;

template <auto Function>
struct Guarded;

template <typename... Parameters, double (*Function)(Parameters...)>
struct Guarded<Function> {
  static double call(Parameters... parameters) {
    // The capacity of `message` is reserved, so that reporting a full heap needs no memory.
    try {
      return Function(parameters...);
    } catch (const OpError& error) {
      errorCode = error.code();
      message = error.what();
    } catch (const std::exception&) {
      errorCode = ErrorCode::OutOfMemory;
      message =
          "the heap has no room for the graph or its plan; free graphs sooner with scope(), or "
          "reuse one with compile()";
    }
    return -1;
  }
};

double handleFor(Value value) {
  const int isSymbolic = value->symbolic ? 1 : 0;
  return 2.0 * valueHandles.add(std::move(value)) + isSymbolic;
}

double returnTensors(const Values& tensors) {
  Results results;
  for (const Value& tensor : tensors) {
    const Node* panels = panelsOf(*tensor);
    results.add(static_cast<double>(valueHandles.add(tensor)));
    results.add(static_cast<double>(baseOf(*tensor)->storage->id()));
    results.add(panels == nullptr ? 0.0 : static_cast<double>(panels->storage->id()));
  }
  return static_cast<double>(tensors.size());
}

struct Engine {
  static double start(int threads, double heapLimit) {
    message.reserve(256);
    connectHost(static_cast<int64_t>(heapLimit));
    cpu::threadPool().grow(threads);
    return 0;
  }

  static double reserve(int count) {
    if (count > std::ssize(exchange())) exchange().resize(count);
    return static_cast<double>(reinterpret_cast<uintptr_t>(exchange().data()));
  }

  static double counters() {
    Results results;
    const Counters& now = lazuli::counters;
    for (const int64_t count : {now.liveBytes, now.peakBytes, now.plansBuilt, now.cpuSteps})
      results.add(static_cast<double>(count));
    return 0;
  }

  static std::string lastMessage() { return message; }
  static std::string lastErrorCode() { return nameOf(errorCode); }
};

struct Promises {
  static int find(const std::string& name) { return findOperation(name); }

  static double build(int operation) {
    Built built = bindings::build(operation, kArguments);
    Results results;
    for (Value& value : built.rest) results.add(handleFor(std::move(value)));
    return handleFor(std::move(built.first));
  }

  static void release(int handle) { valueHandles.release(handle); }

  static double describe(int handle) {
    const Value& value = valueHandles[handle];
    const Layout layout = layoutOf(value);
    Results results;
    results.add(static_cast<double>(value.dtype()))
        .add(layout.isContiguous() ? 1.0 : 0.0)
        .add(layout.isTransposed() ? 1.0 : 0.0);
    results.add(value.size()).add(layout.offset);
    for (int axis = 0; axis < layout.rank(); ++axis)
      results.add(layout.shape[axis]).add(layout.strides[axis]);
    return layout.rank();
  }

  static double materialize() {
    return returnTensors(lazuli::materialize(kArguments[0].values("the roots")));
  }
  static double start() {
    return runHandles.add(std::make_unique<Run>(Run::of(kArguments[0].values("the roots"))));
  }
  static double storageOf(int handle) {
    return static_cast<double>(valueHandles[handle]->storage->id());
  }

  static double explain(int choice) {
    message = lazuli::explain(kArguments[0].values("the roots"), static_cast<DeviceChoice>(choice));
    return 0;
  }
};

struct Tensors {
  static double allocate() {
    return returnTensors({allocateTensor(kArguments[1].dtype(), kArguments[0].shape())});
  }
  static double packed() { return returnTensors({lazuli::packed(kArguments[0].value())}); }

  static double expose() {
    const int handle = valueHandles.add(contiguous(materialize(kArguments[0].value())));
    try {
      Node& tensor = *valueHandles[handle];
      Results().add(static_cast<double>(
          reinterpret_cast<uintptr_t>(addressOf(tensor, Pin(baseOf(tensor)->storage)))));
    } catch (...) {
      valueHandles.release(handle);
      throw;
    }
    return handle;
  }
};

struct Skeletons {
  static double create() {
    auto skeleton = std::make_unique<Skeleton>(kArguments[0].values("the outputs"),
                                               kArguments[1].values("the slots"));
    message.clear();
    for (const StorageId id : storagesBeneath(skeleton->outputs()))
      message += formatText(message.empty() ? "{}" : ",{}", id);
    return skeletonHandles.add(std::move(skeleton));
  }

  static void release(int handle) { skeletonHandles.release(handle); }
  static Run begin(int handle) {
    return skeletonHandles[handle]->start(kArguments[0].values("the inputs"));
  }
  static double run(int handle) { return returnTensors(begin(handle).finish()); }
  static double start(int handle) { return runHandles.add(std::make_unique<Run>(begin(handle))); }

  static double compose(int handle) {
    Values outputs = skeletonHandles[handle]->compose(kArguments[0].values("the operands"));
    Results results;
    for (Value& output : outputs) results.add(handleFor(std::move(output)));
    return static_cast<double>(outputs.size());
  }
};

struct Runs {
  static cpu::Execution& execution(int handle) { return runHandles[handle]->execution(); }

  static double advance(int handle, double milliseconds, int endStep) {
    return execution(handle).advance(cpu::now() + milliseconds, endStep)
               ? 2
               : execution(handle).progress();
  }

  static double schedule(int handle, int choice) {
    message = scheduleForGpu(*runHandles[handle], static_cast<DeviceChoice>(choice));
    Results().add(static_cast<double>(reinterpret_cast<uintptr_t>(message.data())));
    return static_cast<double>(message.size());
  }

  static double skipTo(int handle, int endStep) {
    execution(handle).skipTo(endStep);
    return execution(handle).progress();
  }

  static double restart(int handle) {
    execution(handle).restart();
    return 0;
  }

  static double addressOf(int handle, int buffer) {
    return static_cast<double>(reinterpret_cast<uintptr_t>(execution(handle).addressOf(buffer)));
  }

  static double finish(int handle) { return returnTensors(runHandles[handle]->finish()); }
  static void release(int handle) { runHandles.release(handle); }
};

struct Device {
  static std::string prelude() { return wgsl::kPrelude; }
  static void setLimits(double bindingBytes, int bindings, int workgroups, bool subgroups) {
    gpu.limits = {static_cast<int64_t>(bindingBytes), bindings, workgroups, subgroups};
  }

  static double setCosts() {
    const auto cost = [](int index) { return kArguments[index].number("a cost"); };
    gpu.onCpu = {cost(0), cost(1)};
    gpu.onGpu = {cost(2), cost(3)};
    gpu.roundTrip = cost(4);
    gpu.uploadedByte = cost(5);
    gpu.downloadedByte = cost(6);
    return 0;
  }

  static double setResident(double storage, bool isResident) {
    gpu.resident.erase(static_cast<StorageId>(storage));
    if (isResident) gpu.resident.insert(static_cast<StorageId>(storage));
    return 0;
  }
};

struct Sizes {
  static double returnDim(Dim dim) {
    Results().add(dim);
    return 0;
  }

  static double symbol() { return returnDim(Dim::symbol(kArguments[0].text("the name"))); }
  static Dim left() { return kArguments[0].dim("the size"); }
  static Dim right() { return kArguments[1].dim("the operand"); }
  static int64_t divisor() { return kArguments[1].integer("the divisor"); }
  static double add() { return returnDim(left() + right()); }
  static double sub() { return returnDim(left() - right()); }
  static double mul() { return returnDim(left() * right()); }
  static double floorDiv() { return returnDim(left().floorDiv(divisor())); }
  static double ceilDiv() { return returnDim(left().ceilDiv(divisor())); }
  static double mod() { return returnDim(left().mod(divisor())); }

  static double substitute() {
    Bindings bindings;
    kArguments[1].forEach("", [&](Argument entry) {
      const Argument name = entry.first();
      bindings.bind(Dim::symbol(name.text("")), name.next().integer("each size"));
    });
    return returnDim(left().substitute(bindings));
  }

  static double spell() {
    message = toString(left());
    return 0;
  }
};

}  // namespace

#define GUARDED(Class, name) class_function(#name, &Guarded<&Class::name>::call)
#define PLAIN(Class, name) class_function(#name, &Class::name)

EMSCRIPTEN_BINDINGS(lazuli) {
  using emscripten::class_;
  class_<Engine>("Engine")
      .GUARDED(Engine, start)
      .GUARDED(Engine, reserve)
      .GUARDED(Engine, counters)
      .PLAIN(Engine, lastMessage)
      .PLAIN(Engine, lastErrorCode);
  class_<Promises>("Promises")
      .PLAIN(Promises, find)
      .GUARDED(Promises, build)
      .PLAIN(Promises, release)
      .GUARDED(Promises, describe)
      .GUARDED(Promises, materialize)
      .GUARDED(Promises, start)
      .PLAIN(Promises, storageOf)
      .GUARDED(Promises, explain);
  class_<Tensors>("Tensors")
      .GUARDED(Tensors, allocate)
      .GUARDED(Tensors, packed)
      .GUARDED(Tensors, expose);
  class_<Skeletons>("Skeletons")
      .GUARDED(Skeletons, create)
      .PLAIN(Skeletons, release)
      .GUARDED(Skeletons, run)
      .GUARDED(Skeletons, start)
      .GUARDED(Skeletons, compose);
  class_<Runs>("Runs")
      .GUARDED(Runs, advance)
      .GUARDED(Runs, schedule)
      .GUARDED(Runs, skipTo)
      .GUARDED(Runs, restart)
      .GUARDED(Runs, addressOf)
      .GUARDED(Runs, finish)
      .PLAIN(Runs, release);
  class_<Device>("Device")
      .PLAIN(Device, prelude)
      .PLAIN(Device, setLimits)
      .GUARDED(Device, setCosts)
      .GUARDED(Device, setResident);
  class_<Sizes>("Sizes")
      .GUARDED(Sizes, symbol)
      .GUARDED(Sizes, add)
      .GUARDED(Sizes, sub)
      .GUARDED(Sizes, mul)
      .GUARDED(Sizes, floorDiv)
      .GUARDED(Sizes, ceilDiv)
      .GUARDED(Sizes, mod)
      .GUARDED(Sizes, substitute)
      .GUARDED(Sizes, spell);
}

}  // namespace lazuli::bindings
