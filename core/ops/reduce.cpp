#include "core/ops/reduce.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/graph/lineage.h"
#include "core/graph/node.h"
#include "core/ops/checked.h"
#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"
#include "core/ops/layout.h"

namespace lazuli::ops {
namespace {

Dim countOver(const Value& x, const Over& over) {
  return sizeOf(permute(x.shape(), resolveAxes(over.axes, x.shape())));
}

enum class Giving : uint8_t { Value, ScaledSum, Position };

Value reduce(Opcode opcode, const Value& x, const Over& over, Giving giving = Giving::Value) {
  const Axes chosen = resolveAxes(over.axes, x.shape());
  Axes axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (chosen.contains(axis)) axes.push_back(axis);
  }
  Value result = giving == Giving::Position
                     ? makeArgReduce({opcode, axes}, x)
                     : makeReduce({opcode, axes, giving == Giving::ScaledSum}, x);
  if (!over.keepDims) return result;
  Shape shape = x.shape();
  for (const int axis : axes) shape[axis] = 1;
  return deriveView(result, Layout::rowMajor(shape), {Derivation::Form::Reshape});
}

Value total(Opcode opcode, const Value& x, const Over& over) {
  const DType dtype = totalDType(opcode, x.dtype());
  return convert(reduce(opcode, convert(x, lanesOf(dtype)), over), dtype);
}

Value extreme(Opcode opcode, const Value& x, const Over& over, Giving giving) {
  if (x.dtype() == DType::U128) refuse(x.dtype());
  const Dim count = countOver(x, over);
  if (count == 0) {
    fail(ErrorCode::EmptyReduction, "no elements along axes {} of shape {}",
         resolveAxes(over.axes, x.shape()), x.shape());
  }
  if (giving == Giving::Position && !count.isSymbolic() && count.value() > kMaxElements) {
    fail(ErrorCode::LimitExceeded, "an i32 cannot index the {} elements of shape {}", count,
         x.shape());
  }
  Value checked = guarded(x, count - 1, Guard::Reason::NotEmpty);
  if (giving == Giving::Position)
    checked = guarded(checked, kMaxElements - count, Guard::Reason::Fits);
  return reduce(opcode, checked, over, giving);
}

// f16 rounds once, at the end of a composite reduction.
Value widened(const Value& x) { return convert(x, lanesOf(floatDType(x.dtype()))); }
Value narrowedLike(const Value& result, const Value& x) {
  return convert(result, floatDType(x.dtype()));
}

// Bools over several axes can number 2^31 or more, though never along one.
Value countTrue(const Value& x, const Over& over) {
  const Axes axes = resolveAxes(over.axes, x.shape());
  if (axes.size() < 2 || countOver(x, over).isKnownBelow(kMaxElements + 1))
    return total(Opcode::Add, x, over);
  const int longest = std::ranges::max(axes, {}, [&](int axis) {
    return x.shape()[axis].isSymbolic() ? kMaxElements : x.shape()[axis].value();
  });
  const Value counts = total(Opcode::Add, total(Opcode::Add, x, {Integers{longest}, true}), over);
  return requiring(convert(counts, DType::I32), Requirement::CountFits,
                   binary(Opcode::LessEqual, counts, double{kMaxElements}));
}

// The power of two at or below each magnitude, of f32 or f64.
Value powerOfTwoBelow(const Value& x) {
  const Value bits = bitcast(x, bytesOf(x.dtype()) == 8 ? DType::I64 : DType::I32);
  const double exponentMask =
      std::ldexp(2 * infoOf(x.dtype()).largestExponent + 1, infoOf(x.dtype()).fractionBits);
  return bitcast(binary(Opcode::And, bits, exponentMask), x.dtype());
}

// A scaled sum's divisor, for a sum over `count` terms that is to be divided by `divisor`.
Value inSumUnits(const Value& divisor, Dim count) {
  return div(divisor, sumUnit(count, divisor.shape(), divisor.dtype()));
}

// The sum of f32 or f64 terms, over their count less `ddof`.
Value average(const Value& terms, const Over& over, double ddof = 0) {
  const Value sums = reduce(Opcode::Add, terms, over, Giving::ScaledSum);
  const Dim count = countOver(terms, over);
  if (!count.isSymbolic()) {
    const double divisor = std::max(static_cast<double>(count.value()) - ddof, 0.0);
    return div(sums, Operand(divisor / lazuli::sumUnit(count.value())).as(sums.dtype()));
  }
  // In the result's shape, so that it fuses with the division.
  const Value whole = broadcast(Operand(count).as(sums.dtype()), sums.shape());
  return div(sums, inSumUnits(ddof == 0 ? whole : relu(sub(whole, ddof)), count));
}

// One element of each group: the first, or of integers the least.
Value referenceIn(const Value& x, const Over& over) {
  Value candidates = x;
  bool isOne = isFloat(x.dtype());
  for (const int axis : isOne ? resolveAxes(over.axes, x.shape()) : Axes()) {
    // 1, or 0 on an axis that is empty.
    const Dim length = x.shape()[axis].ceilDiv(kMaxElements);
    candidates = selectRun(candidates, axis, 0, length);
    isOne &= length == 1;
  }
  return isOne ? candidates : reduce(Opcode::Minimum, candidates, {over.axes, true});
}

// The variance of `x`, or of `x * scale`. It takes two passes, since the mean of squares less the
// squared mean cancels catastrophically.
Value wideVariance(const Value& x, const Over& over, double ddof, const Value& scale = {}) {
  const auto scaled = [&](const Value& y) { return scale ? mul(widened(y), scale) : widened(y); };
  const Value reference = stopGradient(referenceIn(x, over));
  // Measuring from an element keeps the digits that a rounded mean would lose, where the spread is
  // small beside the values. Each pass builds its own, so that neither stores them.
  const auto distances = [&] {
    const bool outgrowsF64 = isInteger(x.dtype()) && bytesOf(x.dtype()) == 8;
    if (outgrowsF64) return scaled(convert(sub(x, reference), DType::U64));
    return sub(scaled(x), scaled(reference));
  };
  const Value centre = average(distances(), {over.axes, true});
  const Value deviation = sub(distances(), centre);
  return average(mul(deviation, deviation), over, ddof);
}

// The logarithm of the sum of `exp(shifted)`, where `isPeak` marks the zeros of `shifted`. The
// terms that are 1 stay out of the sum, in which they would round away the small ones.
Value logOfSum(const Value& shifted, const Value& isPeak, const Over& over) {
  const DType dtype = shifted.dtype();
  const Value ones = convert(binary(Opcode::Equal, shifted, 0.0), dtype);
  const Value peaks = sum(convert(isPeak, dtype), over);
  const Value rest = sum(sub(unary(Opcode::Exp, shifted), ones), over);
  return unary(Opcode::Log1p, add(rest, sub(peaks, 1.0)));
}

Value lessItsMaximum(const Value& x, const Over& along) {
  // The shift cancels out of every result, and so out of their gradients.
  const Value peak = stopGradient(reduce(Opcode::Maximum, x, along));
  const Value shifted = sub(widened(x), convert(peak, lanesOf(floatDType(x.dtype()))));
  const Axes axes = resolveAxes(along.axes, x.shape());
  return deriveView(shifted, layoutOf(shifted), {Derivation::Form::Peaked, {axes[0]}});
}

}  // namespace

