#include "core/graph/node.h"

namespace lazuli {

Value makeCheck(Requirement requirement, const Value& holds) {
  return makeNode(prim::Check{requirement}, DType::Bool, {0}, {holds.get()});
}

}  // namespace lazuli
