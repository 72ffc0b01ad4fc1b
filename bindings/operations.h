// The operations that build promises, by the names that the API gives them.
#pragma once

#include <string_view>

#include "bindings/exchange.h"

namespace lazuli::bindings {

// One value, or values and their indices.
struct Built {
  Built(Value only) : first(std::move(only)) {}  // NOLINT(google-explicit-constructor)
  Built(Value values, Value indices) : first(std::move(values)), second(std::move(indices)) {}

  Value first;
  Value second;
};

// A number for `build`, or -1.
int findOperation(std::string_view name);
Built build(int operation, Arguments arguments);

}  // namespace lazuli::bindings
