// Walks the fields of a primitive, so that hashing a graph and binding its symbols need no code for
// each kind. A field is a number, an enum, a Dim, an Offset, a Subgraph, a list, or a struct of
// those.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <tuple>

#include "core/base/dim.h"

// Lists a struct's fields. It fails to compile if one is left out.
#define LAZULI_FIELDS(...)        \
  auto fields() {                 \
    auto& [__VA_ARGS__] = *this;  \
    return std::tie(__VA_ARGS__); \
  }

namespace lazuli {

// Where a strided part of a value starts, in elements.
struct Offset {
  Dim elements;
  // As that of a user's slice does, from one turn of a loop to the next.
  bool varies = false;

  // Whether plans take it at each run, and so serve every such offset.
  bool isArgument() const { return varies && !elements.isSymbolic(); }
};

struct LoopBody;

// A graph of its own, which shares no node with the one that holds it.
struct Subgraph {
  std::shared_ptr<const LoopBody> graph;
};

class FieldVisitor {
 public:
  virtual void visit(Dim& field) = 0;
  // Any other number.
  virtual void visitNumber(Dim number) { visit(number); }
  virtual void visitSubgraph(const LoopBody& /*body*/) {}
  virtual void visitOffset(Offset& offset) { visit(offset.elements); }

  // Passes over the structs that declare `kIsLineage`, which say nothing of what is computed.
  bool skipsLineage = false;

 protected:
  ~FieldVisitor() = default;
};

// Every new node asks this, so it takes no visitor.
template <typename T>
bool holdsSymbol(T& field) {
  if constexpr (std::is_same_v<T, Dim>) {
    return field.isSymbolic();
  } else if constexpr (std::is_same_v<T, Offset>) {
    return field.elements.isSymbolic();
  } else if constexpr (requires { field.begin(); }) {
    return std::ranges::any_of(field, [](auto& item) { return holdsSymbol(item); });
  } else if constexpr (requires { field.fields(); }) {
    return std::apply([](auto&... members) { return (holdsSymbol(members) || ...); },
                      field.fields());
  }
  return false;
}

template <typename T>
void visitField(T& field, FieldVisitor& visitor) {
  if constexpr (std::is_same_v<T, Dim>) {
    visitor.visit(field);
  } else if constexpr (std::is_same_v<T, Offset>) {
    visitor.visitOffset(field);
  } else if constexpr (std::is_same_v<T, Subgraph>) {
    visitor.visitSubgraph(*field.graph);
  } else if constexpr (std::is_same_v<T, double>) {
    // In halves, since some 64-bit patterns would read as symbols.
    for (const uint32_t half : std::bit_cast<std::array<uint32_t, 2>>(field))
      visitor.visitNumber(half);
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    visitor.visitNumber(static_cast<int64_t>(field));
  } else if constexpr (requires { field.begin(); }) {
    visitor.visitNumber(static_cast<int64_t>(field.size()));
    for (auto& item : field) visitField(item, visitor);
  } else if constexpr (!std::is_empty_v<T>) {
    if (requires { T::kIsLineage; } && visitor.skipsLineage) return;
    std::apply([&](auto&... members) { (visitField(members, visitor), ...); }, field.fields());
  }
}

}  // namespace lazuli