DType totalDType(Opcode opcode, DType dtype) {
  if (dtype == DType::U128 && opcode != Opcode::Add) refuse(dtype);
  if (dtype == DType::U128 || isFloat(dtype)) return dtype;
  if (dtype == DType::Bool && opcode == Opcode::Add) return DType::I32;
  return isUnsigned(dtype) ? DType::U64 : DType::I64;
}

Value sumUnit(Dim count, const Shape& shape, DType dtype) {
  if (!count.isSymbolic()) return Operand(lazuli::sumUnit(count.value())).as(dtype);
  return convert(powerOfTwoBelow(broadcast(Operand(count * 2 - 1).as(DType::F32), shape)), dtype);
}

Value sum(const Value& x, const Over& over) {
  return x.dtype() == DType::Bool ? countTrue(x, over) : total(Opcode::Add, x, over);
}
Value prod(const Value& x, const Over& over) { return total(Opcode::Mul, x, over); }

Value mean(const Value& x, const Over& over) { return narrowedLike(average(widened(x), over), x); }

Value sumOver(const Value& terms, const Value& divisor, const Over& over) {
  return div(reduce(Opcode::Add, terms, over, Giving::ScaledSum),
             inSumUnits(divisor, countOver(terms, over)));
}

Value max(const Value& x, const Over& over) {
  return extreme(Opcode::Maximum, x, over, Giving::Value);
}
Value min(const Value& x, const Over& over) {
  return extreme(Opcode::Minimum, x, over, Giving::Value);
}

