#include "core/base/text.h"

#include <cmath>
#include <cstdio>

namespace lazuli {

std::string toString(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), "%.16g", number);
  return digits.data();
}

std::string fillPattern(std::string_view pattern, std::span<const std::string> parts) {
  std::string text;
  for (const std::string& part : parts) {
    const size_t hole = pattern.find("{}");
    if (hole == std::string_view::npos) break;
    text.append(pattern.substr(0, hole)).append(part);
    pattern.remove_prefix(hole + 2);
  }
  return text.append(pattern);
}

}  // namespace lazuli
