#include "core/base/json.h"

namespace lazuli {

Json::Json(std::string_view text) : text_("\"") {
  for (const char letter : text) {
    if (letter == '"' || letter == '\\' || letter == '\n') text_ += '\\';
    text_ += letter == '\n' ? 'n' : letter;
  }
  text_ += '"';
}

Json Json::empty(const char* brackets) {
  Json json;
  json.text_ = brackets;
  return json;
}

Json& Json::add(const Json& item) {
  if (!isEmpty()) text_.insert(text_.size() - 1, ",");
  text_.insert(text_.size() - 1, item.text_);
  return *this;
}

Json& Json::set(const char* name, const Json& value) {
  add(name);
  text_.insert(text_.size() - 1, ":" + value.text_);
  return *this;
}

}  // namespace lazuli
