#include "core/plan/fusion.h"

#include <algorithm>

#include "core/graph/view.h"

namespace lazuli {
namespace {

// Bounds a pass's registers, and so its scratch, however long the chain is.
constexpr int kMaxGroupNodes = 256;

constexpr int kUnread = -2;
constexpr int kMustStore = -3;

bool isComputed(const Node& node) {
  return familyOf(node.kind) != Family::Argument && familyOf(node.kind) != Family::Reading;
}

bool isElementwise(const Node& node) { return familyOf(node.kind) == Family::Elementwise; }

// Whether the consumer reads each element of the source once, in row-major order.
bool readsInOrder(Node& input, const Node& consumer) {
  const Node& source = *sourceOf(input);
  if (input.dtype != source.dtype || hasOffsetArgument(input)) return false;
  if (&input == &source && source.shape == iterationShape(consumer)) return true;
  const Layout layout = readLayout(input, consumer);
  return layout.offset == 0 && layout.isContiguous() &&
         sizeOf(layout.shape) == sizeOf(source.shape);
}

// A node fuses across a reshape only if its own inputs can be read in the pass's shape.
bool canRunOver(const Node& node, const Shape& shape) {
  return node.shape == shape || std::ranges::all_of(loadedInputs(node), [&](const Node* input) {
           return readLayout(*input, node).reshaped(shape).has_value();
         });
}

}  // namespace

const Shape& iterationShape(const Node& node) {
  return familyOf(node.kind) == Family::Sink ? node.inputs[0]->shape : node.shape;
}

bool fusesItsInputs(const Node& node) {
  return isElementwise(node) || familyOf(node.kind) == Family::Sink;
}

NodeList loadedInputs(const Node& node) {
  return node.kind == Kind::After ? node.inputs.slice(0, 1) : node.inputs;
}

bool isRead(const Node& node, int input) {
  if (node.kind == Kind::View) return input == 0;
  if (node.kind == Kind::WindowGradient) return input != 0;
  if (input != 1) return true;
  return node.kind == Kind::MatMul ? !node.as<prim::MatMul>().readsOnlyPanels
                                   : node.kind != Kind::Convolution;
}

bool hasOffsetArgument(const Node& input) {
  return input.kind == Kind::View && input.as<prim::View>().offset.isArgument() &&
         !isArgument(input);
}

Node* sourceOf(Node& input) { return isArgument(input) ? &input : baseOf(input); }

Layout plannedLayout(const Node& node) {
  Layout layout = layoutOf(node);
  if (isArgument(node) || hasOffsetArgument(node)) layout.offset = 0;
  return layout;
}

Layout readLayout(const Node& input, const Node& consumer) {
  Layout layout = plannedLayout(input);
  return fusesItsInputs(consumer) ? layout.broadcastTo(iterationShape(consumer)) : layout;
}

std::vector<int> assignGroups(const Trace& trace) {
  const int count = static_cast<int>(trace.order.size());
  // Until a node is reached, its entry holds the one group that reads it, if there is just one.
  std::vector<int> groups(count, kUnread);
  std::vector<int> members(count, 0);
  std::vector<int> isWanted(count, 0);
  for (const Value& root : trace.roots) {
    groups[sourceOf(*root)->position] = kMustStore;
    isWanted[root->position] = 1;
  }

  for (int position = count - 1; position >= 0; --position) {
    const Node& node = *trace.order[position];
    int& group = groups[position];
    for (int input = 0; !isArgument(node) && input < node.inputs.size(); ++input)
      isWanted[node.inputs[input]->position] |= isRead(node, input) ? isWanted[position] : 0;
    if (!isComputed(node) || isWanted[position] == 0) {
      group = kNotComputed;
      continue;
    }
    const bool joins = isElementwise(node) && group >= 0 && members[group] < kMaxGroupNodes &&
                       canRunOver(node, iterationShape(*trace.order[group]));
    if (!joins) group = position;
    ++members[group];

    for (int index = 0; index < node.inputs.size(); ++index) {
      Node* const input = node.inputs[index];
      const Node& source = *sourceOf(*input);
      if (!isElementwise(source) || !isRead(node, index)) continue;
      int& reader = groups[source.position];
      const bool isSoleReader = reader == kUnread || reader == group;
      reader =
          isSoleReader && fusesItsInputs(node) && readsInOrder(*input, node) ? group : kMustStore;
    }
  }
  return groups;
}

}  // namespace lazuli
