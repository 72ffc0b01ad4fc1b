#include "core/base/error.h"
#include "core/graph/node.h"

namespace lazuli {

Value makeComplex(const Value& real, const Value& imaginary) {
  return makeMap(Opcode::Complex, complexDType(real.dtype()), {real.get(), imaginary.get()});
}

Value makeRealPart(const Value& z) {
  return makeMap(Opcode::Real, partDType(z.dtype()), {z.get()});
}

Value makeImaginaryPart(const Value& z) {
  return makeMap(Opcode::Imaginary, partDType(z.dtype()), {z.get()});
}

void refuseComplex(DType dtype) {
  fail(ErrorCode::UnsupportedDType, "not defined for {}; take real(), imag() or abs() first",
       dtype);
}

}  // namespace lazuli
