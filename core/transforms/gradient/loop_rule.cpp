// The gradient of a loop. It runs the loop again to record each state, and then a second loop goes
// back through those, carrying the state's gradient and adding up those of the captured values.
#include "core/base/error.h"
#include "core/graph/lineage.h"
#include "core/ops/elementwise.h"
#include "core/ops/indexing.h"
#include "core/ops/layout.h"
#include "core/transforms/counterparts.h"
#include "core/transforms/gradient/gradient.h"
#include "core/transforms/gradient/rules.h"

namespace lazuli::autodiff {
namespace {

Value slotLike(const Value& x) { return makeSlot(x.dtype(), x.shape()); }

// A step that takes one row of a long captured value then costs one row, and not the whole.
Value addedTo(const Value& total, const Value& term) {
  const Node* source = term.get();
  while (source->kind == Kind::View && derivationOf(*source).form == Derivation::Form::Reshape)
    source = originOf(*source);
  if (source->kind != Kind::Scatter || source->as<prim::Scatter>().combiner != Opcode::Add)
    return ops::add(total, term);
  const Node& start = *baseOf(*source->inputs[0]);
  if (start.kind != Kind::Constant || start.as<prim::Constant>().bits() != 0)
    return ops::add(total, term);
  const Value base = ops::reshape(total, source->shape);
  NodeList inputs = source->inputs;
  inputs[0] = base.get();
  return ops::reshape(remakeNode(*source, inputs), total.shape());
}

class LoopReversal {
 public:
  explicit LoopReversal(const Value& node)
      : node_(node),
        loop_(node->as<prim::Loop>()),
        body_(*loop_.body.graph),
        count_(loop_.count.steps) {}

  Values run(const Values& g, const Axes& needed) {
    recordStates();
    // These are in the body's own terms, until they are rewritten in the backward step's.
    Values wanted;
    Value loss = filled({}, 0, DType::F64);
    const auto seed = [&](int output, const Value& gradient) {
      const Value& result = body_.outputs[output];
      const Value slot = slotLike(result);
      seeds_.push_back(slot);
      replacements_.push_back({slot.get(), gradient});
      loss = ops::add(loss, innerProduct(result, slot));
    };
    TracedStep back{{}, makeSlot(DType::I32, {}), {}, {}};
    const Value index = ops::sub(count_ - 1, back.index);
    Values initial;
    Axes inputs;
    for (int input = 0; input < std::ssize(body_.slots); ++input) {
      const Value given = inputOf(node_, input);
      const bool isState = input < loop_.states;
      Value value = input == loop_.states ? index : given;
      if (isState && histories_[input]) value = ops::take(histories_[input], index, 0);
      replacements_.push_back({body_.slots[input].get(), value});
      if (!isInexact(given.dtype()) || !(isState || needed.contains(input))) continue;
      inputs.push_back(input);
      wanted.push_back(body_.slots[input]);
      initial.push_back(isState && g[input] ? g[input] : filled(given.shape(), 0, given.dtype()));
      back.state.push_back(slotLike(given));
      if (isState) seed(input, back.state.back());
    }
    for (int output = loop_.states; output < loop_.states + loop_.histories; ++output) {
      if (g[output]) seed(output, ops::take(ops::asContiguous(g[output]), index, 0));
    }

    Values terms = gradientsWhereAny(loss, wanted);
    Values present;
    for (const Value& term : terms) {
      if (term) present.push_back(term);
    }
    present = rewrite(present, replacements_, loop_.bindings());
    for (size_t at = 0, next = 0; at < terms.size(); ++at) {
      const Value& total = back.state[at];
      if (inputs[static_cast<int>(at)] < loop_.states) {
        back.next.push_back(terms[at] ? present[next++] : filled(total.shape(), 0, total.dtype()));
      } else {
        back.next.push_back(terms[at] ? addedTo(total, present[next++]) : total);
      }
    }
    const Values totals = makeLoop(back, initial, count_);
    Values gradients(node_->inputs.size());
    for (int at = 0; at < inputs.size(); ++at) {
      if (inputs[at] < loop_.states || terms[at]) gradients[inputs[at]] = totals[at];
    }
    return gradients;
  }

 private:
  // Each state as it was before each step, but for those that never change.
  void recordStates() {
    TracedStep step = reopen(*node_);
    step.recorded.clear();
    Values initial;
    for (int state = 0; state < loop_.states; ++state) {
      initial.push_back(inputOf(node_, state));
      if (changes(state)) step.recorded.push_back(step.state[state]);
    }
    const Values results = makeLoop(step, initial, count_);
    for (int state = 0, history = loop_.states; state < loop_.states; ++state)
      histories_.push_back(changes(state) ? results[history++] : Value());
  }

  bool changes(int state) const { return body_.outputs[state].get() != body_.slots[state].get(); }

  const Value& node_;
  const prim::Loop& loop_;
  const LoopBody& body_;
  Dim count_;
  Values histories_;
  Values seeds_;
  std::vector<Replacement> replacements_;
};

}  // namespace

Values loopGradients(const Value& node, const Values& g, const Axes& needed) {
  const prim::Loop& loop = node->as<prim::Loop>();
  if (loop.hasTest || loop.count.steps == prim::Loop::Count::kUnknown) {
    fail(ErrorCode::InvalidArgument,
         "iterate has no gradient with {}, since it must know how many states to keep",
         loop.hasTest ? "until" : "a tensor for its count");
  }
  return LoopReversal(node).run(g, needed);
}

}  // namespace lazuli::autodiff
