#include "core/ops/linalg.h"

#include <bit>

#include "core/base/error.h"
#include "core/graph/primitives.h"
#include "core/graph/view.h"
#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"
#include "core/ops/layout.h"

namespace lazuli::ops {
namespace {

Dim rowsOf(const Shape& shape) { return shape[shape.size() - 2]; }

// Returns the dtype of results.
DType checkMatrices(const Value& a, bool mustBeSquare) {
  if (a.rank() < 2 || (mustBeSquare && rowsOf(a.shape()) != a.shape().back())) {
    fail(ErrorCode::InvalidArgument, "needs {} in the last two axes, got shape {}",
         std::string_view(mustBeSquare ? "square matrices" : "matrices"), a.shape());
  }
  if (a.dtype() == DType::F16) refuse(a.dtype());
  return floatDType(a.dtype());
}

// A Dim has no minimum. Where symbols hide which side is longer, a lone symbol is taken to be the
// longer, and otherwise the rows. A guard then checks that.
bool isWide(const Shape& shape) {
  const Dim excess = rowsOf(shape) - shape.back();
  return excess.isSymbolic() ? !rowsOf(shape).isSymbolic() : excess.value() < 0;
}

// Rows and columns of each result in turn.
Dims resultSides(LinalgRoutine routine, const Shape& input, Dim k) {
  const Dim m = rowsOf(input);
  const Dim n = input.back();
  if (routine == LinalgRoutine::Qr) return {m, k, k, n};
  if (routine == LinalgRoutine::Eigh) return {1, n, n, n};
  return {m, n, 1, n, n, n};
}

Value withBatchOf(const Value& x, Shape batch) {
  batch.append(x.shape().slice(x.rank() - 2, x.rank()));
  return batch == x.shape() ? x : broadcast(x, batch);
}

}  // namespace

LinalgOptions LinalgOptions::decode(const Dims& attributes) {
  return {static_cast<LinalgCheck>(attributes[2].value()),
          std::bit_cast<double>(attributes[3].value() << 32 | attributes[4].value())};
}

Value makeLinalg(LinalgRoutine routine, const Value& a, const Value& b,
                 const LinalgOptions& options) {
  Shape shape = a.shape();
  const Dim k = isWide(shape) ? rowsOf(shape) : shape.back();
  if (b) {
    shape[a.rank() - 2] = shape.back();
    shape.back() = b.shape().back();
  } else if (routine == LinalgRoutine::Determinant) {
    shape = shape.slice(0, a.rank() - 2);
  } else if (routine >= LinalgRoutine::Qr) {
    const Dims sides = resultSides(routine, shape, k);
    shape.pop_back();
    shape.back() = 0;
    for (int i = 0; i < sides.size(); i += 2) shape.back() = shape.back() + sides[i] * sides[i + 1];
  }
  NodeList inputs{a.get()};
  if (b) inputs.push_back(b.get());
  // In two words, since some 64-bit patterns would read as symbols.
  const auto rcond = std::bit_cast<uint64_t>(options.rcond);
  return makeNode(Kind::Linalg, DType::F64, shape, inputs,
                  {static_cast<int>(routine), routine >= LinalgRoutine::Qr ? k : 0,
                   static_cast<int>(options.check), static_cast<uint32_t>(rcond >> 32),
                   static_cast<uint32_t>(rcond)});
}

Values unpackResults(const Node& node, const Value& packed) {
  const Dims sides = resultSides(static_cast<LinalgRoutine>(node.attributes[0].value()),
                                 node.inputs[0]->shape, node.attributes[1]);
  const int last = packed.rank() - 1;
  Shape shape = packed.shape();
  shape.push_back(0);
  Values results;
  Dim start = 0;
  for (int i = 0; i < sides.size(); i += 2) {
    shape[last] = sides[i + 1];
    shape.back() = sides[i];
    const Dim length = sides[i] * sides[i + 1];
    results.push_back(transposeMatrices(reshape(selectRun(packed, last, start, length), shape)));
    start = start + length;
  }
  return results;
}

Value refuseIfAny(const Value& isFaulty, LinalgCheck check) {
  const Value isSound = reshape(unary(Opcode::Not, any(isFaulty, {})), {1, 1});
  return makeLinalg(LinalgRoutine::Inverse, isSound, {}, {check});
}

Value transposeMatrices(const Value& x) { return swapAxes(x, x.rank() - 2, x.rank() - 1); }

Value solveBy(LinalgRoutine routine, const Value& a, const Value& b, const LinalgOptions& options) {
  const DType dtype = checkMatrices(a, routine == LinalgRoutine::Solve);
  const Value sides = b.rank() == 1 ? unsqueeze(b, 1) : b;
  if (b.rank() == 0 || rowsOf(sides.shape()) != rowsOf(a.shape())) {
    fail(ErrorCode::InvalidArgument, "the right side's rows do not match: {} and {}", a.shape(),
         b.shape());
  }
  const DType resultDType = promote(dtype, checkMatrices(sides, false));
  Value x;
  if (a.rank() == 2 && b.rank() > 2) {
    // One matrix is factored once, for all the right sides together.
    const Value moved = swapAxes(b, 0, b.rank() - 2);
    Shape shape = moved.shape();
    const Value flat = reshape(moved, {shape[0], sizeOf(shape.slice(1, shape.size()))});
    shape[0] = a.shape().back();
    x = swapAxes(reshape(makeLinalg(routine, a, flat, options), shape), 0, b.rank() - 2);
    return cast(x, resultDType);
  }
  const Shape batch =
      broadcastShapes(a.shape().slice(0, a.rank() - 2), sides.shape().slice(0, sides.rank() - 2));
  x = makeLinalg(routine, withBatchOf(a, batch), withBatchOf(sides, batch), options);
  return convert(b.rank() == 1 ? squeeze(x, Integers{-1}) : x, resultDType);
}

Value squareFunction(LinalgRoutine routine, const Value& a, const LinalgOptions& options) {
  const DType dtype = checkMatrices(a, true);
  return convert(makeLinalg(routine, a, {}, options), dtype);
}

Values decompose(LinalgRoutine routine, const Value& a) {
  const DType dtype = checkMatrices(a, routine == LinalgRoutine::Eigh);
  const bool wide = isWide(a.shape());
  const Dim excess = rowsOf(a.shape()) - a.shape().back();
  const Value checked = guarded(a, wide ? -excess : excess, Guard::Reason::LongerSide);
  const bool isSvd = routine == LinalgRoutine::Svd;
  const Value node = makeLinalg(routine, isSvd && wide ? transposeMatrices(checked) : checked);
  Values results = unpackResults(*node, node);
  if (isSvd) {
    if (wide) std::swap(results[0], results[2]);
    results[2] = transposeMatrices(results[2]);
  }
  if (routine != LinalgRoutine::Qr) {
    Value& values = results[isSvd ? 1 : 0];
    values = squeeze(values, Integers{-2});
  }
  // Copies, so that each is row-major and none keeps the others in memory.
  for (Value& result : results) result = cast(result, dtype);
  return results;
}

Value norm(const Value& x, const Over& over) {
  const DType dtype = floatDType(x.dtype());
  Value wide = convert(x, DType::F64);
  Value scale;
  // Only the squares of an f64 can leave its range. A power of two brings them back, exactly.
  if (x.dtype() == DType::F64) {
    const Value bulk = sum(unary(Opcode::Abs, x), {over.axes, true});
    const Value raising = where(binary(Opcode::Less, bulk, 0x1p-400), 0x1p600, 1.0);
    scale = where(binary(Opcode::Less, 0x1p400, bulk), 0x1p-600, raising);
    wide = mul(wide, scale);
  }
  const Value squares = sum(mul(wide, wide), over);
  // The root is kept away from 0, where the gradient is then 0 and not NaN.
  const Value isZero = binary(Opcode::Equal, squares, 0.0);
  const Value root = where(isZero, 0.0, unary(Opcode::Sqrt, where(isZero, 1.0, squares)));
  return convert(scale ? div(root, reshape(scale, root.shape())) : root, dtype);
}

}  // namespace lazuli::ops
