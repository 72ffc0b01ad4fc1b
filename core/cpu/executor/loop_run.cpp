#include "core/cpu/executor/loop_run.h"

#include <cstring>

#include "core/base/counters.h"
#include "core/graph/order.h"

namespace lazuli::cpu {
namespace {

// Larger values gain more from fusion than a plan's jobs cost to start.
constexpr int64_t kLargestTapedValue = 1024;
constexpr int32_t kStepsBetweenLooksAtTheClock = 64;

void copyBytes(std::byte* to, const std::byte* from, int64_t bytes) {
  // Most of a tape's values are a few numbers, for which `memcpy` is a slow call.
  if (bytes > 64 || bytes % 4 != 0) return void(std::memcpy(to, from, static_cast<size_t>(bytes)));
  for (size_t at = 0; at < static_cast<size_t>(bytes); at += 4) {
    *reinterpret_cast<volatile uint32_t*>(to + at) = *reinterpret_cast<const uint32_t*>(from + at);
  }
}

int64_t bytesRead(const Access& input) {
  return countOf(input.layout.shape) * bytesOf(input.dtype);
}

}  // namespace

LoopRun::LoopRun(const LoopTask& task, Execution& outer)
    : task_(task), loop_(task.operation->as<prim::Loop>()), graph_(*loop_.body.graph) {
  count_ = *reinterpret_cast<const int32_t*>(elementOf(task.inputs[loop_.states], outer.memory()));
  stops_ = loop_.hasTest && *elementOf(task.inputs.back(), outer.memory()) != std::byte{0};
  if (graph_.symbols.empty()) arena_.reset(new std::byte[Tape::kMostBytes + Block::kSlack]);
  if (arena_ != nullptr && !recordTape()) arena_ = nullptr;
  for (int input = 0; input < std::ssize(graph_.slots); ++input) {
    const int64_t bytes = bytesRead(task.inputs[input]);
    std::byte* to = nullptr;
    if (arena_ != nullptr && bytes <= kLargestTapedValue) to = slots_[input];
    if (arena_ == nullptr && input < loop_.states) to = state_.emplace_back(bytes).data();
    if (to != nullptr) copyBytes(to, elementOf(task.inputs[input], outer.memory()), bytes);
  }
}

int64_t LoopRun::bytesOfOutput(int output) const {
  return task_.body->bufferBytes[task_.plan->plan.roots[output].access.buffer];
}

std::byte* LoopRun::historyRow(const Memory& outer, int output) const {
  return offsetBy(outer.buffers[task_.outputs[output]], index_[0] * bytesOfOutput(output));
}

bool LoopRun::recordTape() {
  const std::vector<Node*> order = orderGraph(graph_.outputs);
  tape_.reset({arena_.get(), Tape::kMostBytes}, order.size());
  slots_.resize(graph_.slots.size());
  const std::byte* stateEnd = nullptr;
  for (int input = 0; input < std::ssize(slots_); ++input) {
    const Node& slot = *graph_.slots[input];
    const int64_t bytes = bytesRead(task_.inputs[input]);
    const bool isLarge = bytes > kLargestTapedValue;
    slots_[input] = isLarge ? nullptr : tape_.allocate(bytes);
    if (slots_[input] == nullptr && (!isLarge || input < loop_.states)) return false;
    if (input == loop_.states) stateEnd = slots_[input];
    if (isInOrder(slot, order))
      isLarge ? tape_.placeAt(slot, &slots_[input]) : tape_.place(slot, slots_[input]);
  }
  for (Node* node : order) {
    if (!Tape::handles(*node)) return false;
    if (node->kind == Kind::Slot) continue;
    const bool isLarge = sizeOf(node->shape).value() > kLargestTapedValue / bytesOf(node->dtype);
    if (isLarge || !tape_.add(*node)) return false;
  }
  for (const Value& output : graph_.outputs) {
    std::byte* address = tape_.contiguous(*output);
    // The state is about to be overwritten.
    if (address != nullptr && address < stateEnd) address = tape_.copyOf(*output);
    if (address == nullptr) return false;
    outputs_.push_back(address);
  }
  for (int state = 0; state < loop_.states; ++state)
    tape_.copy(slots_[state], outputs_[state], bytesOfOutput(state));
  return true;
}

bool LoopRun::playTape(Execution& outer, double deadline) {
  const Memory memory = outer.memory();
  for (size_t input = 0; input < slots_.size(); ++input) {
    if (bytesRead(task_.inputs[input]) > kLargestTapedValue)
      slots_[input] = const_cast<std::byte*>(elementOf(task_.inputs[input], memory));
  }
  while (isRunning()) {
    *reinterpret_cast<int32_t*>(slots_[loop_.states]) = index_[0];
    if (!tape_.play()) {
      // The body's plan repeats the step, and says what is wrong.
      for (int state = 0; state < loop_.states; ++state) {
        copyBytes(state_.emplace_back(bytesOfOutput(state)).data(), slots_[state],
                  bytesOfOutput(state));
      }
      arena_ = nullptr;
      return true;
    }
    for (int output = loop_.states; output < loop_.states + loop_.histories; ++output)
      copyBytes(historyRow(memory, output), outputs_[output], bytesOfOutput(output));
    stops_ = loop_.hasTest && *outputs_.back() != std::byte{0};
    if (++index_[0] % kStepsBetweenLooksAtTheClock == 0 && deadline != kNoDeadline &&
        now() >= deadline)
      return false;
  }
  return true;
}

void LoopRun::startBody(Execution& outer) {
  body_.emplace(task_.body, task_.plan->offsets);
  for (int input = loop_.states; input < std::ssize(graph_.slots); ++input) {
    const BufferId id = task_.plan->slots[input];
    if (id == kNoBuffer) continue;
    const Access& given = task_.inputs[input];
    const Execution::Place& place = outer.places_[given.buffer];
    if (input == loop_.states) {
      body_->setScalar(id, reinterpret_cast<std::byte*>(index_));
    } else if (place.home == nullptr) {
      body_->setScalar(id, const_cast<std::byte*>(elementOf(given, outer.memory())));
    } else {
      body_->locate(
          id, *place.home,
          static_cast<int64_t>(place.offset) + given.layout.offset.value() * bytesOf(given.dtype));
    }
  }
}

bool LoopRun::runBody(Execution& outer, double deadline) {
  if (isRunning() && !body_) startBody(outer);
  const std::vector<Plan::Root>& roots = task_.plan->plan.roots;
  while (isRunning()) {
    Execution& body = *body_;
    // The step owns its state, and so can assign into it.
    for (int state = 0; !isMidStep_ && state < loop_.states; ++state) {
      if (const BufferId id = task_.plan->slots[state]; id != kNoBuffer)
        body.own(id, std::move(state_[state]));
    }
    // The loop is one step of its plan.
    const int64_t steps = counters.cpuSteps;
    isMidStep_ = !body.advance(deadline);
    counters.cpuSteps = steps;
    if (isMidStep_) return false;
    const Memory memory = body.memory();
    for (int output = loop_.states; output < loop_.states + loop_.histories; ++output) {
      copyBytes(historyRow(outer.memory(), output), memory.buffers[roots[output].access.buffer],
                bytesOfOutput(output));
    }
    stops_ = loop_.hasTest && *memory.buffers[roots.back().access.buffer] != std::byte{0};
    for (int state = 0; state < loop_.states; ++state) {
      const BufferId id = roots[state].access.buffer;
      state_[state] = body.takeBlock(id);
      if (state_[state]) continue;
      // Two of the state are equal, and the plan has computed them once.
      int first = 0;
      while (roots[first].access.buffer != id) ++first;
      state_[state] = Block(bytesOfOutput(state));
      copyBytes(state_[state].data(), state_[first].data(), bytesOfOutput(state));
    }
    body.rewind();
    ++index_[0];
    if (deadline != kNoDeadline && now() >= deadline) return false;
  }
  return true;
}

bool LoopRun::advance(Execution& outer, double deadline) {
  if (arena_ != nullptr && !playTape(outer, deadline)) return false;
  if (arena_ == nullptr && !runBody(outer, deadline)) return false;
  const Memory memory = outer.memory();
  for (int state = 0; state < loop_.states; ++state) {
    copyBytes(memory.buffers[task_.outputs[state]],
              arena_ != nullptr ? slots_[state] : state_[state].data(), bytesOfOutput(state));
  }
  *reinterpret_cast<int32_t*>(memory.buffers[task_.outputs.back()]) = index_[0];
  return true;
}

}  // namespace lazuli::cpu
