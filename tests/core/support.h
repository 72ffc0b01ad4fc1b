// Moves test data in and out of tensors.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <optional>
#include <random>
#include <vector>

#include "core/base/error.h"
#include "core/cpu/executor/thread_pool.h"
#include "core/graph/view.h"
#include "core/ops/elementwise.h"
#include "core/ops/layout.h"
#include "core/runtime/tensor.h"

namespace lazuli::test {

using Numbers = std::vector<double>;

inline constexpr DType kNumberDTypes[] = {DType::I8,  DType::I16, DType::I32, DType::I64,
                                          DType::U8,  DType::U16, DType::U32, DType::U64,
                                          DType::F16, DType::F32, DType::F64};

inline Value tensorOf(const Numbers& numbers, const Shape& shape, DType dtype = DType::F64) {
  const Value tensor = allocateTensor(DType::F64, shape);
  const Pin pin(tensor->storage);
  if (!numbers.empty()) std::memcpy(pin.data(), numbers.data(), numbers.size() * sizeof(double));
  return materialize(ops::cast(tensor, dtype));
}

inline Numbers numbersOf(const Value& value) {
  const Value tensor = contiguous(materialize(ops::cast(materialize(value), DType::F64)));
  const Pin pin(baseOf(*tensor)->storage);
  const auto* first = reinterpret_cast<const double*>(addressOf(*tensor, pin));
  return {first, first + tensor.size().value()};
}

// From 0 up to `bound`. While they are small, every dtype holds them, and sums are exact.
inline Numbers wholeNumbers(int64_t count, int bound) {
  static std::minstd_rand random(1);
  Numbers numbers(count);
  for (double& number : numbers) number = static_cast<double>(random() % bound);
  return numbers;
}

// The same matrix, stored column by column.
inline Value columnMajor(const Value& x) {
  return ops::transpose(materialize(ops::asContiguous(ops::transpose(x, {}))), {});
}

template <typename Work>
std::optional<ErrorCode> codeOf(Work work) {
  try {
    work();
  } catch (const OpError& error) {
    return error.code();
  }
  return std::nullopt;
}

// Runs plans on several threads, as the threaded builds do.
class KernelTest : public testing::Test {
 protected:
  KernelTest() { cpu::threadPool().grow(2); }
};

}  // namespace lazuli::test
