#include "core/ops/indexing.h"

#include <limits>

#include "core/base/error.h"
#include "core/graph/node.h"
#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"
#include "core/ops/layout.h"

namespace lazuli::ops {
namespace {

// As i32 or i64. No index changes which side of an axis it falls on.
Value asIndices(const Operand& indices) {
  if (indices.tensor() == nullptr && indices.dtype() != DType::Bool) return indices.as(DType::I64);
  const DType dtype = indices.dtype();
  if (!isInteger(dtype) || dtype == DType::U128) {
    fail(ErrorCode::UnsupportedDType, "indices must be integers of up to 64 bits, got {}", dtype);
  }
  if (dtype != DType::U64)
    return indices.as(lanesOf(dtype) == DType::I32 ? DType::I32 : DType::I64);
  const Scalar largest = Scalar::bigint(false, std::numeric_limits<int64_t>::max());
  return convert(binary(Opcode::Minimum, indices, largest), DType::I64);
}

// Lays `indices` along the axes of `shape` that walk nothing, and repeats it along the others.
Value spread(const Value& indices, const Shape& batch, const Shape& shape, const Axes& walkedAxes) {
  const Layout source = layoutOf(indices).broadcastTo(batch);
  Layout layout{shape, Dims(shape.size(), 0), source.offset};
  for (int axis = 0, next = 0; axis < shape.size(); ++axis) {
    if (walkedAxes[axis] == Addressing::kNone) layout.strides[axis] = source.strides[next++];
  }
  return makeView(indices, layout);
}

struct FieldNames {
  const char* windowAxes;
  const char* droppedAxes;
  const char* indexedAxes;
  const char* windowed;
};

constexpr FieldNames kGatherNames{"offsetDims", "collapsedSliceDims", "startIndexMap",
                                  "the result"};
constexpr FieldNames kScatterNames{"updateWindowDims", "insertedWindowDims",
                                   "scatterDimsToOperandDims", "the updates"};

Axes checkedAxes(const char* field, const Integers& axes, const char* owner, int rank,
                 bool sorted) {
  Axes result;
  for (const int64_t axis : axes) {
    if (axis < 0 || axis >= rank) {
      fail(ErrorCode::InvalidSpec, "{} {} must be axes of {}, which has rank {}", field, axes,
           owner, rank);
    }
    if (result.contains(static_cast<int>(axis))) {
      fail(ErrorCode::InvalidSpec, "{} {} must be unique", field, axes);
    }
    if (sorted && !result.empty() && axis < result.back()) {
      fail(ErrorCode::InvalidSpec, "{} {} must be sorted", field, axes);
    }
    result.push_back(static_cast<int>(axis));
  }
  return result;
}

// What gather and scatter share, once the spec has been checked.
struct Windows {
  Addressing addressing;
  Shape batch;
  Values starts;  // one for each indexed axis, of shape `batch`
};

Windows resolveWindows(const Value& x, const Value& indices, const WindowSpec& spec,
                       const FieldNames& names) {
  if (spec.indexVectorDim < 0 || spec.indexVectorDim > indices.rank()) {
    fail(ErrorCode::InvalidSpec, "indexVectorDim {} must be from 0 to the indices' rank, {}",
         spec.indexVectorDim, indices.rank());
  }
  const int vectorAxis = static_cast<int>(spec.indexVectorDim);
  Layout batch = layoutOf(indices);
  Dim vectorSize = 1;
  Dim vectorStride = 0;
  if (vectorAxis < indices.rank()) {
    vectorSize = batch.shape[vectorAxis];
    vectorStride = batch.strides[vectorAxis];
    batch.shape.erase(vectorAxis);
    batch.strides.erase(vectorAxis);
  }
  if (vectorSize != spec.indexedAxes.size()) {
    fail(ErrorCode::InvalidSpec, "{} {} must have one entry for each of an index's {} components",
         names.indexedAxes, spec.indexedAxes, vectorSize);
  }
  const int rank = batch.rank() + spec.windowAxes.size();
  const Axes windowAxes =
      checkedAxes(names.windowAxes, spec.windowAxes, names.windowed, rank, true);
  const Axes dropped =
      checkedAxes(names.droppedAxes, spec.droppedAxes, "the operand", x.rank(), true);
  const Axes indexed =
      checkedAxes(names.indexedAxes, spec.indexedAxes, "the operand", x.rank(), false);
  if (windowAxes.size() + dropped.size() != x.rank()) {
    fail(ErrorCode::InvalidSpec, "{} {} and {} {} must together have the operand's rank, {}",
         names.windowAxes, windowAxes, names.droppedAxes, dropped, x.rank());
  }

  Windows windows{{Axes(rank, Addressing::kNone), indexed}, batch.shape, {}};
  for (int axis = 0, next = 0; axis < x.rank(); ++axis) {
    if (!dropped.contains(axis)) windows.addressing.walkedAxes[windowAxes[next++]] = axis;
  }
  for (int component = 0; component < indexed.size(); ++component) {
    windows.starts.push_back(makeView(indices, batch));
    batch.offset = batch.offset + vectorStride;
  }
  return windows;
}

Opcode parseCombine(std::string_view name, DType dtype) {
  if (name == "set") return Opcode::Copy;
  const bool isBool = dtype == DType::Bool;
  if (name == "add") return isBool ? Opcode::Maximum : Opcode::Add;
  if (name == "mul") return Opcode::Mul;
  if (name != "min" && name != "max") {
    fail(ErrorCode::InvalidArgument, "unknown combine '{}'; use set, add, mul, min or max", name);
  }
  if (dtype == DType::U128) refuse(dtype);
  return name == "min" ? Opcode::Minimum : Opcode::Maximum;
}

}  // namespace

Value take(const Value& x, const Operand& indices, int64_t axis) {
  const int at = resolveAxis(axis, x.shape());
  return takeAt(x, {asIndices(indices)}, {at}, at);
}

Value takeAt(const Value& x, Values indices, const Integers& axes, int64_t at) {
  Shape batch;
  for (const Value& index : indices) batch = broadcastShapes(batch, index.shape());
  Shape shape;
  Addressing addressing{{}, {}, true};
  Axes& walked = addressing.walkedAxes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    (axes.contains(axis) ? addressing.indexedAxes : walked).push_back(axis);
    if (!axes.contains(axis)) shape.push_back(x.shape()[axis]);
  }
  for (int i = 0; i < batch.size(); ++i) {
    shape.insert(static_cast<int>(at) + i, batch[i]);
    walked.insert(static_cast<int>(at) + i, Addressing::kNone);
  }
  for (Value& index : indices) index = spread(asIndices(index), batch, shape, walked);
  return makeGather(x, indices, shape, addressing);
}

