#include "core/ops/elementwise.h"

#include <limits>

#include "core/base/error.h"
#include "core/graph/lineage.h"
#include "core/graph/node.h"
#include "core/ops/complex.h"

namespace lazuli::ops {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Value apply(Opcode opcode, DType result, DType operands, const Operand& a, const Operand& b) {
  return makeMap(opcode, result, {a.as(operands).get(), b.as(operands).get()});
}

DType resultDType(Opcode opcode, DType operands) {
  const Signature signature = infoOf(opcode).signature;
  if (signature == Signature::Float) return floatDType(operands);
  if (signature == Signature::Number && operands == DType::U128) refuse(operands);
  if (signature == Signature::Bits && isFloat(operands)) refuse(operands);
  return operands;
}

bool cannotHold(DType dtype, const Operand& operand) {
  return operand.scalar() != nullptr && !operand.scalar()->fits(dtype);
}

// No dtype holds both i64 and u64, so a negative operand decides by its sign alone.
Value compareMixedSigns(Opcode opcode, const Operand& a, const Operand& b) {
  const bool leftIsSigned = isSigned(a.dtype());
  const Value negative = binary(Opcode::Less, leftIsSigned ? a : b, 0.0);
  const bool ifNegative = opcode == Opcode::NotEqual || (opcode != Opcode::Equal && leftIsSigned);
  const auto asUnsigned = [](const Operand& x) { return convert(x.as(x.dtype()), DType::U64); };
  return where(negative, Scalar::boolean(ifNegative), binary(opcode, asUnsigned(a), asUnsigned(b)));
}

Value compare(Opcode opcode, const Operand& a, const Operand& b) {
  DType dtype = commonDType(a, b);
  if (cannotHold(dtype, a) || cannotHold(dtype, b)) {
    // A large number may round to the same f64 as the dtype's extreme, so it becomes an infinity.
    const auto widen = [](const Operand& x) -> Operand {
      const Scalar* scalar = x.scalar();
      if (scalar == nullptr || !(std::abs(scalar->number()) >= 0x1p53)) return x;
      return scalar->number() * kInfinity;
    };
    return apply(opcode, DType::Bool, DType::F64, widen(a), widen(b));
  }
  const bool hasSymbol = a.symbol() != nullptr || b.symbol() != nullptr;
  if (hasSymbol && !isFloat(dtype) && dtype != DType::U128) dtype = promote(dtype, DType::I64);
  const bool hasScalar = a.scalar() != nullptr || b.scalar() != nullptr;
  if (isFloat(dtype) && !hasScalar && isInteger(a.dtype()) && isInteger(b.dtype())) {
    return compareMixedSigns(opcode, a, b);
  }
  return apply(opcode, DType::Bool, dtype, a, b);
}

Value binaryOfBools(Opcode opcode, const Operand& a, const Operand& b) {
  if (opcode == Opcode::Sub) refuse(DType::Bool);
  if (opcode == Opcode::Add || opcode == Opcode::Maximum) opcode = Opcode::Or;
  if (opcode == Opcode::Mul || opcode == Opcode::Minimum) opcode = Opcode::And;
  // As in NumPy, what is not logic is done in the narrowest integer.
  const bool isLogic = opcode == Opcode::And || opcode == Opcode::Or || opcode == Opcode::Xor;
  const DType dtype = isLogic ? DType::Bool : DType::I8;
  return apply(opcode, dtype, dtype, a, b);
}

// The common exponents, as products: many times faster, and within 2 ulp.
Value smallPower(const Value& base, const Operand& exponent) {
  const bool isReciprocal = exponent.equals(-1) && isFloat(base.dtype());
  if (isReciprocal) return div(1.0, base);
  if (exponent.equals(2)) return mul(base, base);
  if (!exponent.equals(3) && !exponent.equals(4)) return {};
  const Value wide = convert(base, lanesOf(base.dtype()));
  const Value square = mul(wide, wide);
  return convert(mul(square, exponent.equals(3) ? wide : square), base.dtype());
}

Value power(DType dtype, const Operand& base, const Operand& exponent) {
  if (!isFloat(dtype) && exponent.scalar() != nullptr && exponent.scalar()->number() < 0) {
    fail(ErrorCode::InvalidArgument, "{} has no negative powers, got {}; cast to a float first",
         dtype, *exponent.scalar());
  }
  const Value product = smallPower(base.as(dtype), exponent);
  return product ? product : apply(Opcode::Pow, dtype, dtype, base, exponent);
}

}  // namespace

