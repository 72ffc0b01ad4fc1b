#include "core/ops/join.h"

#include "core/base/error.h"
#include "core/graph/node.h"
#include "core/graph/view.h"
#include "core/ops/elementwise.h"
#include "core/ops/indexing.h"
#include "core/ops/layout.h"

namespace lazuli::ops {
namespace {

Layout narrowed(Layout layout, int axis, Dim start, Dim length) {
  layout.offset = layout.offset + start * layout.strides[axis];
  layout.shape[axis] = length;
  return layout;
}

void checkNotEmpty(const Values& parts) {
  if (parts.empty()) fail(ErrorCode::InvalidArgument, "needs at least one tensor");
}

// Starts from a float if there is one: f16 holds both u8 and i8, but not the i16 that they make.
DType commonDTypeOf(const Values& parts) {
  DType dtype = parts[0].dtype();
  for (const Value& part : parts) {
    if (isFloat(part.dtype())) dtype = part.dtype();
  }
  for (const Value& part : parts) dtype = promote(dtype, part.dtype());
  return dtype;
}

// Maps positions that may lie outside an axis of `size` to positions inside it.
Value foldInside(const Value& position, Dim size, std::string_view mode) {
  if (mode == "edge") return clamp(position, 0.0, size - 1);
  // As a tensor, since a period of 0 is not the user's division by zero: it gives position 0.
  const auto period = [](Dim length) { return Operand(length).as(DType::I64); };
  if (mode == "wrap") return binary(Opcode::Mod, position, period(size));
  const bool repeatsEdge = mode == "symmetric";
  const Value phase = binary(Opcode::Mod, position, period(size * 2 - (repeatsEdge ? 0 : 2)));
  return binary(Opcode::Minimum, phase, sub(size * 2 - (repeatsEdge ? 1 : 2), phase));
}

void checkPadMode(const Value& x, const Dims& widths, std::string_view mode) {
  if (mode != "edge" && mode != "reflect" && mode != "symmetric" && mode != "wrap") {
    fail(ErrorCode::InvalidArgument,
         "unknown mode '{}'; the modes are constant, edge, reflect, symmetric and wrap", mode);
  }
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.shape()[axis] == 0 && widths[2 * axis] + widths[2 * axis + 1] != 0) {
      fail(ErrorCode::InvalidArgument, "mode '{}' cannot extend empty axis {} of shape {}", mode,
           axis, x.shape());
    }
  }
}

// The `length` positions from `start` along one axis, which may lie outside it.
Value takeFolded(const Value& x, int axis, Dim start, Dim length, std::string_view mode) {
  const Dim size = x.shape()[axis];
  const Value position = add(convert(makeIota(length), DType::I64), start);
  return take(guarded(x, size - 1, Guard::Reason::NotEmpty), foldInside(position, size, mode),
              axis);
}

// An axis's two borders span the inside of the axes before it, and the whole of those after. They
// hold `value`, or without one, what `mode` takes from the inside.
Value withBorders(const Value& x, const Dims& widths, const Value& value, std::string_view mode) {
  Shape shape = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis) {
    shape[axis] = widths[2 * axis] + shape[axis] + widths[2 * axis + 1];
  }
  checkShape(shape);
  std::vector<Part> placed;
  Layout inside = Layout::rowMajor(shape);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Dim before = widths[2 * axis];
    const Dim size = x.shape()[axis];
    for (const int side : {0, 1}) {
      const Dim width = widths[2 * axis + side];
      if (width == 0) continue;
      const Dim start = side == 0 ? -before : size;
      const Layout place = narrowed(inside, axis, before + start, width);
      Value border =
          value ? broadcast(value, place.shape) : takeFolded(x, axis, start, width, mode);
      for (int later = axis + 1; later < x.rank(); ++later) {
        if (border.shape()[later] != shape[later])
          border = takeFolded(border, later, -widths[2 * later], shape[later], mode);
      }
      placed.push_back({border, place});
    }
    inside = narrowed(inside, axis, before, size);
  }
  placed.push_back({x, inside});
  return makeAssemble(shape, placed);
}

}  // namespace

Value concat(const Values& parts, int64_t axis) {
  checkNotEmpty(parts);
  const int at = resolveAxis(axis, parts[0].shape());
  Shape shape = parts[0].shape();
  shape[at] = 0;
  for (const Value& part : parts) {
    Shape expected = shape;
    if (part.rank() == shape.size()) expected[at] = part.shape()[at];
    if (part.shape() != expected) {
      fail(ErrorCode::CannotBroadcast, "shapes {} and {} differ outside axis {}", parts[0].shape(),
           part.shape(), axis);
    }
    shape[at] = shape[at] + part.shape()[at];
  }
  const DType dtype = commonDTypeOf(parts);
  checkShape(shape);
  const Layout whole = Layout::rowMajor(shape);
  std::vector<Part> placed;
  Dim start = 0;
  for (const Value& part : parts) {
    placed.push_back({convert(part, dtype), narrowed(whole, at, start, part.shape()[at])});
    start = start + part.shape()[at];
  }
  return makeAssemble(shape, placed);
}

Value stack(const Values& parts, int64_t axis) {
  checkNotEmpty(parts);
  Values extended;
  for (const Value& part : parts) {
    if (part.shape() != parts[0].shape()) {
      fail(ErrorCode::CannotBroadcast, "shapes {} and {} differ", parts[0].shape(), part.shape());
    }
    extended.push_back(unsqueeze(part, axis));
  }
  return concat(extended, axis);
}

Value tile(const Value& x, const Dims& counts) {
  checkShape(counts);
  Value tiled = x;
  while (tiled.rank() < counts.size()) tiled = unsqueeze(tiled, 0);
  Shape shape = tiled.shape();
  // From the last axis, so that the later and larger copies move long runs.
  for (int back = 1; back <= counts.size(); ++back) {
    const int axis = shape.size() - back;
    const Dim count = counts[counts.size() - back];
    if (count == 1) continue;
    const Dim outer = sizeOf(shape.slice(0, axis));
    const Dim inner = sizeOf(shape.slice(axis, shape.size()));
    shape[axis] = shape[axis] * count;
    tiled = makeCopy(broadcast(reshape(tiled, {outer, 1, inner}), {outer, count, inner}));
  }
  return reshape(tiled->kind == Kind::View ? makeCopy(tiled) : tiled, shape);
}

Value pad(const Value& x, const Dims& widths, const Operand& value, std::string_view mode) {
  Dims each;
  for (int axis = 0; axis < x.rank() && widths.size() == 2; ++axis) each.append(widths);
  if (widths.size() != 2) each = widths;
  if (each.size() != 2 * x.rank()) {
    fail(ErrorCode::InvalidArgument, "{} pairs of widths do not match shape {}", widths.size() / 2,
         x.shape());
  }
  Value source = x;
  for (const Dim width : each) {
    if (width.isKnownBelow(0)) fail(ErrorCode::InvalidArgument, "width {} is negative", width);
    source = guarded(source, width, Guard::Reason::Extent);
  }
  if (mode == "constant") return withBorders(source, each, value.as(x.dtype()), mode);
  checkPadMode(x, each, mode);
  return withBorders(source, each, {}, mode);
}

}  // namespace lazuli::ops
