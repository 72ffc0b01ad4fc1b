// The array through which JavaScript passes arguments and reads results, so that an operation costs
// one call with plain integers. `js/engine/exchange.ts` is the other side.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/ops/axes.h"
#include "core/ops/operand.h"

namespace lazuli {
class Skeleton;
}

namespace lazuli::bindings {

// Each item is a tag and one number, and some have more after that.
enum class Tag : uint8_t {
  Absent,
  Null,
  Number,
  Boolean,
  Value,    // the handle of a value or a skeleton
  Symbol,   // the id of a symbolic size
  BigInt,   // its sign, then four 32-bit words from the lowest
  Text,     // a count of UTF-8 bytes, then the bytes
  List,     // a count, then the items
  Other,    // like Text: a description of something that no operation takes
  Complex,  // the real part, then the imaginary one
};

std::vector<double>& exchange();

// Reading a value, an operand or a dtype calls this, which fails if it is complex and the operation
// being built is not known to be right for that. It is in `complex_operations.cpp`.
void admitComplex(DType dtype);

// One item. Each accessor fails with InvalidArgument, naming `what`, if it is something else.
class Argument {
 public:
  explicit Argument(const double* item) : item_(item) {}

  Tag tag() const { return static_cast<Tag>(item_[0]); }
  bool isMissing() const { return tag() == Tag::Absent || tag() == Tag::Null; }
  bool isList() const { return tag() == Tag::List; }
  Argument next() const;
  // Of a list.
  Argument first() const { return Argument(item_ + 2); }

  Value value(const char* what = "the operand") const;
  const Skeleton& skeleton() const;
  Values values(const char* what) const;
  ops::Operand operand(const char* what = "the operand") const;
  Scalar scalar(const char* what) const;
  double number(const char* what) const;
  int64_t integer(const char* what) const;
  int64_t integer(const char* what, int64_t otherwise) const {
    return tag() == Tag::Absent ? otherwise : integer(what);
  }
  ops::Integers integers(const char* what) const;
  Dim dim(const char* what) const;
  Dims dims(const char* what) const;
  // A size alone is a shape of rank 1.
  Shape shape() const;
  // A number, a list, or nothing for all.
  ops::AxisChoice axes() const;
  // False if absent.
  bool flag(const char* what) const;
  std::string text(const char* what) const;
  DType dtype() const;
  DType dtype(DType otherwise) const { return tag() == Tag::Absent ? otherwise : dtype(); }

  template <typename Visit>
  void forEach(const char* what, Visit visit) const {
    if (!isList()) reject(what, "an array");
    Argument item = first();
    for (int left = count(); left > 0; --left, item = item.next()) visit(item);
  }

  [[noreturn]] void reject(const char* what, const char* expected) const;

 private:
  int count() const { return static_cast<int>(item_[1]); }
  std::string describe() const;

  const double* item_;
};

// The items of the current call. JavaScript always writes as many as the call reads.
struct Arguments {
  Argument operator[](int index) const;
};

// Overwrites the arguments. JavaScript has reserved the room, so the exchange never moves in a
// call.
class Results {
 public:
  Results& add(double number);
  // As a Number or a Symbol item.
  Results& add(Dim dim);

 private:
  size_t size_ = 0;
};

}  // namespace lazuli::bindings
