// Gives JavaScript a tensor together with all that it takes to make the node again, so that the
// handle can be given up. `js/engine/tensors.ts` is the other side.
#pragma once

#include <span>

#include "bindings/exchange.h"

namespace lazuli::bindings {

// Leaves the address and length of a row of numbers for each tensor, and returns their count. A
// tensor that has `beneath` as its input says so.
double returnTensors(std::span<const Value> tensors, const Node* beneath = nullptr);
inline double returnTensor(const Value& tensor, const Node* beneath = nullptr) {
  return returnTensors({&tensor, 1}, beneath);
}

// For results that JavaScript only copies out. Leaves each one's handle and address.
double exposeTensors(std::span<const Value> tensors);

// Items: its storage, its panels' storage, the value beneath it, its ancestry, and its description.
Value restoreTensor(Arguments a);

// For another list of numbers, whose address and length `returnRows` leaves.
std::vector<double>& emptyRows();
double returnRows();

// Frees the rows.
void resetDescriptions();

// A storage's id, which is negative if JavaScript has not heard of it.
double introduce(Storage& storage);

}  // namespace lazuli::bindings
