// A JavaScript scalar, before it has taken a tensor's dtype.
#pragma once

#include <cmath>
#include <string>

#include "core/base/arithmetic.h"
#include "core/base/dtype.h"

namespace lazuli {

class Scalar {
 public:
  Scalar(double number);  // NOLINT(google-explicit-constructor)
  static Scalar boolean(bool value);
  static Scalar bigint(bool negative, uint128_t magnitude);
  static Scalar complex(double real, double imaginary);

  // What `tensor(value)` would be.
  DType defaultDType() const { return defaultDType_; }
  // Of a complex scalar, the real part.
  double number() const { return number_; }
  double imaginary() const { return imaginary_; }
  bool isInteger() const { return std::isfinite(number_) && std::trunc(number_) == number_; }
  // Floats hold any real scalar, by rounding it, and complex dtypes any at all. Other dtypes hold
  // only their exact values.
  bool fits(DType dtype) const;
  // The stored form of a scalar that fits, in the low bytes.
  uint128_t bitsAs(DType dtype) const;

  friend std::string toString(const Scalar& scalar);

 private:
  uint128_t magnitude_ = 0;
  double number_;
  double imaginary_ = 0;
  bool isWhole_;
  DType defaultDType_ = DType::F64;
};

}  // namespace lazuli
