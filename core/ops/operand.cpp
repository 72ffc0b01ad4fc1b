#include "core/ops/operand.h"

#include "core/base/error.h"
#include "core/graph/node.h"
#include "core/graph/view.h"
#include "core/ops/complex.h"

namespace lazuli::ops {
namespace {

Value sizeAs(Dim size, DType dtype) {
  if (isComplex(dtype)) return convert(makeSize(partDType(dtype), size), dtype);
  Value value = makeSize(dtype, size);
  if (isFloat(dtype)) return value;
  if (!isSigned(dtype)) value = guarded(value, size, Guard::Reason::Fits);
  if (bytesOf(dtype) >= 8) return value;
  const int bits = dtype == DType::Bool ? 1 : 8 * bytesOf(dtype) - (isSigned(dtype) ? 1 : 0);
  const Dim bound = int64_t{1} << bits;
  return guarded(guarded(value, bound - 1 - size, Guard::Reason::Fits), bound + size,
                 Guard::Reason::Fits);
}

}  // namespace

Operand::Operand(const Value& value) : content_(value) {}
Operand::Operand(double number) : content_(Scalar(number)) {}
Operand::~Operand() = default;

Operand::Operand(Dim size) : content_(size) {
  if (!size.isSymbolic()) content_ = Scalar::bigint(size.value() < 0, std::abs(size.value()));
}

DType Operand::dtype() const {
  if (tensor() != nullptr) return tensor()->dtype();
  return scalar() != nullptr ? scalar()->defaultDType() : DType::I64;
}

Value Operand::as(DType dtype) const {
  if (isRunTimeNumber() && !isInexact(dtype))
    fail(ErrorCode::InvalidArgument, "{} may not hold a scalar(); cast one of them first", dtype);
  if (tensor() != nullptr) return convert(*tensor(), dtype);
  if (symbol() != nullptr) return sizeAs(*symbol(), dtype);
  if (!scalar()->fits(dtype)) {
    if (isComplex(scalar()->defaultDType())) refuseAsReal(DType::C128, dtype);
    fail(ErrorCode::InvalidArgument, "{} cannot hold {}; cast the tensor to a dtype that can first",
         dtype, *scalar());
  }
  return makeConstant(dtype, scalar()->bitsAs(dtype));
}

DType commonDType(const Operand& a, const Operand& b) {
  if ((a.tensor() == nullptr) == (b.tensor() == nullptr)) {
    if (a.isRunTimeNumber() == b.isRunTimeNumber()) return promote(a.dtype(), b.dtype());
    const DType other = (a.isRunTimeNumber() ? b : a).dtype();
    return isComplex(other) ? other : floatDType(other);
  }
  const DType tensor = (a.tensor() != nullptr ? a : b).dtype();
  const Operand& other = a.tensor() != nullptr ? b : a;
  if (isComplex(tensor) || isComplex(other.dtype()))
    return complexDType(floatDType(partDType(tensor)));
  if (other.scalar() != nullptr && !other.scalar()->isInteger() && tensor != DType::U128)
    return floatDType(tensor);
  if (tensor != DType::Bool) return tensor;
  return other.dtype() == DType::F64 ? DType::I32 : other.dtype();
}

Value convert(const Value& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (isComplex(x.dtype()) || isComplex(dtype)) return convertComplex(x, dtype);
  return makeMap(Opcode::Cast, dtype, {x.get()});
}

DType floatDType(DType dtype) {
  if (dtype == DType::U128 || isComplex(dtype)) refuse(dtype);
  return isFloat(dtype) ? dtype : DType::F64;
}

void refuse(DType dtype) {
  if (isComplex(dtype)) refuseComplex(dtype);
  fail(ErrorCode::UnsupportedDType, "not defined for {}; cast to another dtype first", dtype);
}

}  // namespace lazuli::ops
