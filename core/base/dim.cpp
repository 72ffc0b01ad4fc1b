#include "core/base/dim.h"

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>

#include "core/base/arithmetic.h"
#include "core/base/error.h"
#include "core/base/heap.h"

namespace lazuli {
namespace {

// Interned expressions are never freed, and evaluating one recurses, so both are bounded.
constexpr size_t kMaxExpressions = 1'000'000;
constexpr int kMaxParts = 1000;

// A factor that is not itself a polynomial: a symbol, or a polynomial divided by a constant.
struct Atom {
  std::string name;
  Dim dividend;
  int64_t divisor = 0;
  Dim itself{};
};

using Factors = std::vector<int>;               // atom numbers, sorted
using Polynomial = std::map<Factors, int64_t>;  // coefficients, none of them zero

struct Expression {
  const Polynomial* terms;
  int parts;
};

struct Interned {
  std::deque<Atom> atoms;
  std::map<std::string, int> atomNumbers;
  std::vector<Expression> expressions;
  std::map<Polynomial, int> ids;
};

Interned& interned() {
  static Interned tables;
  return tables;
}

int64_t checked(bool overflowed, int64_t value) {
  if (overflowed || value > Dim::kLargest || value < -Dim::kLargest) {
    fail(ErrorCode::LimitExceeded, "a size or stride passes 2^62");
  }
  return value;
}

int64_t checkedSum(int64_t a, int64_t b) {
  int64_t sum = 0;
  const bool overflowed = __builtin_add_overflow(a, b, &sum);
  return checked(overflowed, sum);
}

int64_t checkedProduct(int64_t a, int64_t b) {
  int64_t product = 0;
  const bool overflowed = __builtin_mul_overflow(a, b, &product);
  return checked(overflowed, product);
}

void addTerm(Polynomial& sum, const Factors& factors, int64_t coefficient) {
  const int64_t total = checkedSum(sum[factors], coefficient);
  if (total == 0) {
    sum.erase(factors);
  } else {
    sum[factors] = total;
  }
}

Polynomial termsOf(Dim dim) {
  if (dim.isSymbolic()) return *interned().expressions[dim.id()].terms;
  Polynomial constant;
  addTerm(constant, {}, dim.value());
  return constant;
}

int countParts(const Polynomial& terms) {
  int parts = 0;
  for (const auto& [factors, coefficient] : terms) {
    for (const int number : factors) {
      const Dim dividend = interned().atoms[number].dividend;
      parts += 1 + (dividend.isSymbolic() ? interned().expressions[dividend.id()].parts : 0);
    }
  }
  return parts;
}

Dim intern(const Polynomial& terms) {
  if (terms.empty()) return 0;
  if (terms.rbegin()->first.empty()) return terms.rbegin()->second;
  Interned& tables = interned();
  if (const auto known = tables.ids.find(terms); known != tables.ids.end()) {
    return Dim::fromId(known->second);
  }
  const int parts = countParts(terms);
  if (parts > kMaxParts || tables.expressions.size() >= kMaxExpressions) {
    fail(ErrorCode::LimitExceeded,
         "a symbolic size may have {} factors, and a program {} distinct symbolic sizes", kMaxParts,
         kMaxExpressions);
  }
  const Heap::Lasting lasting(engineHeap);
  const int id = static_cast<int>(tables.expressions.size());
  Expression& expression = tables.expressions.emplace_back(Expression{nullptr, parts});
  expression.terms = &tables.ids.emplace(terms, id).first->first;
  return Dim::fromId(id);
}

Dim termOf(const Factors& factors, int64_t coefficient) {
  Polynomial term;
  addTerm(term, factors, coefficient);
  return intern(term);
}

Dim internAtom(const Atom& atom) {
  Interned& tables = interned();
  const std::string key = formatText("{} {} {}", atom.dividend.value(), atom.divisor, atom.name);
  if (!tables.atomNumbers.contains(key)) {
    const Heap::Lasting lasting(engineHeap);
    tables.atoms.push_back(atom);
    const int number = static_cast<int>(tables.atoms.size()) - 1;
    tables.atoms.back().itself = termOf({number}, 1);
    tables.atomNumbers[key] = number;
  }
  return tables.atoms[tables.atomNumbers[key]].itself;
}

// Nearly all sizes are, and then nothing can overflow.
[[gnu::always_inline]] inline bool areSmall(Dim a, Dim b) {
  return a.value() == static_cast<int32_t>(a.value()) &&
         b.value() == static_cast<int32_t>(b.value());
}

[[gnu::noinline]] Dim sumOf(Dim a, Dim b) {
  if (!a.isSymbolic() && !b.isSymbolic()) return checkedSum(a.value(), b.value());
  Polynomial sum = termsOf(a);
  for (const auto& [factors, coefficient] : termsOf(b)) addTerm(sum, factors, coefficient);
  return intern(sum);
}

[[gnu::noinline]] Dim productOf(Dim a, Dim b) {
  if (!a.isSymbolic() && !b.isSymbolic()) return checkedProduct(a.value(), b.value());
  Polynomial product;
  const Polynomial right = termsOf(b);
  for (const auto& [leftFactors, leftCoefficient] : termsOf(a)) {
    for (const auto& [rightFactors, rightCoefficient] : right) {
      Factors factors(leftFactors.size() + rightFactors.size());
      std::ranges::merge(leftFactors, rightFactors, factors.begin());
      addTerm(product, factors, checkedProduct(leftCoefficient, rightCoefficient));
    }
  }
  return intern(product);
}

void checkDivisor(int64_t divisor) {
  if (divisor == 0) fail(ErrorCode::DivisionByZero, "cannot divide a size by 0");
}

std::string spell(const Factors& factors, int64_t magnitude) {
  std::string text = magnitude != 1 || factors.empty() ? toString(magnitude) : "";
  for (const int number : factors) {
    const Atom& atom = interned().atoms[number];
    if (!text.empty()) text += "*";
    const bool isSum = termsOf(atom.dividend).size() > 1;
    text += atom.divisor == 0 ? atom.name
                              : formatText(isSum ? "floor(({})/{})" : "floor({}/{})", atom.dividend,
                                           atom.divisor);
  }
  return text;
}

}  // namespace

Dim Dim::symbol(std::string_view name) { return internAtom({std::string(name), 0, 0}); }

Dim operator+(Dim a, Dim b) { return areSmall(a, b) ? a.value() + b.value() : sumOf(a, b); }
Dim operator-(Dim a, Dim b) { return areSmall(a, b) ? a.value() - b.value() : sumOf(a, -b); }
Dim operator*(Dim a, Dim b) { return areSmall(a, b) ? a.value() * b.value() : productOf(a, b); }

Dim Dim::floorDiv(int64_t divisor) const {
  checkDivisor(divisor);
  if (!isSymbolic()) return lazuli::floorDiv(bits_, divisor);
  if (divisor < 0) return (-*this).floorDiv(-divisor);
  // Whole multiples leave the division and the rest is put in lowest terms, so that sizes which
  // differ only in how they were written compare equal.
  Polynomial whole;
  Polynomial rest;
  int64_t common = divisor;
  for (const auto& [factors, coefficient] : termsOf(*this)) {
    const int64_t quotient = lazuli::floorDiv(coefficient, divisor);
    addTerm(whole, factors, quotient);
    addTerm(rest, factors, coefficient - quotient * divisor);
    if (!factors.empty()) common = std::gcd(common, coefficient);
  }
  Polynomial reduced;
  for (const auto& [factors, coefficient] : rest) addTerm(reduced, factors, coefficient / common);
  const Dim remainder = intern(reduced);
  if (!remainder.isSymbolic()) return intern(whole);
  return intern(whole) + internAtom({"", remainder, divisor / common});
}

Dim Dim::ceilDiv(int64_t divisor) const {
  checkDivisor(divisor);
  return (*this + (divisor > 0 ? divisor - 1 : divisor + 1)).floorDiv(divisor);
}

std::optional<Dim> Dim::dividedBy(Dim divisor) const {
  const Polynomial single = termsOf(divisor);
  if (single.size() != 1) return std::nullopt;
  const auto& [removed, scale] = *single.begin();
  Polynomial quotient;
  for (const auto& [factors, coefficient] : termsOf(*this)) {
    if (coefficient % scale != 0 || !std::ranges::includes(factors, removed)) return std::nullopt;
    Factors left(factors.size() - removed.size());
    std::ranges::set_difference(factors, removed, left.begin());
    addTerm(quotient, left, coefficient / scale);
  }
  return intern(quotient);
}

Dim Dim::substitute(const Bindings& bindings) const {
  if (!isSymbolic()) return *this;
  if (const std::optional<Dim> bound = bindings.find(*this)) return *bound;
  Dim sum = 0;
  for (const auto& [factors, coefficient] : *interned().expressions[id()].terms) {
    Dim term = coefficient;
    for (const int number : factors) {
      const Atom& atom = interned().atoms[number];
      const Dim factor = atom.itself;
      term = term * (atom.divisor == 0 ? bindings.find(factor).value_or(factor)
                                       : atom.dividend.substitute(bindings).floorDiv(atom.divisor));
    }
    sum = sum + term;
  }
  return sum;
}

Dims Dim::symbols() const {
  Dims found;
  if (!isSymbolic()) return found;
  for (const auto& [factors, coefficient] : termsOf(*this)) {
    for (const int number : factors) {
      const Atom& atom = interned().atoms[number];
      const Dims within = atom.divisor == 0 ? Dims{atom.itself} : atom.dividend.symbols();
      for (const Dim symbol : within) {
        if (!found.contains(symbol)) found.push_back(symbol);
      }
    }
  }
  return found;
}

std::string toString(Dim dim) {
  if (!dim.isSymbolic()) return toString(dim.value());
  std::string text;
  const auto write = [&](const Factors& factors, int64_t coefficient) {
    if (!text.empty()) text += coefficient < 0 ? " - " : " + ";
    if (text.empty() && coefficient < 0) text = "-";
    text += spell(factors, std::abs(coefficient));
  };
  const Polynomial terms = termsOf(dim);
  for (const auto& [factors, coefficient] : terms) {
    if (!factors.empty()) write(factors, coefficient);
  }
  if (terms.begin()->first.empty()) write({}, terms.begin()->second);
  return text;
}

std::optional<Dim> Bindings::find(Dim symbol) const {
  for (const auto& [known, value] : entries_) {
    if (known == symbol) return value;
  }
  return std::nullopt;
}

Dims Bindings::apply(Dims dims) const {
  if (entries_.empty()) return dims;
  for (Dim& dim : dims) dim = dim.substitute(*this);
  return dims;
}

std::string toString(const Bindings& bindings) {
  std::string text;
  for (const auto& [symbol, value] : bindings.entries_) {
    text += formatText(text.empty() ? "{} = {}" : ", {} = {}", symbol, value);
  }
  return text;
}

}  // namespace lazuli