Value resolveIndices(const Value& indices, Dim size) {
  return take(makeUnstoredIota(size), indices, 0);
}

Value takeAlong(const Value& x, const Operand& indices, int64_t axis) {
  const int at = resolveAxis(axis, x.shape());
  const Value positions = asIndices(indices);
  if (positions.rank() != x.rank()) {
    fail(ErrorCode::InvalidArgument, "indices of shape {} must have the rank of shape {}",
         positions.shape(), x.shape());
  }
  Shape others = x.shape();
  others[at] = 1;
  const Shape shape = broadcastShapes(others, positions.shape());
  Shape operandShape = shape;
  operandShape[at] = x.shape()[at];
  Axes walked = firstAxes(x.rank());
  walked[at] = Addressing::kNone;
  return makeGather(broadcast(x, operandShape), {broadcast(positions, shape)}, shape,
                    {walked, {at}, true});
}

Value oneHot(const Value& indices, Dim depth, DType dtype) {
  const Value classes = makeIota(depth);
  // Taking from the classes resolves negative indices, and refuses those out of range.
  return convert(binary(Opcode::Equal, unsqueeze(take(classes, indices, 0), -1), classes), dtype);
}

Value gather(const Value& x, const Operand& indices, const WindowSpec& spec,
             const Dims& sliceSizes) {
  Windows windows = resolveWindows(x, asIndices(indices), spec, kGatherNames);
  const Axes& walked = windows.addressing.walkedAxes;
  if (sliceSizes.size() != x.rank()) {
    fail(ErrorCode::InvalidSpec, "sliceSizes {} must have one entry for each axis of shape {}",
         sliceSizes, x.shape());
  }
  Value operand = x;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Dim size = sliceSizes[axis];
    const bool isCollapsed = !walked.contains(axis);
    if (isCollapsed && size != 0 && size != 1) {
      fail(ErrorCode::InvalidSpec, "sliceSizes {} must be at most 1 on collapsedSliceDims {}",
           sliceSizes, spec.droppedAxes);
    }
    // A collapsed axis gives one element, even where its slice size is 0.
    const bool readsNothing = windows.batch.contains(0);
    const Dim room = x.shape()[axis] - (isCollapsed && !readsNothing ? 1 : size);
    if (size.isKnownBelow(0) || room.isKnownBelow(0)) {
      fail(ErrorCode::InvalidSpec, "sliceSizes {} must fit within the operand's shape {}",
           sliceSizes, x.shape());
    }
    operand = guarded(operand, room, Guard::Reason::Window);
  }
  Shape shape;
  for (int axis = 0, next = 0; axis < walked.size(); ++axis) {
    shape.push_back(walked[axis] == Addressing::kNone ? windows.batch[next++]
                                                      : sliceSizes[walked[axis]]);
  }
  for (Value& start : windows.starts) start = spread(start, windows.batch, shape, walked);
  return makeGather(operand, windows.starts, shape, windows.addressing);
}

