// Cuts the graph of a secure computation at its messages, into an ordinary graph for each party in
// each round.
//
// A message goes in the first round that it can, so independent ones share a round. Any other node
// is computed in the first round that needs it, which keeps masks short-lived and fuses most.
#pragma once

#include "core/secure/boundary.h"

namespace lazuli::secure {

struct LoweredNode {
  Node* node = nullptr;
  // Where the node's value is. A public one is at no party, and is computed wherever it is read.
  Party party = kNoParty;
  // How many rounds of messages must come before it.
  int depth = 0;
  // When it is computed. For a message, that is at the sender.
  int round = 0;
  // What stands for it in the rounds that take it as an argument.
  Value slot;
  // Its graph over such slots. That of a check ends in the check's verdict.
  Value graph;
  // Whether its round must give `graph`: to send, to check, as an output or for a later round.
  bool isResult = false;
  // The rounds that read `slot`.
  Axes readers;
};

// Lists every node beneath the outputs, each at its `position`.
std::vector<LoweredNode> lower(const Values& outputs);

}  // namespace lazuli::secure
