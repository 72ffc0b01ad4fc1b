// Message formatting, without the 100 kB that iostreams or std::format add to the binary.
#pragma once

#include <array>
#include <concepts>
#include <span>
#include <string>
#include <string_view>

#include "core/base/small_vector.h"

namespace lazuli {

inline std::string toString(std::string_view text) { return std::string(text); }
std::string toString(double number);

template <std::integral T>
std::string toString(T number) {
  return std::to_string(static_cast<long long>(number));
}

template <typename T, int N>
std::string toString(const SmallVector<T, N>& items) {
  std::string text = "[";
  for (int i = 0; i < items.size(); ++i) text += (i == 0 ? "" : ", ") + toString(items[i]);
  return text + "]";
}

std::string fillPattern(std::string_view pattern, std::span<const std::string> parts);

// Replaces each "{}" with the next part.
template <typename... Parts>
[[gnu::noinline]] std::string formatText(const char* pattern, const Parts&... parts) {
  return fillPattern(pattern, std::array<std::string, sizeof...(parts)>{toString(parts)...});
}

}  // namespace lazuli
