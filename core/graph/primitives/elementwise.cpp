#include <algorithm>

#include "core/graph/node.h"

namespace lazuli {

Value makeMap(Opcode opcode, DType dtype, const NodeList& operands) {
  Shape shape = operands[0]->shape;
  for (int i = 1; i < operands.size(); ++i) shape = broadcastShapes(shape, operands[i]->shape);
  Value map = makeNode(prim::Map{opcode}, dtype, shape, operands);
  map->isNumber = dtype == DType::F64 && std::ranges::any_of(operands, &Node::isNumber) &&
                  std::ranges::all_of(operands, [](const Node* operand) {
                    return operand->isNumber || operand->kind == Kind::Constant;
                  });
  return map;
}

Value makeCopy(const Value& x) { return makeMap(Opcode::Copy, x.dtype(), {x.get()}); }

Value makeRelu(const Value& x) {
  Value relu =
      makeNode(prim::Relu{}, x.dtype(), x.shape(), {x.get(), makeConstant(x.dtype(), 0).get()});
  relu->isNumber = x->isNumber;
  return relu;
}

Value makeAfter(const Value& x, const Value& check) {
  return makeNode(prim::After{}, x.dtype(), x.shape(), {x.get(), check.get()});
}

Value makeCache(const Value& x) {
  Value cache = makeNode(prim::Cache{}, x.dtype(), x.shape(), {x.get()});
  cache->storage = std::make_shared<Storage>(x.size().value() * bytesOf(x.dtype()));
  return cache;
}

bool isMap(const Node& node, Opcode opcode) {
  return node.kind == Kind::Map && node.as<prim::Map>().opcode == opcode;
}

}  // namespace lazuli
