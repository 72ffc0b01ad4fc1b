// Elementwise loops, conversions and strided loads, at lengths that end inside a vector.
#include "core/ops/join.h"
#include "tests/core/support.h"

namespace lazuli::test {
namespace {

using Elementwise = KernelTest;

TEST_F(Elementwise, LoadsStraightTransposedAndBroadcastOperands) {
  for (const DType dtype : kNumberDTypes) {
    for (const auto& [rows, columns] : {std::pair{1, 1}, {3, 5}, {67, 131}, {1031, 3}}) {
      SCOPED_TRACE(formatText("{} [{}, {}]", dtype, rows, columns));
      const Numbers a = wholeNumbers(rows * columns, 9);
      const Numbers row = wholeNumbers(columns, 9);
      Numbers expected(a.size());
      for (size_t i = 0; i < a.size(); ++i)
        expected[i] = a[i] * a[a.size() - 1 - i] + row[i % columns];
      const Value x = tensorOf(a, {rows, columns}, dtype);
      EXPECT_EQ(numbersOf(ops::add(ops::mul(columnMajor(x), ops::flip(x, {})),
                                   tensorOf(row, {columns}, dtype))),
                expected);
      Numbers twice = a;
      twice.insert(twice.end(), a.begin(), a.end());
      EXPECT_EQ(numbersOf(ops::concat({x, columnMajor(x)}, 0)), twice);
    }
  }
}

TEST_F(Elementwise, ConvertsBetweenEveryPairOfDTypes) {
  const Numbers numbers = wholeNumbers(37, 128);
  for (int from = 1; from < std::ssize(kDTypes); ++from) {
    if (isComplex(static_cast<DType>(from))) continue;
    const Value x = tensorOf(numbers, {37}, static_cast<DType>(from));
    for (int to = 1; to < std::ssize(kDTypes); ++to) {
      const Value cast = ops::cast(x, static_cast<DType>(to));
      EXPECT_EQ(numbersOf(isComplex(cast.dtype()) ? makeRealPart(cast) : cast), numbers)
          << from << " to " << to;
    }
  }
}

// UBSan is the judge of the arithmetic here. The conformance cases have the values.
TEST_F(Elementwise, EveryOpcodeIsDefinedOnExtremeOperands) {
  const Numbers extremes = {0,      1,      -1,       2,         31,  64,     200,    -0.5, 1e300,
                            -1e300, 1e-310, INFINITY, -INFINITY, NAN, 0x1p31, 0x1p63, 710};
  const int64_t count = std::ssize(extremes);
  for (const DType dtype : kNumberDTypes) {
    const Value x = tensorOf(extremes, {count}, dtype);
    for (int code = static_cast<int>(Opcode::Add); code < static_cast<int>(Opcode::Complex);
         ++code) {
      const OpcodeInfo& info = kOpcodes[code];
      if (info.signature == Signature::Bits && isFloat(dtype)) continue;
      const auto opcode = static_cast<Opcode>(code);
      // A negative power of an integer is an error.
      const Value right = opcode == Opcode::Pow && !isFloat(dtype) ? ops::relu(x) : x;
      const Value result = info.operands == 1 ? ops::unary(opcode, x)
                                              : ops::binary(opcode, ops::unsqueeze(x, 1), right);
      EXPECT_EQ(std::ssize(numbersOf(result)), info.operands == 1 ? count : count * count)
          << info.name << " of " << toString(dtype);
    }
  }
}

TEST_F(Elementwise, FloatFunctionsFollowTheCLibrary) {
  const std::pair<Opcode, long double (*)(long double)> functions[] = {
      {Opcode::Exp, expl}, {Opcode::Log, logl}, {Opcode::Tanh, tanhl},   {Opcode::Sin, sinl},
      {Opcode::Cos, cosl}, {Opcode::Erf, erfl}, {Opcode::Expm1, expm1l}, {Opcode::Log1p, log1pl}};
  Numbers numbers = wholeNumbers(1031, 5000);
  for (double& number : numbers) number = (number + 1) / 256;
  for (const auto& [dtype, epsilon] : {std::pair{DType::F32, 0x1p-23}, {DType::F64, 0x1p-52}}) {
    for (const auto& [opcode, truth] : functions) {
      const Numbers results = numbersOf(ops::unary(opcode, tensorOf(numbers, {1031}, dtype)));
      for (size_t i = 0; i < numbers.size(); ++i) {
        const auto expected = static_cast<double>(truth(numbers[i]));
        ASSERT_NEAR(results[i], expected, 4 * epsilon * std::abs(expected))
            << infoOf(opcode).name << " of " << numbers[i];
      }
    }
  }
}

}  // namespace
}  // namespace lazuli::test
