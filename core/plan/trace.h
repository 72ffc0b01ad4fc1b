// A graph in running order, with the key under which its plan is cached.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/plan/plan.h"

namespace lazuli {

// Whether a plan takes this node's data as an argument. A view of data is one too, with its offset
// folded into the address, so that a loop over slices needs a single plan.
bool isArgument(const Node& node);

inline bool isCache(const Node& node) { return node.kind == Kind::Cache; }

// Valid until another graph is ordered, since it relies on the nodes' positions.
struct Trace {
  explicit Trace(std::span<const Value> roots);

  // Equal for graphs that differ only in their arguments' data.
  std::string key() const;

  Values nodesAt(const std::vector<NodeBuffer>& entries) const;

  std::span<const Value> roots;
  std::vector<Node*> order;
};

}  // namespace lazuli
