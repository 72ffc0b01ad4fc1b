#include "bindings/embind.h"

#include <emscripten/em_js.h>

// clang-format off
EM_JS(void, hostExpose, (const char* className, const char* name, void* target), {
  (Module["direct"] ||= []).push([UTF8ToString(className), UTF8ToString(name), wasmTable.get(target)]);
});
// clang-format on

namespace lazuli::bindings {

void exposeDirectly(const char* className, const char* name, void (*function)()) {
  hostExpose(className, name, reinterpret_cast<void*>(function));
}

double handleFor(const Value& value) { return 2.0 * hold(value) + (value->symbolic ? 1 : 0); }

double returnPromises(const Values& promises) {
  Results results;
  for (const Value& promise : promises) results.add(handleFor(promise));
  return static_cast<double>(promises.size());
}

}  // namespace lazuli::bindings
