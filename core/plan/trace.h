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

// Those of a node's offsets that plans take at each run.
Dims offsetArgumentsOf(Node& node);

// Not a string, which takes a call for each byte.
using Key = SmallVector<char, 512>;

// Sizes, strides and fixed offsets, where they lie in their nodes.
using SizeFields = SmallVector<Dim*, 64>;

// Adds all that a plan depends on, but for the node's inputs. Given `sizes`, it lists there all but
// 0 and 1, and leaves them out of the key.
void appendStructure(Key& key, Node& node, SizeFields* sizes = nullptr);
// Adds what `appendStructure` leaves to each run: which data, which bits, which offsets.
void appendArguments(Key& key, Node& node);
void appendNumber(Key& key, int64_t number);

// Valid until another graph is ordered, since it relies on the nodes' positions.
struct Trace {
  enum class Duplicates : uint8_t { Merge, Keep };

  explicit Trace(std::span<const Value> roots, Duplicates duplicates = Duplicates::Merge);

  // Equal for graphs that differ only in their arguments, and in what it lists in `sizes`.
  std::string key(SizeFields* sizes = nullptr) const;

  Values nodesAt(const std::vector<NodeBuffer>& entries) const;
  // For a plan of this structure, with no sizes bound.
  PlanInputs inputsFor(const Plan& plan) const;

  std::span<const Value> roots;
  std::vector<Node*> order;
};

}  // namespace lazuli
