// An owning reference to a node. `node.h` defines what needs to see inside one.
#pragma once

#include <utility>
#include <vector>

#include "core/base/dtype.h"
#include "core/base/layout.h"

#ifdef __clang__
#define LAZULI_TRIVIAL_ABI [[clang::trivial_abi]]
#else
#define LAZULI_TRIVIAL_ABI
#endif

namespace lazuli {

struct Node;

// The attribute lets it be returned in a register.
class LAZULI_TRIVIAL_ABI Value {
 public:
  Value() = default;
  inline explicit Value(Node* node);
  Value(const Value& other) : Value(other.node_) {}
  Value(Value&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  Value& operator=(Value other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~Value() { release(node_); }

  explicit operator bool() const { return node_ != nullptr; }
  Node* get() const { return node_; }
  Node* operator->() const { return node_; }
  Node& operator*() const { return *node_; }

  inline const Shape& shape() const;
  inline DType dtype() const;
  int rank() const { return shape().size(); }
  Dim size() const { return sizeOf(shape()); }

  static void release(Node* node) noexcept;

 private:
  Node* node_ = nullptr;
};

using Values = std::vector<Value>;
using NodeList = SmallVector<Node*, 2>;

}  // namespace lazuli
