#include "bindings/exchange.h"

#include <cmath>

#include "bindings/handles.h"
#include "core/base/error.h"

namespace lazuli::bindings {

std::vector<double>& exchange() {
  static std::vector<double> numbers;
  return numbers;
}

Argument Argument::next() const {
  if (tag() == Tag::BigInt) return Argument(item_ + 6);
  if (tag() == Tag::Complex) return Argument(item_ + 3);
  if (tag() == Tag::Text || tag() == Tag::Other) return Argument(item_ + 2 + count());
  Argument after(item_ + 2);
  for (int left = isList() ? count() : 0; left > 0; --left) after = after.next();
  return after;
}

std::string Argument::describe() const {
  switch (tag()) {
    case Tag::Absent:
      return "undefined";
    case Tag::Null:
      return "null";
    case Tag::Number:
      return toString(item_[1]);
    case Tag::Boolean:
      return item_[1] != 0 ? "true" : "false";
    case Tag::Value:
      return "a tensor";
    case Tag::Symbol:
      return formatText("the symbolic size {}", dim(""));
    case Tag::BigInt:
      return formatText("{}n", scalar(""));
    case Tag::List:
      return "an array";
    case Tag::Complex:
      return "a complex number";
    case Tag::Text:
    case Tag::Other:
      break;
  }
  return formatText(tag() == Tag::Text ? "'{}'" : "{}",
                    std::string(item_ + 2, item_ + 2 + count()));
}

void Argument::reject(const char* what, const char* expected) const {
  fail(ErrorCode::InvalidArgument, "{} must be {}, got {}", what, expected, describe());
}

Value Argument::value(const char* what) const {
  if (tag() != Tag::Value) reject(what, "a tensor");
  Value value(objectAt<Node>(count()));
  admitComplex(value.dtype());
  return value;
}

const Skeleton& Argument::skeleton() const { return *objectAt<Skeleton>(count()); }

Values Argument::values(const char* what) const {
  Values values;
  if (isList()) values.reserve(count());
  forEach(what, [&](Argument item) { values.push_back(item.value("each entry")); });
  return values;
}

ops::Operand Argument::operand(const char* what) const {
  if (tag() == Tag::Value) return value();
  if (tag() == Tag::Symbol) return dim(what);
  if (tag() == Tag::Complex) {
    admitComplex(DType::C128);
    return Scalar::complex(item_[1], item_[2]);
  }
  if (tag() != Tag::Number && tag() != Tag::Boolean && tag() != Tag::BigInt)
    reject(what, "a tensor or a scalar");
  return scalar(what);
}

Scalar Argument::scalar(const char* what) const {
  if (tag() == Tag::Boolean) return Scalar::boolean(item_[1] != 0);
  if (tag() != Tag::BigInt) return number(what);
  uint128_t magnitude = 0;
  for (int word = 5; word >= 2; --word)
    magnitude = magnitude << 32 | static_cast<uint32_t>(item_[word]);
  return Scalar::bigint(item_[1] < 0, magnitude);
}

double Argument::number(const char* what) const {
  if (tag() != Tag::Number) reject(what, "a number");
  return item_[1];
}

int64_t Argument::integer(const char* what) const {
  const double number = tag() == Tag::BigInt ? scalar(what).number() : item_[1];
  if ((tag() != Tag::Number && tag() != Tag::BigInt) || !std::isfinite(number) ||
      std::trunc(number) != number) {
    reject(what, "an integer");
  }
  // Anything this large is out of range, or clamps, wherever it is used.
  return static_cast<int64_t>(std::clamp(number, -0x1p53, 0x1p53));
}

ops::Integers Argument::integers(const char* what) const {
  ops::Integers integers;
  forEach(what, [&](Argument item) { integers.push_back(item.integer(what)); });
  return integers;
}

Dim Argument::dim(const char* what) const {
  return tag() == Tag::Symbol ? Dim::fromId(count()) : integer(what);
}

Dims Argument::dims(const char* what) const {
  Dims dims;
  forEach(what, [&](Argument item) { dims.push_back(item.dim("a size")); });
  return dims;
}

Shape Argument::shape() const {
  return tag() == Tag::Number || tag() == Tag::Symbol ? Shape{dim("a size")} : dims("the shape");
}

ops::AxisChoice Argument::axes() const {
  if (isMissing()) return std::nullopt;
  return isList() ? integers("an axis") : ops::Integers{integer("the axis")};
}

bool Argument::flag(const char* what) const {
  if (tag() != Tag::Boolean && tag() != Tag::Absent) reject(what, "true or false");
  return item_[1] != 0;
}

std::string Argument::text(const char* what) const {
  if (tag() != Tag::Text) reject(what, "a string");
  return {item_ + 2, item_ + 2 + count()};
}

DType Argument::dtype() const {
  if (tag() != Tag::Text)
    fail(ErrorCode::UnsupportedDType, "a dtype is a name such as 'f32', got {}", describe());
  const DType dtype = parseDType(text(""));
  admitComplex(dtype);
  return dtype;
}

Argument Arguments::operator[](int index) const {
  Argument argument(exchange().data());
  for (; index > 0; --index) argument = argument.next();
  return argument;
}

Results& Results::add(double number) {
  exchange().at(size_++) = number;
  return *this;
}

Results& Results::add(Dim dim) {
  add(static_cast<double>(dim.isSymbolic() ? Tag::Symbol : Tag::Number));
  return add(static_cast<double>(dim.isSymbolic() ? dim.id() : dim.value()));
}

}  // namespace lazuli::bindings
