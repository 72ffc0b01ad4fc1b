// The batching rules. Each takes a node and its inputs with the batch as their first axis, or
// nothing for one that all examples share. It gives the node's value with that axis.
#pragma once

#include "core/transforms/batching/batching.h"

namespace lazuli::batching {

// One for each result. The node is not a View, a Result or a Loop.
Values batchOperation(const Node& node, const Values& inputs, Dim size);
Values batchLoop(const Node& loop, const Values& inputs, Dim size);

// `batched`, or if that is nothing, `shared` for each example.
Value forEachExample(const Value& batched, Node* shared, Dim size);
// With axes of size 1 behind the batch, so that it broadcasts as an example of `rank` would.
Value withExampleRank(Value batched, int rank);

}  // namespace lazuli::batching
