#include "core/cpu/jit/generated_loop.h"

#include <map>

#include "core/base/heap.h"

namespace lazuli::cpu {
namespace {

constexpr size_t kMaxLoops = 2048;

struct Linked {
  GeneratedLoop::Function function;
  bool wasTried;
};

GeneratedLoop::Linker theLinker = nullptr;
thread_local Linked linkedLoops[kMaxLoops];

}  // namespace

void GeneratedLoop::setLinker(Linker linker) { theLinker = linker; }

const GeneratedLoop* GeneratedLoop::of(const LoopSource& source) {
  static std::map<std::string, GeneratedLoop> loops;
  if (theLinker == nullptr) return nullptr;
  const std::string module = writeModule(source);
  if (loops.size() == kMaxLoops && !loops.contains(module)) return nullptr;
  const Heap::Lasting lasting(engineHeap);
  const auto [entry, isNew] = loops.try_emplace(module);
  if (isNew) {
    entry->second.module_ = &entry->first;
    entry->second.number_ = static_cast<int>(loops.size()) - 1;
  }
  return &entry->second;
}

GeneratedLoop::Function GeneratedLoop::link() const {
  Linked& linked = linkedLoops[number_];
  if (!linked.wasTried) linked = {theLinker(module_->data(), module_->size()), true};
  return linked.function;
}

}  // namespace lazuli::cpu
