// The graph: immutable, reference-counted nodes with one output each.
#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/base/dtype.h"
#include "core/base/layout.h"
#include "core/base/opcode.h"
#include "core/base/storage.h"

namespace lazuli {

class Ancestry;

// Every node but View is row-major. `primitives.h` says what each one's inputs and attributes are.
enum class Kind : uint8_t {
  Input,
  Slot,
  Constant,
  Size,
  Iota,
  View,
  Map,
  Cache,
  Reduce,
  ScaledSum,
  ArgReduce,
  Scan,
  Assemble,
  MatMul,
  Pack,
  Sort,
  Gather,
  Scatter,
  Convolution,
  Linalg,
  Fft,
  Random,
  Search,
};

constexpr bool isReduction(Kind kind) {
  return kind == Kind::Reduce || kind == Kind::ScaledSum || kind == Kind::ArgReduce;
}

// Attributes are plain lists of Dims, so that hashing a graph and substituting its symbols need no
// code for each kind.
struct Node {
  Kind kind;
  DType dtype;
  Opcode opcode;
  // Whether a slot or a symbol is at or beneath this node, so that only a skeleton can run it.
  bool symbolic = false;
  // An f64 that stands for a JavaScript number, and like one takes the dtype of a float beside it.
  bool isNumber = false;
  // An Input that was a Cache until it ran.
  bool wasCache = false;
  int references = 0;
  // Counts up as nodes are made.
  uint64_t serial = 0;
  // Working fields of `orderGraph`.
  uint64_t visit = 0;
  int position = 0;
  SmallVector<Node*, 2> inputs;
  Shape shape;
  Dims attributes;
  std::shared_ptr<Storage> storage;
  // Of a node that stands for a graph which is no longer beneath it.
  std::shared_ptr<Ancestry> ancestry;

  // Turns a Cache into an Input, letting go of the graph beneath it.
  void fillCache(Block result);
};

// An owning reference to a node.
class Value {
 public:
  Value() = default;
  explicit Value(Node* node) : node_(node) {
    if (node_ != nullptr) ++node_->references;
  }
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

  const Shape& shape() const { return node_->shape; }
  DType dtype() const { return node_->dtype; }
  int rank() const { return node_->shape.size(); }
  Dim size() const { return sizeOf(node_->shape); }

  static void release(Node* node) noexcept;

 private:
  Node* node_ = nullptr;
};

using Values = std::vector<Value>;
using NodeList = SmallVector<Node*, 2>;

Value makeNode(Kind kind, DType dtype, Shape shape, NodeList inputs = {}, Dims attributes = {},
               Opcode opcode = Opcode::Copy);

}  // namespace lazuli
