#include "bindings/host.h"

#include <emscripten/em_js.h>

#include <new>

#include "core/base/storage.h"
#include "core/cpu/generated_loop.h"

// clang-format off
EM_JS_DEPS(lazuli, "$wasmTable");

EM_JS(bool, hostSave, (double id, const void* data, size_t bytes), {
  return Module["host"]["save"](id, data >>> 0, bytes >>> 0);
});
EM_JS(void, hostRestore, (double id, void* data), { Module["host"]["restore"](id, data >>> 0); });
EM_JS(void, hostFilled, (double id), { Module["host"]["filled"](id); });
EM_JS(void, hostFreed, (double id), { Module["host"]["freed"](id); });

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
// clang-format on

namespace lazuli::bindings {
namespace {

class JavaScriptHost final : public StorageHost {
 public:
  bool save(StorageId id, std::span<const std::byte> data) override {
    return hostSave(static_cast<double>(id), data.data(), data.size());
  }
  void restore(StorageId id, std::span<std::byte> data) override {
    hostRestore(static_cast<double>(id), data.data());
  }
  void filled(StorageId id) override { hostFilled(static_cast<double>(id)); }
  void freed(StorageId id) override { hostFreed(static_cast<double>(id)); }
};

}  // namespace

void connectHost(int64_t heapLimit) {
  static JavaScriptHost host;
  Storage::configure(&host, heapLimit);
  cpu::GeneratedLoop::setLinker([](const char* module, size_t bytes) {
    return reinterpret_cast<cpu::GeneratedLoop::Function>(hostLink(module, bytes));
  });
  // Graph nodes and plans share the heap with tensor data, and may push it out too.
  std::set_new_handler([] {
    if (!Storage::evictOldest()) throw std::bad_alloc();
  });
}

}  // namespace lazuli::bindings
