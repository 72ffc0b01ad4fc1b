// What batching and forward differentiation share. Each gives some nodes a counterpart, which has
// the node's strides, behind a batch axis if it has one. So a view's layout carries over to it.
#pragma once

#include "core/transforms/loop.h"
#include "core/transforms/rewrite.h"

namespace lazuli {

// Nothing, for a node that has none.
class Counterparts {
 public:
  // It does not look beneath the nodes that are given, which may be given nothing.
  Counterparts(const Values& roots, std::span<const Replacement> given);

  // The nodes that were not given, inputs first.
  std::span<Node* const> remaining() const { return std::span(order_).subspan(given_); }
  size_t size() const { return order_.size(); }
  Value of(const Node& node) const;
  Values ofAll(const Values& values) const;
  Values ofInputs(const Node& node) const;

  // For a node that is not a view. It has one counterpart for each result.
  void set(const Node& node, const Values& counterparts);
  // For a View or a Result, which follows from what it reads.
  void follow(const Node& node);
  // After anything that orders a part of the same graph.
  void restoreOrder() const;

 private:
  std::vector<Node*> order_;
  std::vector<Values> counterparts_;  // by position
  size_t given_ = 0;
};

// Slots in the place of values, so that a pass over what is built on them walks nothing beneath.
struct StandIns {
  Value add(const Value& value);
  Values addInputsOf(const Node& node);
  // Puts the values back. Nothing stays nothing.
  Values fill(Values built) const;

  Values slots;
  std::vector<Replacement> replacements;
};

// A loop's step over slots of its own, and over the values that the loop captures.
TracedStep reopen(const Node& loop);
// The count as it was given to `makeLoop`.
ops::Operand countOf(const Node& loop);

}  // namespace lazuli
