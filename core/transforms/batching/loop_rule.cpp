// Batches a loop. If examples stop at different steps, it runs until the last has, and those that
// are done keep their state.
#include "core/graph/order.h"
#include "core/ops/elementwise.h"
#include "core/ops/indexing.h"
#include "core/ops/layout.h"
#include "core/ops/reduce.h"
#include "core/transforms/batching/rules.h"
#include "core/transforms/counterparts.h"

namespace lazuli::batching {
namespace {

using namespace ops;

bool mayRefuseData(const LoopBody& body) {
  return std::ranges::any_of(orderGraph(body.outputs), [](const Node* node) {
    const Kind kind = node->kind;
    return kind == Kind::Gather || kind == Kind::Check || kind == Kind::BinCount ||
           kind == Kind::Solver || kind == Kind::Decomposition || kind == Kind::Loop;
  });
}

class LoopBatching {
 public:
  LoopBatching(const Node& node, const Values& inputs, Dim size)
      : node_(node),
        loop_(node.as<prim::Loop>()),
        inputs_(inputs),
        size_(size),
        single_(reopen(node)),
        step_(single_),
        isRunning_(makeSlot(DType::Bool, {size})) {}

  Values run() {
    const int states = loop_.states;
    for (int state = 0; state < states; ++state) {
      if (inputs_[state]) mapState(state);
    }
    stopsApart_ = inputs_[states] || (loop_.hasTest && inputs_.back());
    // What differs between examples spreads from state to state, and so may need several rounds.
    while (!traceStep()) {
    }
    for (int state = 0; state < states; ++state) {
      Node* const first = node_.inputs[state];
      initial_.push_back(isMapped(state) ? forEachExample(inputs_[state], first, size_)
                                         : Value(first));
      if (isMapped(state)) step_.next[state] = each(outputs_[state], single_.next[state].get());
    }
    for (int history = 0; history < loop_.histories; ++history) {
      if (outputs_[states + history]) step_.recorded[history] = outputs_[states + history];
    }
    return stopsApart_ ? runApart() : runTogether();
  }

 private:
  Value each(const Value& batched, Node* shared) const {
    return forEachExample(batched, shared, size_);
  }

  bool isMapped(int state) const { return step_.state[state].get() != single_.state[state].get(); }

  void mapState(int state) {
    if (isMapped(state)) return;
    const Value& slot = single_.state[state];
    step_.state[state] = makeSlot(slot.dtype(), each({}, slot.get()).shape());
  }

  // Whether it found nothing more to map.
  bool traceStep() {
    std::vector<Replacement> mapped;
    for (int input = 0; input < std::ssize(loop_.body.graph->slots); ++input) {
      if (input > loop_.states) mapped.push_back({node_.inputs[input], inputs_[input]});
      if (input < loop_.states && stopsApart_) mapState(input);
      if (input < loop_.states && isMapped(input))
        mapped.push_back({single_.state[input].get(), step_.state[input]});
    }
    if (stopsApart_ && mayRefuseData(*loop_.body.graph)) {
      // A step past an example's last may fail, so one that is done repeats another's work.
      const Value doers = where(isRunning_, makeIota(size_), argmax(isRunning_, {}));
      for (auto& [node, examples] : mapped) {
        if (examples) examples = take(examples, doers, 0);
      }
    }
    outputs_ = batchWhereAny(single_.outputs(), mapped, size_);
    bool isSettled = stopsApart_ || !loop_.hasTest || !outputs_.back();
    stopsApart_ |= !isSettled;
    for (int state = 0; state < loop_.states; ++state) {
      isSettled &= isMapped(state) || !outputs_[state];
      if (outputs_[state]) mapState(state);
    }
    return isSettled;
  }

  Values runTogether() {
    const Value stopsAtOnce(loop_.hasTest ? node_.inputs.back() : nullptr);
    Values results = makeLoop(step_, initial_, countOf(node_), stopsAtOnce);
    for (int at = 0; at < std::ssize(results); ++at) {
      const bool isHistory = at >= loop_.states && at < loop_.states + loop_.histories;
      if (isHistory && outputs_[at]) {
        results[at] = swapAxes(results[at], 0, 1);
      } else if (at >= loop_.states || !isMapped(at)) {
        results[at] = each({}, results[at].get());
      }
    }
    return results;
  }

  // Such a loop has no history. It gains two states: each example's steps, and whether it runs.
  Values runApart() {
    const int states = loop_.states;
    const Value counts = each(inputs_[states], node_.inputs[states]);
    const auto goesOn = [&](const Value& steps, const Value& stops, Node* shared) {
      const Value hasRoom = binary(Opcode::Less, steps, counts);
      return loop_.hasTest ? where(reshape(each(stops, shared), counts.shape()),
                                   Scalar::boolean(false), hasRoom)
                           : hasRoom;
    };
    const auto isOver = [](const Value& running) { return unary(Opcode::Not, any(running, {})); };
    for (int state = 0; state < states; ++state) {
      step_.next[state] = where(withExampleRank(isRunning_, single_.state[state].rank()),
                                step_.next[state], step_.state[state]);
    }
    const Value steps = step_.state.emplace_back(makeSlot(DType::I32, counts.shape()));
    const Value taken = step_.next.emplace_back(add(steps, isRunning_));
    step_.state.push_back(isRunning_);
    step_.next.push_back(
        binary(Opcode::And, isRunning_, goesOn(taken, outputs_.back(), single_.stop.get())));
    step_.stop = isOver(step_.next.back());
    const Value none = initial_.emplace_back(each({}, Operand(0.0).as(DType::I32).get()));
    initial_.push_back(goesOn(none, inputs_.back(), node_.inputs.back()));
    Values results = makeLoop(step_, initial_, Dim(kMaxElements), isOver(initial_.back()));
    results.resize(states + 1);
    return results;
  }

  const Node& node_;
  const prim::Loop& loop_;
  const Values& inputs_;
  Dim size_;
  const TracedStep single_;
  TracedStep step_;
  Value isRunning_;
  bool stopsApart_ = false;
  Values outputs_;
  Values initial_;
};

}  // namespace

Values batchLoop(const Node& loop, const Values& inputs, Dim size) {
  return LoopBatching(loop, inputs, size).run();
}

}  // namespace lazuli::batching
