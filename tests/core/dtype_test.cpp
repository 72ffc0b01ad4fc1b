#include "core/base/dtype.h"

#include "tests/core/support.h"

namespace lazuli::test {
namespace {

TEST(DType, PromotesAsNumPyDoes) {
  // From numpy.result_type, in the order of the enumerators.
  const char* const table[] = {
      "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64 ",
      "i8 i8 i16 i32 i64 i16 i32 i64 f64 f16 f32 f64 ",
      "i16 i16 i16 i32 i64 i16 i32 i64 f64 f32 f32 f64 ",
      "i32 i32 i32 i32 i64 i32 i32 i64 f64 f64 f64 f64 ",
      "i64 i64 i64 i64 i64 i64 i64 i64 f64 f64 f64 f64 ",
      "u8 i16 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64 ",
      "u16 i32 i32 i32 i64 u16 u16 u32 u64 f32 f32 f64 ",
      "u32 i64 i64 i64 i64 u32 u32 u32 u64 f64 f64 f64 ",
      "u64 f64 f64 f64 f64 u64 u64 u64 u64 f64 f64 f64 ",
      "f16 f16 f32 f64 f64 f16 f32 f64 f64 f16 f32 f64 ",
      "f32 f32 f32 f64 f64 f32 f32 f64 f64 f32 f32 f64 ",
      "f64 f64 f64 f64 f64 f64 f64 f64 f64 f64 f64 f64 ",
  };
  for (int a = 0; a < std::ssize(table); ++a) {
    std::string row;
    for (int b = 0; b < std::ssize(table); ++b)
      row += toString(promote(static_cast<DType>(a), static_cast<DType>(b))) + " ";
    EXPECT_EQ(row, table[a]);
  }
}

TEST(DType, U128NeverPromotes) {
  EXPECT_EQ(codeOf([] { promote(DType::U128, DType::U8); }), ErrorCode::UnsupportedDType);
}

TEST(Scalar, FitsExactlyTheRangeOfAnInteger) {
  EXPECT_TRUE(Scalar(-128).fits(DType::I8));
  EXPECT_FALSE(Scalar(-129).fits(DType::I8));
  EXPECT_FALSE(Scalar(0x1p63).fits(DType::I64));
  EXPECT_TRUE(Scalar(0x1p63).fits(DType::U64));
  EXPECT_FALSE(Scalar(0.5).fits(DType::U128));
}

}  // namespace
}  // namespace lazuli::test