Value maxAbs(const Value& x, const Over& over) {
  const Value magnitudes = unary(Opcode::Abs, x);
  if (!isSigned(x.dtype())) return max(magnitudes, over);
  // The least integer is its own `abs`, and only as an unsigned one is that the largest.
  const DType wide = bytesOf(x.dtype()) == 8 ? DType::U64 : DType::U32;
  const Value largest = convert(max(convert(magnitudes, wide), over), x.dtype());
  return requiring(largest, Requirement::MagnitudeFits, binary(Opcode::LessEqual, 0.0, largest));
}

Value any(const Value& x, const Over& over) {
  return reduce(Opcode::Maximum, convert(x, DType::Bool), over);
}

Value all(const Value& x, const Over& over) {
  return reduce(Opcode::Minimum, convert(x, DType::Bool), over);
}

Value argmax(const Value& x, const Over& over) {
  return extreme(Opcode::Maximum, x, over, Giving::Position);
}

Value argmin(const Value& x, const Over& over) {
  return extreme(Opcode::Minimum, x, over, Giving::Position);
}

Value logSumExp(const Value& x, const Over& over) {
  const Value peak = stopGradient(reduce(Opcode::Maximum, widened(x), {over.axes, true}));
  // Subtracting an infinite peak would turn a right answer of infinity into NaN.
  const Value shift = where(isFinite(peak), peak, 0.0);
  const Value logarithm =
      logOfSum(sub(widened(x), shift), binary(Opcode::Equal, widened(x), shift), over);
  return narrowedLike(add(logarithm, reshape(shift, logarithm.shape())), x);
}

Value variance(const Value& x, const Over& over, double ddof) {
  return narrowedLike(wideVariance(x, over, ddof), x);
}

Value standardDeviation(const Value& x, const Over& over, double ddof) {
  // The squares of integers and of f16 are well within the range that they are computed in.
  if (x.dtype() != DType::F32 && x.dtype() != DType::F64)
    return narrowedLike(unary(Opcode::Sqrt, wideVariance(x, over, ddof)), x);
  // Other floats are measured in a power of two near the largest, which changes no digit.
  const double extreme = std::ldexp(1.0, infoOf(x.dtype()).largestExponent - 1);
  const Value largest = reduce(Opcode::Maximum, unary(Opcode::Abs, x), {over.axes, true});
  const Value unit = powerOfTwoBelow(clamp(stopGradient(largest), 1 / extreme, extreme));
  const Value root = unary(Opcode::Sqrt, wideVariance(x, over, ddof, div(1.0, unit)));
  return mul(root, reshape(unit, root.shape()));
}

Value softmax(const Value& x, int64_t axis) {
  const Over along{Integers{axis}, true};
  const Value weights = unary(Opcode::Exp, lessItsMaximum(x, along));
  // The sum is at least 1, so its reciprocal is safe, and multiplying is faster than dividing.
  return narrowedLike(mul(weights, div(1.0, sum(weights, along))), x);
}

Value logSoftmax(const Value& x, int64_t axis) {
  const Over along{Integers{axis}, true};
  const Value shifted = lessItsMaximum(x, along);
  return narrowedLike(sub(shifted, logOfSum(shifted, binary(Opcode::Equal, shifted, 0.0), along)),
                      x);
}

}  // namespace lazuli::ops
