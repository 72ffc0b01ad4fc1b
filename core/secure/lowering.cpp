#include "core/secure/lowering.h"

#include <algorithm>
#include <limits>

#include "core/base/error.h"
#include "core/graph/order.h"
#include "core/graph/primitives.h"

namespace lazuli::secure {
namespace {

using Lowered = std::vector<LoweredNode>;

bool hasRole(const Node& node, Role role) {
  return node.kind == Kind::Slot && roleOf(node) == role;
}

// Also the last line of defence: no node may read what another party holds.
void locate(Lowered& all, LoweredNode& entry) {
  const Node& node = *entry.node;
  const bool isMessage = hasRole(node, Role::Message);
  if (anySymbolic(node.shape) || anySymbolic(node.attributes))
    fail(ErrorCode::InvalidArgument, "a secure computation cannot have symbolic sizes");
  if (node.kind == Kind::Slot) entry.party = static_cast<Party>(node.attributes[1].value());
  Party reader = isMessage ? static_cast<Party>(node.attributes[2].value()) : entry.party;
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
    return makeNode(Kind::View, node->dtype, node->shape,
                    {readIn(all, node->inputs[0], round).get()}, node->attributes);
  }
  LoweredNode& entry = all[node->position];
  if (hasRole(*node, Role::Check) || hasRole(*node, Role::Link))
    return makeCopy(readIn(all, node->inputs[0], round));
  if (node->kind != Kind::Slot) {
    if (entry.round == round) return entry.graph;
    entry.isResult = true;
  }
  if (!entry.slot) entry.slot = makeSlot(node->dtype, node->shape);
  if (!entry.readers.contains(round)) entry.readers.push_back(round);
  return entry.slot;
}

void buildGraph(Lowered& all, LoweredNode& entry) {
  const Node& node = *entry.node;
  if (node.kind == Kind::Slot) {
    entry.isResult |= roleOf(node) == Role::Check;
    if (entry.isResult) entry.graph = readIn(all, node.inputs.back(), entry.round);
  } else if (node.symbolic && node.kind != Kind::View) {
    Values held;
    NodeList inputs;
    for (Node* input : node.inputs) {
      held.push_back(readIn(all, input, entry.round));
      inputs.push_back(held.back().get());
    }
    entry.graph = makeNode(node.kind, node.dtype, node.shape, inputs, node.attributes, node.opcode);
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
  for (LoweredNode& entry : all) buildGraph(all, entry);
  return all;
}

}  // namespace lazuli::secure
