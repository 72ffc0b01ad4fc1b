// The operations that build promises, by the names that the API gives them.
#pragma once

#include <span>
#include <string_view>

#include "bindings/exchange.h"

namespace lazuli::bindings {

// An operation's results. Most have one, which then needs no allocation.
struct Built {
  // NOLINTBEGIN(google-explicit-constructor)
  Built(Value only) : first(std::move(only)) {}
  Built(Values all) : rest(std::move(all)) {
    if (rest.empty()) return;
    first = std::move(rest.front());
    rest.erase(rest.begin());
  }
  // NOLINTEND(google-explicit-constructor)
  Built(Value first, Value second) : first(std::move(first)), rest{std::move(second)} {}

  Value first;
  Values rest;
};

struct Operation {
  std::string_view name;
  Built (*build)(Arguments a);
};

#define OPERATION(name, ...) {name, [](Arguments a) -> Built { return __VA_ARGS__; }}

// Each is in the file of its name.
using Operations = std::span<const Operation>;
Operations tensorOperations();
Operations learningOperations();
Operations linalgOperations();
Operations tracingOperations();
Operations statisticsOperations();
Operations complexOperations();

// The name of the listed operation that is being built, and otherwise empty.
inline std::string_view operationBeingBuilt;

// A number for `build`, or -1, which that refuses.
int findOperation(std::string_view name);
Built build(int operation, Arguments arguments);

}  // namespace lazuli::bindings
