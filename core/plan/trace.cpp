#include "core/plan/trace.h"

#include "core/graph/order.h"
#include "core/plan/common_subexpressions.h"

namespace lazuli {
namespace {

// All that a body is, offsets too: no run gives them to its plan.
std::string keyOf(const LoopBody& body) {
  const Trace trace(body.outputs);
  Key rest;
  for (const Value& slot : body.slots)
    appendNumber(rest, isInOrder(*slot, trace.order) ? slot->position + 1 : 0);
  for (Node* node : trace.order) appendArguments(rest, *node);
  return trace.key().append(rest.begin(), rest.end());
}

struct KeyWriter final : FieldVisitor {
  KeyWriter(Key& to, bool leavesOffsetsOut, SizeFields* sizesLeftOut = nullptr)
      : key(to), leavesOffsets(leavesOffsetsOut), sizes(sizesLeftOut) {
    skipsLineage = true;
  }

  void visit(Dim& field) override {
    // Broadcasting and fusion treat 0 and 1 apart.
    const bool isLeftOut = sizes != nullptr && field != 0 && field != 1;
    if (isLeftOut) sizes->push_back(&field);
    appendNumber(key, isLeftOut ? 2 : field.value());
  }
  void visitNumber(Dim number) override { appendNumber(key, number.value()); }
  void visitOffset(Offset& offset) override {
    const bool isLeftOut = leavesOffsets || offset.isArgument();
    key.push_back(isLeftOut ? 1 : 0);
    if (!isLeftOut) visit(offset.elements);
  }
  void visitSubgraph(const LoopBody& body) override {
    if (body.key.empty()) body.key = keyOf(body);
    appendNumber(key, std::ssize(body.key));
    for (const char byte : body.key) key.push_back(byte);
  }

  Key& key;
  bool leavesOffsets;
  SizeFields* sizes;
};

struct OffsetFinder final : FieldVisitor {
  OffsetFinder() { skipsLineage = true; }

  void visit(Dim& /*field*/) override {}
  void visitOffset(Offset& offset) override {
    if (offset.isArgument()) found.push_back(offset.elements);
  }

  Dims found;
};

}  // namespace

bool isArgument(const Node& node) {
  if (node.kind == Kind::View) return !node.symbolic && node.inputs[0]->kind == Kind::Input;
  return familyOf(node.kind) == Family::Argument;
}

Dims offsetArgumentsOf(Node& node) {
  OffsetFinder finder;
  node.visitFields(finder);
  return std::move(finder.found);
}

// Seven bits a byte, so that the usual small numbers keep a key short.
void appendNumber(Key& key, int64_t number) {
  auto rest = static_cast<uint64_t>(number);
  for (; rest >= 0x80; rest >>= 7) key.push_back(static_cast<char>(rest | 0x80));
  key.push_back(static_cast<char>(rest));
}

void appendStructure(Key& key, Node& node, SizeFields* sizes) {
  const bool isLeaf = isArgument(node);
  appendNumber(key, 2 * static_cast<int>(node.kind) + (isLeaf ? 1 : 0));
  appendNumber(key, static_cast<int>(node.dtype));
  appendNumber(key, node.shape.size());
  KeyWriter writer(key, isLeaf, sizes);
  for (Dim& size : node.shape) writer.visit(size);
  if (!isLeaf || node.kind == Kind::View) node.visitFields(writer);
}

void appendArguments(Key& key, Node& node) {
  if (const Storage* storage = baseOf(node)->storage.get(); storage != nullptr) {
    // Data never changes, and its ids are never reused.
    appendNumber(key, storage->id());
    appendNumber(key, offsetOf(node).value());
  } else if (isArgument(node)) {
    KeyWriter writer(key, false);
    node.visitFields(writer);
  } else {
    for (const Dim offset : offsetArgumentsOf(node)) appendNumber(key, offset.value());
  }
}

Trace::Trace(std::span<const Value> roots, Duplicates duplicates)
    : roots(roots), order(orderGraph(roots, isArgument)) {
  if (duplicates == Duplicates::Merge) mergeCommonSubexpressions(roots, order);
}

Values Trace::nodesAt(const std::vector<NodeBuffer>& entries) const {
  Values nodes;
  nodes.reserve(entries.size());
  for (const NodeBuffer& entry : entries) nodes.emplace_back(order[entry.position]);
  return nodes;
}

PlanInputs Trace::inputsFor(const Plan& plan) const {
  PlanInputs inputs{{}, nodesAt(plan.arguments), {}};
  for (const int position : plan.offsetSources)
    inputs.offsets.append(offsetArgumentsOf(*order[position]));
  plan.deriveOffsets(inputs.offsets);
  return inputs;
}

std::string Trace::key(SizeFields* sizes) const {
  Key key;
  key.push_back(sizes == nullptr ? 0 : 1);
  appendNumber(key, std::ssize(roots));
  // A duplicate is not in the order, but the planner reads its shape.
  const auto addIfMerged = [&](Node& node) {
    if (sizes != nullptr && !isInOrder(node, order)) appendStructure(key, node, sizes);
  };
  for (const Value& root : roots) {
    appendNumber(key, root->position);
    addIfMerged(*root);
  }
  for (Node* node : order) {
    appendStructure(key, *node, sizes);
    if (isArgument(*node)) continue;
    appendNumber(key, node->inputs.size());
    for (Node* input : node->inputs) {
      appendNumber(key, node->position - input->position);
      addIfMerged(*input);
    }
  }
  return {key.begin(), key.end()};
}

}  // namespace lazuli
