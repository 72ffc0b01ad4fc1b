// Writes the JSON that the engine hands to JavaScript.
#pragma once

#include "core/base/text.h"

namespace lazuli {

class Json {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Json(std::string_view text);
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(bool flag) : text_(flag ? "true" : "false") {}
  template <std::integral T>
  Json(T number) : text_(toString(number)) {}
  Json(double finite) : text_(toString(finite)) {}
  // NOLINTEND(google-explicit-constructor)

  static Json null() { return empty("null"); }
  static Json list() { return empty("[]"); }
  static Json object() { return empty("{}"); }
  template <typename Items>
  static Json listOf(const Items& items) {
    Json all = list();
    for (const auto& item : items) all.add(item);
    return all;
  }

  // To a list, and to an object.
  Json& add(const Json& item);
  Json& set(const char* name, const Json& value);

  bool isEmpty() const { return text_.size() == 2; }
  const std::string& text() const { return text_; }

 private:
  Json() = default;
  static Json empty(const char* brackets);

  std::string text_;
};

}  // namespace lazuli
