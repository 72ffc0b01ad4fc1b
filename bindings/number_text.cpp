// Numbers in messages are written by JavaScript, and so read as the user wrote them.
#include <emscripten/em_js.h>

#include "core/base/text.h"

// clang-format off
EM_JS_DEPS(lazuliNumbers, "$stringToUTF8");

EM_JS(void, hostSpell, (double number, char* text, size_t capacity), {
  stringToUTF8(Object.is(number, -0) ? "-0" : String(number), text >>> 0, capacity);
});
// clang-format on

std::string lazuli::toString(double number) {
  std::array<char, 32> digits{};
  hostSpell(number, digits.data(), digits.size());
  return digits.data();
}
