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

// Far quicker to write than its module.
std::string keyOf(const LoopSource& source) {
  std::string key{static_cast<char>(source.streams), static_cast<char>(source.prefetches),
                  static_cast<char>(source.sums)};
  const auto add = [&](const auto& numbers) {
    const int count = numbers.size();
    key.append(reinterpret_cast<const char*>(&count), sizeof count);
    key.append(reinterpret_cast<const char*>(numbers.data()), count * sizeof(int));
  };
  add(source.kept);
  add(source.uniform);
  for (const auto& [opcode, lanes, result, operands] : source.operations) {
    add(SmallVector<int, 3>{static_cast<int>(opcode), static_cast<int>(lanes), result});
    add(operands);
  }
  return key;
}

}  // namespace

void GeneratedLoop::setLinker(Linker linker) { theLinker = linker; }

const GeneratedLoop* GeneratedLoop::of(const LoopSource& source) {
  static std::map<std::string, GeneratedLoop> loops;
  if (theLinker == nullptr) return nullptr;
  const std::string key = keyOf(source);
  if (const auto known = loops.find(key); known != loops.end()) return &known->second;
  if (loops.size() == kMaxLoops) return nullptr;
  const std::string module = writeModule(source);
  const Heap::Lasting lasting(engineHeap);
  GeneratedLoop loop;
  loop.module_ = module;
  loop.number_ = static_cast<int>(loops.size());
  return &(loops[key] = std::move(loop));
}

GeneratedLoop::Function GeneratedLoop::link() const {
  Linked& linked = linkedLoops[number_];
  if (!linked.wasTried) linked = {theLinker(module_.data(), module_.size()), true};
  return linked.function;
}

}  // namespace lazuli::cpu
