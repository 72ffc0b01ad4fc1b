// Passes over a plan's steps, in the order that they run.
#pragma once

#include "core/plan/plan.h"

namespace lazuli {

// Merges a product with the elementwise kernel that alone reads it.
void attachEpilogues(Plan& plan);

// Gives a product its `selection`, and moves the steps of that to just after it.
void attachSelections(Plan& plan);

// Merges neighbouring kernels that reduce and then reuse the same rows, as softmax does, so that a
// row stays in cache across their passes.
void groupRows(Plan& plan);

// Merges an Assemble with the elementwise kernels that only it reads.
void attachFeeders(Plan& plan);

// Whether it is an Assemble whose first input is the whole, with the others written over that.
bool startsFromWhole(const Routine& routine);

// Records when each buffer dies, and which steps may write over their input.
void assignLifetimes(Plan& plan);

}  // namespace lazuli
