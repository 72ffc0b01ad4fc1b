#include "core/base/dtype.h"

#include <utility>

#include "core/base/error.h"

namespace lazuli {
namespace {

// The narrowest type of this kind with at least `bytes`; f64 where there is none.
DType narrowest(DTypeKind kind, int bytes) {
  for (const DTypeInfo& info : kDTypes) {
    if (info.kind == kind && info.bytes >= bytes) return static_cast<DType>(&info - kDTypes);
  }
  return DType::F64;
}

}  // namespace

DType parseDType(std::string_view name) {
  std::string known;
  for (const DTypeInfo& info : kDTypes) {
    if (info.name == name) return static_cast<DType>(&info - kDTypes);
  }
  for (const DTypeInfo& info : kDTypes) known.append(" ").append(info.name);
  fail(ErrorCode::UnsupportedDType, "unknown dtype '{}'; the dtypes are{}", name, known);
}

DType promote(DType a, DType b) {
  if (a == b) return a;
  if (a == DType::U128 || b == DType::U128) {
    fail(ErrorCode::UnsupportedDType, "{} and {} do not promote; cast one of them first", a, b);
  }
  if (a == DType::Bool) return b;
  if (b == DType::Bool) return a;
  if (isComplex(a) || isComplex(b)) return complexDType(promote(partDType(a), partDType(b)));
  if (infoOf(a).kind == infoOf(b).kind) {
    // Neither of f16 and bf16 holds the other's values.
    if (bytesOf(a) == bytesOf(b)) return DType::F32;
    return bytesOf(a) > bytesOf(b) ? a : b;
  }
  // Floats outrank signed integers, which outrank unsigned ones. The winning kind needs twice the
  // loser's width to hold all its values.
  if (isFloat(b) || isUnsigned(a)) std::swap(a, b);
  return bytesOf(a) >= 2 * bytesOf(b) ? a : narrowest(infoOf(a).kind, 2 * bytesOf(b));
}

}  // namespace lazuli
