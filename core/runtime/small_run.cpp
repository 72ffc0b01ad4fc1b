#include "core/runtime/small_run.h"

#include <bit>
#include <cstring>

#include "core/base/counters.h"
#include "core/base/heap.h"
#include "core/cpu/patch.h"
#include "core/cpu/tape/tape.h"
#include "core/graph/lineage.h"
#include "core/graph/order.h"
#include "core/runtime/run.h"
#include "core/runtime/tensor.h"

namespace lazuli {
namespace {

using cpu::Tape;

// A longer tape's own memory would stay among the nodes of a large graph.
constexpr size_t kMostNodes = 1024;

// What is remembered of the graphs whose operations have one hash, whatever their sizes.
struct Acquaintance {
  uint32_t hash;
  // Those of the first one's plan, which is what `explain` shows and so what `stats` counts.
  int64_t steps;
};

alignas(64) std::byte tapeArena[Tape::kMostBytes + Block::kSlack];
Acquaintance acquaintances[1024];
// Kept for its capacity.
Tape sharedTape;

int64_t bytesIn(const Node& node) { return sizeOf(node.shape).value() * bytesOf(node.dtype); }

// Of a tensor that is pinned.
std::byte* addressIn(Node& tensor) {
  return offsetBy(baseOf(tensor)->storage->data(),
                  offsetOf(tensor).value() * bytesOf(tensor.dtype));
}

// Whether it changes parts of a value that is too large to copy for that.
bool isLargeAssignment(const Node& node) {
  return node.kind == Kind::Assemble && startsFromWhole(node) &&
         bytesIn(node) >= Storage::kSmallestPatched;
}

class SmallRun {
 public:
  explicit SmallRun(std::span<const Value> roots)
      : roots_(roots), order_(orderGraph(roots, isArgument)) {}

  // Zero if the graph does not suit a tape.
  uint32_t survey() {
    if (order_.size() > kMostNodes) return 0;
    for (const Value& root : roots_) {
      if (!noteRoot(*root)) return 0;
    }
    uint32_t hash = 0;
    double bytes = 0;
    for (const Node* node : order_) {
      if (!Tape::handles(*node)) return 0;
      uint32_t word = static_cast<uint32_t>(node->kind) << 8 | static_cast<uint32_t>(node->dtype);
      if (node->kind == Kind::Map)
        word |= static_cast<uint32_t>(node->as<prim::Map>().opcode) << 16;
      hash = (std::rotl(hash, 7) + word + (node->shape.size() << 24)) * 0x9E3779B1;
      if (isArgument(*node)) continue;
      for (const Node* input : node->inputs) hash = hash * 31 + input->position;
      if (node->kind != Kind::View && !assignments_.contains(node))
        bytes += static_cast<double>(sizeOf(node->shape).value()) * bytesOf(node->dtype);
    }
    return bytes > Tape::kMostBytes ? 0 : hash | 1;
  }

  bool play(const Values& slots = {}, const Values& tensors = {}) {
    std::vector<Pin> pins;
    pins.reserve(order_.size());
    for (Node* node : order_) {
      if (isTensor(*node)) pins.emplace_back(baseOf(*node)->storage);
    }
    for (size_t at = 0; at < slots.size(); ++at) {
      if (isInOrder(*slots[at], order_)) pins.emplace_back(baseOf(*tensors[at])->storage);
    }
    // The tape holds addresses, and its own growth may move the data.
    for (uint64_t moves = -1; std::exchange(moves, engineHeap.moves()) != engineHeap.moves();) {
      sharedTape.reset({tapeArena, Tape::kMostBytes}, order_.size());
      for (size_t at = 0; at < slots.size(); ++at) {
        if (isInOrder(*slots[at], order_)) sharedTape.place(*slots[at], addressIn(*tensors[at]));
      }
      if (!record(sharedTape)) return false;
    }
    return sharedTape.play();
  }

  void addResults(Values& results) const {
    results.reserve(roots_.size());
    for (size_t index = 0; index < roots_.size(); ++index) results.push_back(resultFor(index));
  }

 private:
  Value resultFor(size_t index) const {
    const Value& root = roots_[index];
    if (isTensor(*root)) return detached(root);
    const Node& base = *baseOf(*root);
    std::shared_ptr<Storage> storage =
        outputs_[static_cast<int>(index)] == nullptr ? assigned(base) : stored(base, index);
    const Heap::Lasting low = engineHeap.forResult();
    Value result = makeInput(base.dtype, base.shape, std::move(storage));
    return root.get() == &base ? result : detached(makeView(result, layoutOf(root), root.dtype()));
  }

  // A part of an assignment, whose elements the tape leaves at `values`.
  struct Change {
    const Node* assignment;
    int input;
    const std::byte* values;
  };

