// What a user may pass beside a tensor, and how it becomes one.
#pragma once

#include <variant>

#include "core/base/scalar.h"
#include "core/graph/node.h"

namespace lazuli::ops {

class Operand {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Operand(const Value& value);
  Operand(Scalar scalar) : content_(scalar) {}
  Operand(double number);
  Operand(Dim size);
  // NOLINTEND(google-explicit-constructor)
  Operand(const Operand&) = default;
  Operand& operator=(const Operand&) = default;
  // Like the constructors, it is out of line to keep its many callers small.
  ~Operand();

  const Value* tensor() const { return std::get_if<Value>(&content_); }
  const Scalar* scalar() const { return std::get_if<Scalar>(&content_); }
  const Dim* symbol() const { return std::get_if<Dim>(&content_); }
  bool equals(double number) const {
    return scalar() != nullptr && scalar()->number() == number && scalar()->imaginary() == 0;
  }

  // Whether it is a `scalar()`, or computed from such alone.
  bool isRunTimeNumber() const { return tensor() != nullptr && (*tensor())->isNumber; }

  // A tensor's own dtype, or the one that `tensor(operand)` would have.
  DType dtype() const;
  // Casts a tensor. A scalar must fit.
  Value as(DType dtype) const;

 private:
  std::variant<Value, Scalar, Dim> content_;
};

// Tensors promote; a scalar takes the dtype of the tensor beside it. One that is not an integer, or
// as a run-time number may not be, makes integers f64. A complex one makes any tensor complex.
DType commonDType(const Operand& a, const Operand& b);

// `x` itself if it already has this dtype. It never drops an imaginary part.
Value convert(const Value& x, DType dtype);

// The dtype of float functions of `dtype`, which must be real.
DType floatDType(DType dtype);

[[noreturn]] void refuse(DType dtype);

}  // namespace lazuli::ops
