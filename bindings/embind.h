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
          "the heap has no room for the graph or its plan; materialize() a loop's state at each "
          "step, or use iterate()";
    }
    return -1;
  }
};

#define GUARDED(Class, name) class_function(#name, &Guarded<&Class::name>::call)
#define PLAIN(Class, name) class_function(#name, &Class::name)

// Embind's wrappers take longer than a small operation does. So JavaScript calls the busiest
// functions straight through the table.
void exposeDirectly(const char* className, const char* name, void (*function)());
#define DIRECT(Class, name, function) \
  exposeDirectly(#Class, #name, reinterpret_cast<void (*)()>(function))
#define DIRECT_GUARDED(Class, name) DIRECT(Class, name, &Guarded<&Class::name>::call)
#define DIRECT_PLAIN(Class, name) DIRECT(Class, name, &Class::name)

// A promise, as JavaScript takes it.
double handleFor(const Value& value);
// Leaves the values in the exchange, and returns their count.
double returnPromises(const Values& promises);

}  // namespace lazuli::bindings