  bool noteRoot(Node& root) {
    if (isTensor(root)) return true;
    const Node* node = baseOf(root);
    // A plan decides how much of a sliced value to compute, and so what the result's strides are.
    if (node != &root && sizeOf(root.shape) != sizeOf(node->shape) &&
        !layoutOf(root).isContiguous())
      return false;
    // These a plan gives without a copy.
    if (node->kind == Kind::Constant || node->kind == Kind::Slot) return false;
    if (!isLargeAssignment(*node)) return true;
    for (; isLargeAssignment(*node); node = node->inputs[0]) {
      if (assignments_.size() == 16) return false;
      if (!assignments_.contains(node)) assignments_.push_back(node);
    }
    return node->kind == Kind::Input;
  }

  bool record(Tape& tape) {
    changes_.clear();
    outputs_.clear();
    for (Node* node : order_) {
      if (isTensor(*node)) {
        tape.place(*node, addressIn(*node));
      } else if (assignments_.contains(node)) {
        tape.place(*node, nullptr);
        for (int input = 1; input < node->inputs.size(); ++input) {
          // A copy, since it may view what is about to be overwritten.
          changes_.push_back({node, input, tape.copyOf(*node->inputs[input])});
          if (changes_.back().values == nullptr) return false;
        }
      } else if (node->kind != Kind::Slot && !tape.add(*node)) {
        return false;
      }
    }
    for (const Value& root : roots_) {
      Node& base = *baseOf(*root);
      const bool isOnTape = !isTensor(*root) && !assignments_.contains(&base);
      std::byte* output = isOnTape ? tape.contiguous(base) : nullptr;
      // One that only renames an argument's data would be left behind if that moved.
      if (isOnTape && (output < tapeArena || output >= std::end(tapeArena)))
        output = tape.copyOf(base);
      if (isOnTape && output == nullptr) return false;
      outputs_.push_back(output);
    }
    return true;
  }

  std::shared_ptr<Storage> stored(const Node& node, size_t index) const {
    Block block(bytesIn(node));
    const std::byte* const output = outputs_[static_cast<int>(index)];
    // A block has room for a whole vector, and a copy of a known size is one instruction.
    block.bytes() <= 32 ? std::memcpy(block.data(), output, 32)
                        : std::memcpy(block.data(), output, block.bytes());
    const Heap::Lasting low = engineHeap.forResult();
    auto storage = std::make_shared<Storage>(std::move(block));
    storage->markAsCheap();
    return storage;
  }

  // `visit` gets the place, count and values of each change that leads to `last`, in order.
  template <typename Visit>
  void forEachChange(const Node& last, Visit visit) const {
    for (const auto& [assignment, input, values] : changes_) {
      const Node* node = &last;
      while (node != assignment && node->kind != Kind::Input) node = node->inputs[0];
      if (node != assignment) continue;
      const Layout place = partOf(*assignment, input).place;
      visit(kernels::Walk(place), static_cast<Index>(sizeOf(place.shape).value()), values);
    }
  }

  std::shared_ptr<Storage> assigned(const Node& last) const {
    const Node* first = &last;
    while (first->kind != Kind::Input) first = first->inputs[0];
    const Pin old(first->storage);
    const int width = bytesOf(last.dtype);
    int64_t patchBytes = 0;
    forEachChange(last, [&](const kernels::Walk& place, Index count, const std::byte*) {
      patchBytes += cpu::Patch::bytesFor(place, count, width);
    });
    std::shared_ptr<Storage> storage;
    if (old.storage()->pins() == 1 && old.storage()->isWorthPatching(patchBytes)) {
      cpu::Patch patch(patchBytes, width);
      forEachChange(last, [&](const kernels::Walk& place, Index count, const std::byte*) {
        patch.add(old.data(), place, count);
      });
      storage = patch.applyTo(*old.storage());
    }
    if (storage == nullptr) {
      Block copy(bytesIn(last));
      std::memcpy(copy.data(), old.data(), copy.bytes());
      storage = std::make_shared<Storage>(std::move(copy));
    }
    const Pin target(storage);
    forEachChange(last, [&](const kernels::Walk& place, Index count, const std::byte* values) {
      place.write(target.data(), values, 0, count, width);
    });
    return storage;
  }

  std::span<const Value> roots_;
  std::vector<Node*> order_;
  // The large ones that lead to roots. They are done last, and in place if they can be.
  SmallVector<const Node*, 4> assignments_;
  SmallVector<Change, 4> changes_;
  SmallVector<const std::byte*, 4> outputs_;
};

}  // namespace

void forgetTape() { sharedTape = Tape(); }

bool runIfSmall(std::span<const Value> roots, Values& results) {
  SmallRun run(roots);
  const uint32_t hash = run.survey();
  if (hash == 0) return false;
  Acquaintance& known = acquaintances[(hash >> 16) % std::size(acquaintances)];
  if (known.hash != hash) {
    const int64_t before = counters.cpuSteps;
    results = Run::of(roots).finish();
    known = {hash, counters.cpuSteps - before};
    return true;
  }
  if (!run.play()) return false;
  counters.cpuSteps += known.steps;
  run.addResults(results);
  return true;
}

bool runIfSmall(std::span<const Value> roots, const Values& slots, const Values& tensors,
                Values& results) {
  SmallRun run(roots);
  if (run.survey() == 0 || !run.play(slots, tensors)) return false;
  run.addResults(results);
  return true;
}

}  // namespace lazuli