Value scatter(const Value& x, const Operand& indices, const Operand& updates,
              const WindowSpec& spec, std::string_view combine) {
  const Opcode opcode = parseCombine(combine, x.dtype());
  Windows windows = resolveWindows(x, asIndices(indices), spec, kScatterNames);
  Axes& walked = windows.addressing.walkedAxes;
  commonDType(x, updates);  // refuses a u128 beside another dtype
  Value values = updates.as(x.dtype());
  if (updates.tensor() == nullptr) values = broadcast(values, windows.batch);
  if (values.rank() != walked.size()) {
    fail(ErrorCode::InvalidSpec,
         "updates of shape {} must have the indices' batch axes {} and updateWindowDims {}",
         values.shape(), windows.batch, spec.windowAxes);
  }
  Axes order;
  for (int axis = 0; axis < walked.size(); ++axis) {
    if (walked[axis] == Addressing::kNone) order.push_back(axis);
  }
  if (permute(values.shape(), order) != windows.batch) {
    fail(ErrorCode::InvalidSpec,
         "outside updateWindowDims {}, updates of shape {} must match the indices' batch axes {}",
         spec.windowAxes, values.shape(), windows.batch);
  }
  Axes batchFirst(order.size(), Addressing::kNone);
  for (int axis = 0; axis < walked.size(); ++axis) {
    if (walked[axis] == Addressing::kNone) continue;
    const Dim room = x.shape()[walked[axis]] - values.shape()[axis];
    if (room.isKnownBelow(0)) {
      fail(ErrorCode::InvalidSpec,
           "on updateWindowDims {}, updates of shape {} must fit within the operand's shape {}",
           spec.windowAxes, values.shape(), x.shape());
    }
    values = guarded(values, room, Guard::Reason::Window);
    order.push_back(axis);
    batchFirst.push_back(walked[axis]);
  }
  walked = batchFirst;

  const DType working = opcode == Opcode::Copy ? x.dtype() : lanesOf(x.dtype());
  const Value ordered = convert(permuteAxes(values, order), working);
  return convert(makeScatter(opcode, convert(x, working), asContiguous(ordered), windows.starts,
                             windows.addressing),
                 x.dtype());
}

}  // namespace lazuli::ops
