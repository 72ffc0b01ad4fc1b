// What the embind classes share. Their functions take handles and the exchange, and return a
// negative number on failure; `js/engine/native.ts` declares them and says what each leaves in the
// exchange.
#pragma once

#include <emscripten/bind.h>

#include "bindings/exchange.h"
#include "bindings/handles.h"
#include "core/base/error.h"

namespace lazuli::bindings {

inline constexpr Arguments kArguments;

// The last failure, or the result of a call that gives text.
inline std::string message;
inline ErrorCode errorCode = ErrorCode::InvalidArgument;

// Leaves it empty, with room for an error.
inline void resetMessage() {
  std::string fresh;
  fresh.reserve(256);
  message.swap(fresh);
}

template <auto Function>
struct Guarded;

template <typename... Parameters, double (*Function)(Parameters...)>
struct Guarded<Function> {
  static double call(Parameters... parameters) {
    // The capacity of `message` is reserved, so that reporting a full heap needs no memory.
    try {
      return Function(parameters...);
    } catch (const OpError& error) {
      errorCode = error.code();
      message = error.what();
    } catch (const std::exception&) {
      errorCode = ErrorCode::OutOfMemory;
      message =
          "the heap has no room for the graph or its plan; free graphs sooner with scope(), or "
          "reuse one with compile()";
    }
    return -1;
  }
};

#define GUARDED(Class, name) class_function(#name, &Guarded<&Class::name>::call)
#define PLAIN(Class, name) class_function(#name, &Class::name)

// A promise, as JavaScript takes it.
double handleFor(Value value);
// These leave the values in the exchange, and return their count.
double returnPromises(const Values& promises);
double returnTensors(const Values& tensors);

}  // namespace lazuli::bindings
