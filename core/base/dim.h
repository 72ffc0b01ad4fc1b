// A size that is either a plain integer or a polynomial in named symbols.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/small_vector.h"

namespace lazuli {

class Bindings;

// Polynomials are canonical and interned, so equal sizes have equal bits and a Dim is one word.
class Dim {
 public:
  constexpr Dim() = default;
  constexpr Dim(int64_t value) : bits_(value) {}  // NOLINT(google-explicit-constructor)
  static Dim symbol(std::string_view name);
  static Dim fromId(int id) { return kFirstSymbolic + id; }

  bool isSymbolic() const { return bits_ < -kLargest; }
  int64_t value() const { return bits_; }
  int id() const { return static_cast<int>(bits_ - kFirstSymbolic); }
  bool isKnownBelow(int64_t bound) const { return !isSymbolic() && bits_ < bound; }

  friend bool operator==(Dim a, Dim b) = default;
  friend Dim operator+(Dim a, Dim b);
  friend Dim operator*(Dim a, Dim b);
  friend Dim operator-(Dim a) { return a * -1; }
  friend Dim operator-(Dim a, Dim b);

  Dim floorDiv(int64_t divisor) const;
  Dim ceilDiv(int64_t divisor) const;
  Dim mod(int64_t divisor) const { return *this - floorDiv(divisor) * divisor; }
  // The quotient by a single product of symbols, if there is no remainder.
  std::optional<Dim> dividedBy(Dim divisor) const;

  // Replaces the symbols that are bound, and leaves the others.
  Dim substitute(const Bindings& bindings) const;
  SmallVector<Dim, 4> symbols() const;

  static constexpr int64_t kLargest = int64_t{1} << 62;

 private:
  static constexpr int64_t kFirstSymbolic = std::numeric_limits<int64_t>::min();
  int64_t bits_ = 0;
};

using Dims = SmallVector<Dim, 4>;

std::string toString(Dim dim);

class Bindings {
 public:
  void bind(Dim symbol, Dim value) { entries_.emplace_back(symbol, value); }
  std::optional<Dim> find(Dim symbol) const;
  Dims apply(Dims dims) const;
  bool operator==(const Bindings&) const = default;
  friend std::string toString(const Bindings& bindings);

 private:
  std::vector<std::pair<Dim, Dim>> entries_;
};

}  // namespace lazuli
