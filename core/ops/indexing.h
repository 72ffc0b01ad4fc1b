// Reading and writing at positions that a tensor gives.
#pragma once

#include <string_view>

#include "core/ops/axes.h"
#include "core/ops/operand.h"

namespace lazuli::ops {

Value take(const Value& x, const Operand& indices, int64_t axis);
// NumPy's advanced indexing. Each of `indices` indexes one of `axes`, which ascend. They broadcast
// together, and their shape goes before the result's axis `at`.
Value takeAt(const Value& x, Values indices, const Integers& axes, int64_t at);
// As i32 positions from the start of an axis. It fails as `take` does, and costs nothing per
// `size`.
Value resolveIndices(const Value& indices, Dim size);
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