Value unary(Opcode opcode, const Value& x) {
  if (isComplex(x.dtype())) return complexUnary(opcode, x);
  const DType dtype = resultDType(opcode, x.dtype());
  const bool rounds = opcode == Opcode::Floor || opcode == Opcode::Ceil ||
                      opcode == Opcode::Round || opcode == Opcode::Trunc;
  const bool isNonNegative = dtype == DType::Bool || isUnsigned(dtype);
  if ((rounds && !isFloat(dtype)) || (opcode == Opcode::Abs && isNonNegative))
    return cast(x, dtype);
  if (dtype == DType::Bool) {
    if (opcode != Opcode::Not) refuse(dtype);
    return binary(Opcode::Xor, x, Scalar::boolean(true));
  }
  return makeMap(opcode, dtype, {convert(x, dtype).get()});
}

Value binary(Opcode opcode, const Operand& a, const Operand& b) {
  if (isComplex(a.dtype()) || isComplex(b.dtype())) return complexBinary(opcode, a, b);
  if (infoOf(opcode).signature == Signature::Comparison) return compare(opcode, a, b);
  // Bits stay integers, so that the error is about the scalar that does not fit them.
  const bool keepsDType =
      infoOf(opcode).signature == Signature::Bits && b.scalar() != nullptr && isInteger(a.dtype());
  const DType dtype = resultDType(opcode, keepsDType ? a.dtype() : commonDType(a, b));
  const bool divides = opcode == Opcode::Div || opcode == Opcode::FloorDiv || opcode == Opcode::Mod;
  if (divides && b.equals(0)) fail(ErrorCode::DivisionByZero, "the divisor is the scalar 0");
  if (dtype == DType::Bool) return binaryOfBools(opcode, a, b);
  return opcode == Opcode::Pow ? power(dtype, a, b) : apply(opcode, dtype, dtype, a, b);
}

Value where(const Value& condition, const Operand& a, const Operand& b) {
  const DType dtype = commonDType(a, b);
  return makeMap(Opcode::Where, dtype,
                 {convert(condition, DType::Bool).get(), a.as(dtype).get(), b.as(dtype).get()});
}

Value cast(const Value& x, DType dtype) {
  // An explicit cast fixes the dtype of a run-time number.
  if (x->isNumber) return convert(deriveView(x, layoutOf(x), {Derivation::Form::Reshape}), dtype);
  return x.dtype() == dtype && x->kind == Kind::View ? makeCopy(x) : convert(x, dtype);
}

Value asNumber(const Value& x) {
  Value number = alias(x);
  number->isNumber = x.dtype() == DType::F64;
  return number;
}

Value bitcast(const Value& x, DType dtype) {
  if (dtype == x.dtype()) return cast(x, dtype);
  if (dtype == DType::Bool) {
    fail(ErrorCode::UnsupportedDType, "not every byte is a bool; use cast('bool')");
  }
  if (bytesOf(dtype) == bytesOf(x.dtype()) && !isNarrow(dtype)) {
    return makeMap(Opcode::Bitcast, dtype, {x.get()});
  }
  Shape shape = x.shape();
  if (bytesOf(dtype) != bytesOf(x.dtype())) {
    const std::optional<Dim> last =
        shape.empty() ? std::nullopt
                      : (shape.back() * bytesOf(x.dtype())).dividedBy(bytesOf(dtype));
    if (!last) {
      fail(ErrorCode::InvalidArgument, "the last axis of {}{} is not a whole number of {} values",
           x.dtype(), shape, dtype);
    }
    shape.back() = *last;
  }
  return makeView(cast(x, x.dtype()), Layout::rowMajor(shape), dtype);
}

Value relu(const Value& x) {
  return isFloat(x.dtype()) ? makeRelu(x) : binary(Opcode::Maximum, x, Scalar::boolean(false));
}

Value clamp(const Value& x, const Operand& low, const Operand& high) {
  return binary(Opcode::Minimum, binary(Opcode::Maximum, x, low), high);
}

Value isNaN(const Value& x) { return binary(Opcode::NotEqual, x, x); }

Value isFinite(const Value& x) {
  if (isComplex(x.dtype()))
    return binary(Opcode::And, isFinite(makeRealPart(x)), isFinite(makeImaginaryPart(x)));
  if (!isFloat(x.dtype())) return binary(Opcode::Equal, x, x);
  return binary(Opcode::Less, unary(Opcode::Abs, x), kInfinity);
}

}  // namespace lazuli::ops
