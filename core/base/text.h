// Message formatting, without the 100 kB that iostreams or std::format add to the binary.
#pragma once

#include <array>
#include <concepts>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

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

// A reference to anything that has a `toString`, so that one function can fill every pattern.
struct TextPart {
  template <typename T>
  static TextPart of(const T& part) {
    if constexpr (std::is_array_v<T>) {
      return {part, spellLetters};
    } else {
      return {static_cast<const void*>(&part),
              [](const void* item) { return toString(*static_cast<const T*>(item)); }};
    }
  }
  static std::string spellLetters(const void* item) { return static_cast<const char*>(item); }

  const void* item;
  std::string (*spell)(const void* item);
};

std::string fillPattern(const char* pattern, std::initializer_list<TextPart> parts);

// Replaces each "{}" with the next part.
template <typename... Parts>
[[gnu::noinline]] std::string formatText(const char* pattern, const Parts&... parts) {
  return fillPattern(pattern, {TextPart::of(parts)...});
}

}  // namespace lazuli
