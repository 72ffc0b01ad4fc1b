#include "core/ops/statistics.h"

#include <cmath>

#include "core/base/error.h"
#include "core/graph/node.h"
#include "core/graph/view.h"
#include "core/ops/checked.h"
#include "core/ops/creation.h"
#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"
#include "core/ops/indexing.h"
#include "core/ops/join.h"
#include "core/ops/layout.h"
#include "core/ops/ordering.h"

namespace lazuli::ops {
namespace {

Value flattened(const Value& x) { return reshape(x, {x.size()}); }

void checkVector(const char* what, const Value& x) {
  if (x.rank() != 1)
    fail(ErrorCode::InvalidArgument, "{} must have rank 1, got shape {}", what, x.shape());
}

// The groups of elements that a reduction combines, each sorted.
class SortedGroups {
 public:
  SortedGroups(const Value& x, const Over& over, bool isForMedian = false)
      : dtype_(floatDType(x.dtype())) {
    const Axes reduced = resolveAxes(over.axes, x.shape());
    Axes order;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (!reduced.contains(axis)) {
        order.push_back(axis);
        shape_.push_back(x.shape()[axis]);
      } else if (over.keepDims) {
        shape_.push_back(1);
      }
    }
    order.append(reduced);
    count = sizeOf(permute(x.shape(), reduced));
    const Value rows = reshape(permuteAxes(x, order), {sizeOf(shape_), count});
    const Value keys = asContiguous(convert(rows, lanesOf(x.dtype())));
    columns = swapAxes(makeSort({false, false, isForMedian}, keys, count), 0, 1);
  }

  // Each group's element at each rank, in f64, with the groups along the last axis.
  Value at(const Operand& ranks) const { return convert(take(columns, ranks, 0), DType::F64); }

  // NaN sorts last, and decides its group's result.
  Value finish(const Value& results, Shape leading) const {
    const Value last = at(-1.0);
    leading.append(shape_);
    return reshape(convert(where(isNaN(last), last, results), dtype_), leading);
  }

  Dim count;
  Value columns;

 private:
  DType dtype_;
  Shape shape_;
};

Value withoutNaN(const Value& x) { return where(isNaN(x), 0.0, x); }

Value weightsFor(const Value& x, const Value& weights) {
  if (!weights) return {};
  if (weights.shape() != x.shape()) {
    fail(ErrorCode::CannotBroadcast, "the weights must have shape {}, got {}", x.shape(),
         weights.shape());
  }
  floatDType(weights.dtype());  // refuses u128
  return flattened(asContiguous(convert(weights, DType::F64)));
}

// No dtype holds both u64 and a signed one, so a value that has the top bit set is beyond one end.
Value searchMixedSigns(const Value& sorted, const Value& values, bool afterEquals) {
  const DType dtype = isSigned(sorted.dtype()) ? DType::I64 : DType::U64;
  return where(binary(Opcode::Less, convert(values, DType::I64), 0.0),
               Operand(dtype == DType::I64 ? sorted.size() : Dim(0)),
               Operand(searchSorted(sorted, convert(values, dtype), afterEquals)));
}

}  // namespace

Value quantile(const Value& x, const Operand& q, const Over& over) {
  SortedGroups groups(x, over);
  if (groups.count == 0) {
    fail(ErrorCode::EmptyReduction, "no elements along axes {} of shape {}",
         resolveAxes(over.axes, x.shape()), x.shape());
  }
  groups.columns = guarded(groups.columns, groups.count - 1, Guard::Reason::NotEmpty);
  Value fraction = cast(q.as(DType::F64), DType::F64);
  if (q.scalar() == nullptr) {
    const Value isInRange = binary(Opcode::Equal, fraction, clamp(fraction, 0.0, 1.0));
    fraction = requiring(fraction, Requirement::QuantileInRange, isInRange);
  }
  const Value position = mul(fraction, groups.count - 1);
  const Value rank = convert(position, DType::I32);
  const Value below = groups.at(rank);
  const Value above = groups.at(binary(Opcode::Minimum, add(rank, 1.0), groups.count - 1));
  // From the nearer end, as in NumPy, so that both ends are exact.
  const Value weight = unsqueeze(sub(position, rank), -1);
  const Value gap = sub(above, below);
  const Value rest = sub(1.0, weight);
  const Value near = where(binary(Opcode::Less, weight, 0.5), add(below, mul(gap, weight)),
                           sub(above, mul(gap, rest)));
  // The gap may be infinite where the result is not.
  const Value far = where(weight, add(mul(below, rest), mul(above, weight)), below);
  return groups.finish(where(isFinite(gap), near, far), fraction.shape());
}

