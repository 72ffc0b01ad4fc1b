#include "core/secure/lowering.h"

#include <algorithm>
#include <limits>

#include "core/base/error.h"
#include "core/graph/node.h"
#include "core/graph/order.h"

namespace lazuli::secure {
namespace {

using Lowered = std::vector<LoweredNode>;

bool hasRole(const Node& node, Role role) {
  return node.kind == Kind::Boundary && node.as<prim::Boundary>().role == role;
}

// Also the last line of defence: no node may read what another party holds.
void locate(Lowered& all, LoweredNode& entry) {
  const Node& node = *entry.node;
  const bool isMessage = hasRole(node, Role::Message);
  if (node.kind == Kind::Slot || !symbolicSizesOf(*entry.node).empty())
    fail(ErrorCode::InvalidArgument, "a secure computation cannot have slots or symbolic sizes");
  if (node.kind == Kind::Boundary) entry.party = node.as<prim::Boundary>().party;
  Party reader = isMessage ? static_cast<Party>(node.as<prim::Boundary>().labels[0]) : entry.party;
  for (const Node* input : node.inputs) {
    const LoweredNode& source = all[input->position];
    entry.depth = std::max(entry.depth, source.depth);
    if (source.party == kNoParty) continue;
    if (reader != kNoParty && reader != source.party)
      fail(ErrorCode::InvalidArgument, "a value would move between hosts without a message");
    reader = source.party;
  }
  const bool leaves = isMessage || hasRole(node, Role::Output) || hasRole(node, Role::Verdict);
  entry.round = leaves ? entry.depth : std::numeric_limits<int>::max();
  entry.isResult = leaves;
  if (isMessage) {
    ++entry.depth;
  } else {
    entry.party = reader;
  }
}

// `node` as the graph of `round` sees it. A view is made again there, so that it is never stored.
Value readIn(Lowered& all, Node* node, int round) {
  if (!node->symbolic) return Value(node);
  if (node->kind == Kind::View) {
    // It is cut off from its origin, and so may not share that one's offset.
    prim::View view = node->as<prim::View>();
    view.reach = prim::View::Reach::Anywhere;
    return makeNode(view, node->dtype, node->shape, {readIn(all, node->inputs[0], round).get()});
  }
  LoweredNode& entry = all[node->position];
  if (hasRole(*node, Role::Check) || hasRole(*node, Role::Link))
    return makeCopy(readIn(all, node->inputs[0], round));
  if (node->kind != Kind::Boundary) {
    if (entry.round == round) return entry.graph;
    entry.isResult = true;
  }
  if (!entry.slot) entry.slot = makeSlot(node->dtype, node->shape);
  if (!entry.readers.contains(round)) entry.readers.push_back(round);
  return entry.slot;
}

void buildGraph(Lowered& all, LoweredNode& entry) {
  const Node& node = *entry.node;
  if (node.kind == Kind::Boundary) {
    entry.isResult |= hasRole(node, Role::Check);
    if (entry.isResult) entry.graph = readIn(all, node.inputs.back(), entry.round);
  } else if (node.symbolic && node.kind != Kind::View) {
    Values held;
    NodeList inputs;
    for (Node* input : node.inputs) {
      held.push_back(readIn(all, input, entry.round));
      inputs.push_back(held.back().get());
    }
    entry.graph = remakeNode(node, inputs);
  }
}

}  // namespace

std::vector<LoweredNode> lower(const Values& outputs) {
  const std::vector<Node*> order = orderGraph(outputs);
  Lowered all(order.size());
  for (Node* node : order) {
    all[node->position].node = node;
    locate(all, all[node->position]);
  }
  for (size_t position = order.size(); position-- > 0;) {
    for (const Node* input : order[position]->inputs) {
      LoweredNode& source = all[input->position];
      if (!source.isResult) source.round = std::min(source.round, all[position].round);
    }
  }
  // A node with several results cannot be kept for a later round, but they can.
  for (LoweredNode& entry : all) {
    if (entry.node->kind == Kind::Result) entry.round = all[entry.node->inputs[0]->position].round;
  }
  for (LoweredNode& entry : all) buildGraph(all, entry);
  return all;
}

}  // namespace lazuli::secure
