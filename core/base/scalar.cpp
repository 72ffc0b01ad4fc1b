#include "core/base/scalar.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/base/text.h"

namespace lazuli {
namespace {

// Of an f16 or a bf16. It rounds once, to nearest even.
int halfBitsOf(double number, const DTypeInfo& format) {
  const int sign = std::signbit(number) ? 0x8000 : 0;
  const int infinity = (2 * format.largestExponent + 1) << format.fractionBits;
  if (std::isnan(number)) return infinity | 1 << (format.fractionBits - 1);
  const int least = 1 - format.largestExponent;
  const int exponent = std::max(std::ilogb(number), least);
  if (exponent > format.largestExponent) return sign | infinity;
  // The significand keeps its leading 1, which carries into the exponent field.
  const auto significand = static_cast<int>(
      std::nearbyint(std::ldexp(std::abs(number), format.fractionBits - exponent)));
  return sign | (((exponent - least) << format.fractionBits) + significand);
}

}  // namespace

Scalar::Scalar(double number)
    : number_(number), isWhole_(std::trunc(number) == number && std::abs(number) < 0x1p128) {
  if (isWhole_) magnitude_ = static_cast<uint128_t>(std::abs(number));
}

Scalar Scalar::boolean(bool value) {
  Scalar scalar(value ? 1 : 0);
  scalar.defaultDType_ = DType::Bool;
  return scalar;
}

Scalar Scalar::bigint(bool negative, uint128_t magnitude) {
  Scalar scalar(0);
  scalar.number_ = static_cast<double>(magnitude) * (negative ? -1 : 1);
  scalar.magnitude_ = magnitude;
  scalar.defaultDType_ = DType::I64;
  return scalar;
}

Scalar Scalar::complex(double real, double imaginary) {
  Scalar scalar(real);
  scalar.imaginary_ = imaginary;
  scalar.defaultDType_ = DType::C128;
  return scalar;
}

bool Scalar::fits(DType dtype) const {
  if (isComplex(dtype) || isComplex(defaultDType_)) return isComplex(dtype);
  if (isFloat(dtype)) return true;
  if (!isWhole_) return false;
  const int bits = dtype == DType::Bool ? 1 : 8 * bytesOf(dtype) - (isSigned(dtype) ? 1 : 0);
  const uint128_t largest = ~uint128_t{0} >> (128 - bits);
  return number_ < 0 ? isSigned(dtype) && magnitude_ - 1 <= largest : magnitude_ <= largest;
}

uint128_t Scalar::bitsAs(DType dtype) const {
  switch (dtype) {
    case DType::F16:
    case DType::BF16:
      return halfBitsOf(number_, infoOf(dtype));
    case DType::C64:
    case DType::C128:
      return bitsAs(partDType(dtype)) | Scalar(imaginary_).bitsAs(partDType(dtype))
                                            << 4 * bytesOf(dtype);
    case DType::F32:
      return std::bit_cast<uint32_t>(static_cast<float>(number_));
    case DType::F64:
      return std::bit_cast<uint64_t>(number_);
    case DType::Bool:
    case DType::I8:
    case DType::I16:
    case DType::I32:
    case DType::I64:
    case DType::U8:
    case DType::U16:
    case DType::U32:
    case DType::U64:
    case DType::U128:
      break;
  }
  return number_ < 0 ? -magnitude_ : magnitude_;
}

std::string toString(const Scalar& scalar) {
  if (scalar.defaultDType_ != DType::I64) return toString(scalar.number_);
  std::string digits;
  for (uint128_t rest = scalar.magnitude_; rest != 0 || digits.empty(); rest /= 10) {
    digits.insert(digits.begin(), static_cast<char>('0' + static_cast<int>(rest % 10)));
  }
  return (scalar.number_ < 0 ? "-" : "") + digits;
}

}  // namespace lazuli
