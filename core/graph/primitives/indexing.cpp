#include "core/graph/node.h"

namespace lazuli {
namespace {

NodeList followedBy(NodeList nodes, const Values& rest) {
  for (const Value& value : rest) nodes.push_back(value.get());
  return nodes;
}

}  // namespace

Value makeAssemble(const Shape& shape, std::span<const Part> parts) {
  NodeList inputs;
  prim::Assemble assemble;
  assemble.places.reserve(parts.size());
  for (const auto& [value, place, offsetVaries] : parts) {
    inputs.push_back(value.get());
    assemble.places.push_back({{place.offset, offsetVaries}, place.strides});
  }
  return makeNode(std::move(assemble), inputs[0]->dtype, shape, inputs);
}

Part partOf(const Node& assemble, int input) {
  const auto& [offset, strides] = assemble.as<prim::Assemble>().places[input];
  Node* const value = assemble.inputs[input];
  return {Value(value), {value->shape, strides, offset.elements}, offset.varies};
}

bool startsFromWhole(const Node& assemble) {
  // No other part is as large as the whole, and its place is then row-major.
  return assemble.inputs[0]->shape == assemble.shape &&
         assemble.as<prim::Assemble>().places[0].strides ==
             Layout::rowMajor(assemble.shape).strides;
}

Value makeGather(const Value& operand, const Values& indices, const Shape& shape,
                 const Addressing& addressing) {
  return makeNode(prim::Gather{addressing}, operand.dtype(), shape,
                  followedBy({operand.get()}, indices));
}

Value makeScatter(Opcode combiner, const Value& operand, const Value& updates,
                  const Values& indices, const Addressing& addressing) {
  return makeNode(prim::Scatter{combiner, addressing}, operand.dtype(), operand.shape(),
                  followedBy({operand.get(), updates.get()}, indices));
}

}  // namespace lazuli
