#include "core/base/text.h"

#include <charconv>
#include <cmath>

namespace lazuli {

// In wasm, the bindings ask JavaScript, which saves the download of a formatter.
#ifndef __EMSCRIPTEN__
std::string toString(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}
#endif

std::string fillPattern(const char* pattern, std::initializer_list<TextPart> parts) {
  std::string text;
  std::string_view rest = pattern;
  for (const TextPart& part : parts) {
    const size_t hole = rest.find("{}");
    if (hole == std::string_view::npos) break;
    text.append(rest.substr(0, hole)).append(part.spell(part.item));
    rest.remove_prefix(hole + 2);
  }
  return text.append(rest);
}

}  // namespace lazuli
