#include "core/graph/node.h"

namespace lazuli {

std::span<const ResultType> resultTypesOf(const Node& node) {
  const auto typesIn = []<typename P>(const Node& of, const P*) -> std::span<const ResultType> {
    if constexpr (requires { P::results; }) return of.as<P>().results;
    return {};
  };
#define LAZULI_TRY(Name, name) \
  if (node.kind == Kind::Name) return typesIn(node, static_cast<const prim::Name*>(nullptr));
  LAZULI_ROUTINES(LAZULI_TRY)
#undef LAZULI_TRY
  return {};
}

Values resultsOf(const Value& node) {
  Values results;
  for (const auto& [dtype, shape] : resultTypesOf(*node)) {
    const prim::Result result{static_cast<int>(results.size())};
    results.push_back(makeNode(result, dtype, shape, {node.get()}));
  }
  return results;
}

}  // namespace lazuli
