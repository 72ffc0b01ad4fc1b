// The element types, their properties and NumPy's promotion rule.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lazuli {

// clang-format off
enum class DType : uint8_t {
  Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64, U128, BF16, C64, C128
};
// clang-format on
enum class DTypeKind : uint8_t { Bool, Signed, Unsigned, Float, Complex };

struct DTypeInfo {
  std::string_view name;
  int bytes;
  DTypeKind kind;
  // What a value is widened to while it is computed on. Kernels exist for these types alone, and
  // only move, split and join complex ones.
  DType lanes;
  // Of a float: its bits after the point, and the exponent of its largest value.
  int fractionBits = 0;
  int largestExponent = 0;
};

inline constexpr DTypeInfo kDTypes[] = {
    {"bool", 1, DTypeKind::Bool, DType::I32},
    {"i8", 1, DTypeKind::Signed, DType::I32},
    {"i16", 2, DTypeKind::Signed, DType::I32},
    {"i32", 4, DTypeKind::Signed, DType::I32},
    {"i64", 8, DTypeKind::Signed, DType::I64},
    {"u8", 1, DTypeKind::Unsigned, DType::I32},
    {"u16", 2, DTypeKind::Unsigned, DType::I32},
    {"u32", 4, DTypeKind::Unsigned, DType::U32},
    {"u64", 8, DTypeKind::Unsigned, DType::U64},
    {"f16", 2, DTypeKind::Float, DType::F32, 10, 15},
    {"f32", 4, DTypeKind::Float, DType::F32, 23, 127},
    {"f64", 8, DTypeKind::Float, DType::F64, 52, 1023},
    {"u128", 16, DTypeKind::Unsigned, DType::U128},
    {"bf16", 2, DTypeKind::Float, DType::F32, 7, 127},
    {"c64", 8, DTypeKind::Complex, DType::C64},
    {"c128", 16, DTypeKind::Complex, DType::C128},
};

constexpr const DTypeInfo& infoOf(DType dtype) { return kDTypes[static_cast<int>(dtype)]; }
constexpr int bytesOf(DType dtype) { return infoOf(dtype).bytes; }
constexpr DType lanesOf(DType dtype) { return infoOf(dtype).lanes; }
constexpr bool isNarrow(DType dtype) { return lanesOf(dtype) != dtype; }
constexpr bool isFloat(DType dtype) { return infoOf(dtype).kind == DTypeKind::Float; }
constexpr bool isHalf(DType dtype) { return dtype == DType::F16 || dtype == DType::BF16; }
constexpr bool isSigned(DType dtype) { return infoOf(dtype).kind == DTypeKind::Signed; }
constexpr bool isUnsigned(DType dtype) { return infoOf(dtype).kind == DTypeKind::Unsigned; }
constexpr bool isInteger(DType dtype) { return isSigned(dtype) || isUnsigned(dtype); }
constexpr bool isComplex(DType dtype) { return dtype == DType::C64 || dtype == DType::C128; }
// These have gradients, infinities and NaN.
constexpr bool isInexact(DType dtype) { return isFloat(dtype) || isComplex(dtype); }

// That of a complex dtype's real and imaginary parts. Any other is its own.
constexpr DType partDType(DType dtype) {
  if (!isComplex(dtype)) return dtype;
  return dtype == DType::C64 ? DType::F32 : DType::F64;
}
// The one that a dtype's values become beside a complex scalar.
constexpr DType complexDType(DType dtype) {
  return lanesOf(partDType(dtype)) == DType::F32 ? DType::C64 : DType::C128;
}

inline std::string toString(DType dtype) { return std::string(infoOf(dtype).name); }
DType parseDType(std::string_view name);

// The type in which two tensors meet.
DType promote(DType a, DType b);

}  // namespace lazuli
