// Selecting by ranges, and replacing what they select.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/ops/operand.h"

namespace lazuli::ops {

struct Range {
  enum class Form : uint8_t { Span, Single, Ellipsis };

  Form form = Form::Span;
  std::optional<Dim> start;
  std::optional<Dim> stop;
  int64_t step = 1;

  static Range single(Dim index) { return {Form::Single, index, std::nullopt, 1}; }
  // Python's notation for one axis: "2", "1:", "::-1" or "...".
  static Range parse(std::string_view text);
};

Value slice(const Value& x, std::span<const Range> ranges);
Value withSlice(const Value& x, std::span<const Range> ranges, const Operand& values);

}  // namespace lazuli::ops
