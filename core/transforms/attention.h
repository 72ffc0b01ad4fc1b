// Attention as other operations. Its derivatives come from this form, and f64 runs in it.
#pragma once

#include "core/graph/node.h"

namespace lazuli {

// The inputs are those of the primitive, but may be f64. Many queries go through a loop a band at a
// time, whose gradient computes each band again, so neither direction stores all the scores.
Value attentionInBands(const prim::Attention& attention, const Values& inputs);

}  // namespace lazuli
