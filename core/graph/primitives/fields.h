// Walks the fields of a primitive, so that hashing a graph and binding its symbols need no code for
// each kind. A field is a number, an enum, a Dim, an Offset, a list, or a struct of those.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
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

class FieldVisitor {
 public:
  // A field that is not a Dim comes as a copy.
  virtual void visit(Dim& field) = 0;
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

inline void visitNumber(Dim number, FieldVisitor& visitor) { visitor.visit(number); }

template <typename T>
void visitField(T& field, FieldVisitor& visitor) {
  if constexpr (std::is_same_v<T, Dim>) {
    visitor.visit(field);
  } else if constexpr (std::is_same_v<T, Offset>) {
    visitor.visitOffset(field);
  } else if constexpr (std::is_same_v<T, double>) {
    // In halves, since some 64-bit patterns would read as symbols.
    for (const uint32_t half : std::bit_cast<std::array<uint32_t, 2>>(field))
      visitNumber(half, visitor);
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    visitNumber(static_cast<int64_t>(field), visitor);
  } else if constexpr (requires { field.begin(); }) {
    visitNumber(static_cast<int64_t>(field.size()), visitor);
    for (auto& item : field) visitField(item, visitor);
  } else if constexpr (!std::is_empty_v<T>) {
    if (requires { T::kIsLineage; } && visitor.skipsLineage) return;
    std::apply([&](auto&... members) { (visitField(members, visitor), ...); }, field.fields());
  }
}

}  // namespace lazuli