Value median(const Value& x, const Over& over) {
  SortedGroups groups(x, over, true);
  if (groups.count.isSymbolic() || groups.count == 0) {
    // Counting from the end, only an empty group reaches this NaN.
    groups.columns =
        concat({full({1, groups.columns.shape()[1]}, NAN, DType::F64), groups.columns}, 0);
  }
  const Value below = groups.at(-1 - groups.count.floorDiv(2));
  const Value above = groups.at(-groups.count.ceilDiv(2));
  // Halving first would lose the last bit of a subnormal, and adding first can overflow.
  const Value total = add(below, above);
  return groups.finish(
      where(isFinite(total), mul(total, 0.5), add(mul(below, 0.5), mul(above, 0.5))), {});
}

Value nanSum(const Value& x, const Over& over) {
  return sum(isInexact(x.dtype()) ? withoutNaN(x) : x, over);
}

Value nanMean(const Value& x, const Over& over) {
  if (isComplex(x.dtype())) {
    const Value marked = where(isNaN(x), Scalar::complex(NAN, NAN), x);
    return makeComplex(nanMean(makeRealPart(marked), over),
                       nanMean(makeImaginaryPart(marked), over));
  }
  if (!isFloat(x.dtype())) return mean(x, over);
  const DType lanes = lanesOf(x.dtype());
  const bool fitsI32 = x.size().isKnownBelow(kMaxElements);
  const Value count =
      sum(convert(binary(Opcode::Equal, x, x), fitsI32 ? DType::Bool : DType::F64), over);
  return convert(sumOver(convert(withoutNaN(x), lanes), convert(count, lanes), over), x.dtype());
}

Value checkedAsSorted(const Value& x, const Value& result) {
  checkVector("the sorted tensor", x);
  if (x.dtype() == DType::U128) refuse(x.dtype());
  const Dim size = x.size();
  if (size.isKnownBelow(2)) return result;
  // A symbolic vector may be empty, so its last element is compared with itself.
  const Value later = size.isSymbolic()
                          ? take(x, binary(Opcode::Minimum, add(makeIota(size), 1.0), size - 1), 0)
                          : selectRun(x, 0, 1, size - 1);
  const Value ascends = binary(Opcode::LessEqual, selectRun(x, 0, 0, later.size()), later);
  return requiring(result, Requirement::Sorted, binary(Opcode::Or, ascends, isNaN(later)));
}

Value searchSorted(const Value& sorted, const Operand& values, bool afterEquals) {
  checkVector("the sorted tensor", sorted);
  DType dtype = commonDType(sorted, values);
  if (const Value* sought = values.tensor(); sought != nullptr && isFloat(dtype) &&
                                             isInteger(sorted.dtype()) &&
                                             isInteger(sought->dtype()))
    return searchMixedSigns(sorted, *sought, afterEquals);
  if (dtype == DType::U128) refuse(dtype);
  Operand sought = values;
  if (const Scalar* scalar = values.scalar(); scalar != nullptr && !scalar->fits(dtype)) {
    // As in comparisons, a number beyond the dtype must not round to its extreme.
    dtype = DType::F64;
    if (std::abs(scalar->number()) >= 0x1p53) sought = scalar->number() * INFINITY;
  }
  return makeSortedSearch({afterEquals}, convert(sorted, lanesOf(dtype)),
                          asContiguous(convert(sought.as(dtype), lanesOf(dtype))));
}

Value bincount(const Value& x, Dim length, const Value& weights) {
  checkVector("the tensor", x);
  if (isFloat(x.dtype()) || x.dtype() == DType::U128) refuse(x.dtype());
  const Value indices = convert(x, lanesOf(x.dtype()) == DType::I32 ? DType::I32 : DType::I64);
  if (length == 0 && !x.size().isSymbolic() && x.size() != 0)
    fail(ErrorCode::IndexOutOfBounds, "a length of 0 has no bin for shape {}", x.shape());
  return makeBinCount(asContiguous(indices), weightsFor(x, weights), length);
}

Value histogram(const Value& x, const Value& edges, const Value& weights) {
  if (edges.rank() != 1 || edges.size().isKnownBelow(2)) {
    fail(ErrorCode::InvalidArgument, "the edges must be a vector of 2 or more, got shape {}",
         edges.shape());
  }
  const Dim bins = edges.size() - 1;
  const Value checked = guarded(edges, bins - 1, Guard::Reason::NotEmpty);
  const Value lower = selectRun(checked, 0, 0, bins);
  const Value ascends = binary(Opcode::LessEqual, lower, selectRun(checked, 0, 1, bins));
  // The last bin includes its upper edge. An extra first bin takes NaN and all that is outside.
  const Value values = flattened(x);
  const Value places = where(binary(Opcode::LessEqual, values, selectRun(checked, 0, bins, 1)),
                             searchSorted(lower, values, true), 0.0);
  return requiring(selectRun(makeBinCount(places, weightsFor(x, weights), bins + 1), 0, 1, bins),
                   Requirement::EdgesAscend, ascends);
}

Value truePositions(const Value& mask, Dim count) {
  return makeTruePositions(asContiguous(mask), count);
}

}  // namespace lazuli::ops
