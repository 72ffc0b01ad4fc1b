// Reading and writing at positions that a tensor gives.
#pragma once

#include <string_view>

#include "core/ops/axes.h"
#include "core/ops/operand.h"

namespace lazuli::ops {

Value take(const Value& x, const Operand& indices, int64_t axis);
Value takeAlong(const Value& x, const Operand& indices, int64_t axis);
Value oneHot(const Value& indices, Dim depth, DType dtype);

// StableHLO's dimension numbers. Gather and scatter name the same four things differently.
struct WindowSpec {
  Integers windowAxes;   // offsetDims, updateWindowDims
  Integers droppedAxes;  // collapsedSliceDims, insertedWindowDims
  Integers indexedAxes;  // startIndexMap, scatterDimsToOperandDims
  int64_t indexVectorDim;
};

Value gather(const Value& x, const Operand& indices, const WindowSpec& spec,
             const Dims& sliceSizes);
Value scatter(const Value& x, const Operand& indices, const Operand& updates,
              const WindowSpec& spec, std::string_view combine);

}  // namespace lazuli::ops
