#include "bindings/host.h"

#include <emscripten/em_js.h>

#include <new>

#include "bindings/allocator.h"
#include "bindings/descriptions.h"
#include "bindings/embind.h"
#include "core/base/counters.h"
#include "core/base/storage.h"
#include "core/cpu/jit/generated_loop.h"
#include "core/kernels/fault.h"
#include "core/runtime/freezing.h"
#include "core/runtime/plan_cache.h"
#include "core/runtime/small_run.h"

// clang-format off
EM_JS_DEPS(lazuli, "$wasmTable,$UTF8ToString");

EM_JS(bool, hostSave, (double id, const void* data), { return Module["host"]["save"](id, data >>> 0); });
EM_JS(bool, hostDrop, (double id), { return Module["host"]["drop"](id); });
EM_JS(int, hostRestore, (double id, void* data), { return Module["host"]["restore"](id, data >>> 0); });
EM_JS(bool, hostOverwritten, (double id, double successor, const void* patch, size_t bytes), {
  return Module["host"]["overwritten"](id, successor, patch >>> 0, bytes >>> 0);
});
EM_JS(void, hostFilled, (double id), { Module["host"]["filled"](id); });
EM_JS(void, hostFreed, (double id, const void* data), { Module["host"]["freed"](id, data >>> 0); });

// Runs on whichever thread needs the loop. If the runtime refuses, the interpreter carries on.
EM_JS(int, hostLink, (const char* source, size_t bytes), {
  try {
    const code = new Uint8Array(wasmMemory.buffer, source >>> 0, bytes).slice();
    const instance = new WebAssembly.Instance(new WebAssembly.Module(code), {"e" : {"m" : wasmMemory}});
    const index = wasmTable.grow(1);
    wasmTable.set(index, instance.exports["f"]);
    return index;
  } catch (error) {
    return 0;
  }
});

#ifdef __EMSCRIPTEN_PTHREADS__
EM_JS_DEPS(lazuliThreads, "$stackSave,$stackRestore,$stringToUTF8");

using Call = void (*)(void*);

// Only JavaScript can catch a trap. If there is one, this describes it and returns false.
EM_JS(bool, hostAttempt, (Call call, void* argument, char* text, size_t capacity), {
  const stack = stackSave();
  try {
    wasmTable.get(call)(argument);
    return true;
  } catch (error) {
    stackRestore(stack);
    stringToUTF8(`a thread failed in its share of the work (${error})`, text >>> 0, capacity);
    return false;
  }
});
#endif
// clang-format on

namespace lazuli::bindings {
namespace {

class JavaScriptHost final : public StorageHost {
 public:
  bool save(StorageId id, Bytes data) override {
    return hostSave(static_cast<double>(id), data.data());
  }
  bool drop(StorageId id) override { return hostDrop(static_cast<double>(id)); }
  Restored restore(StorageId id, std::span<std::byte> data) override {
    return static_cast<Restored>(hostRestore(static_cast<double>(id), data.data()));
  }
  bool overwritten(StorageId id, StorageId successor, Bytes patch) override {
    return hostOverwritten(static_cast<double>(id), static_cast<double>(successor), patch.data(),
                           patch.size());
  }
  void filled(StorageId id) override { hostFilled(static_cast<double>(id)); }
  void freed(StorageId id, Bytes data) override { hostFreed(static_cast<double>(id), data.data()); }

  void tidy() override {
    clearPlanCache();
    forgetTape();
    resetDescriptions();
    try {
      releasedNodes.settle();
      resetMessage();
      forgetUnusedFrozenResults();
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): they stay where they are
    }
    freeSpares();
  }
};

#ifdef __EMSCRIPTEN_PTHREADS__
void attempt(Call call, void* argument) {
  thread_local char trap[200];
  if (!hostAttempt(call, argument, trap, sizeof trap))
    kernels::fault.report(ErrorCode::ThreadFailed, trap, 0, 0);
}
#endif

// Graph nodes and plans share the heap with tensor data, and may push it out too. Taking its place
// moves other data, so a good part goes at once.
void evictForObjects() {
  const int64_t target = counters.liveBytes - Storage::heapLimit() / 16;
  if (!Storage::evictOldest()) throw std::bad_alloc();
  while (counters.liveBytes > target && Storage::evictOldest()) {
  }
}

}  // namespace

void connectHost(int64_t heapLimit) {
  static JavaScriptHost host;
  setHeapLimit(heapLimit);
  Storage::configure(&host, heapLimit);
  cpu::GeneratedLoop::setLinker([](const char* module, size_t bytes) {
    return reinterpret_cast<cpu::GeneratedLoop::Function>(hostLink(module, bytes));
  });
  std::set_new_handler(evictForObjects);
#ifdef __EMSCRIPTEN_PTHREADS__
  cpu::threadPool().setKeeper({catchUpWithGrowth, attempt});
#endif
}

}  // namespace lazuli::bindings
