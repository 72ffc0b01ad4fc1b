#include "core/graph/primitives.h"

#include <bit>

#include "core/base/panel_format.h"

namespace lazuli {
namespace {

Dims encodeAxes(const Axes& axes) {
  Dims attributes;
  for (const int axis : axes) attributes.push_back(axis);
  return attributes;
}

Dims encode(const Addressing& addressing) {
  Dims attributes{addressing.checked ? 1 : 0, addressing.walkedAxes.size()};
  attributes.append(encodeAxes(addressing.walkedAxes));
  attributes.append(encodeAxes(addressing.indexedAxes));
  return attributes;
}

NodeList followedBy(NodeList nodes, const Values& rest) {
  for (const Value& value : rest) nodes.push_back(value.get());
  return nodes;
}

}  // namespace

Value makeInput(DType dtype, const Shape& shape, std::shared_ptr<Storage> storage) {
  Value input = makeNode(Kind::Input, dtype, shape);
  input->storage = std::move(storage);
  return input;
}

Value makeSlot(DType dtype, const Shape& shape) { return makeNode(Kind::Slot, dtype, shape); }

Value makeConstant(DType dtype, uint128_t bits) {
  // In 32-bit words, since some 64-bit patterns would read as symbols.
  Dims words(4, 0);
  for (int i = 0; i < 4; ++i) words[i] = static_cast<uint32_t>(bits >> (32 * i));
  return makeNode(Kind::Constant, dtype, {}, {}, words);
}

uint128_t constantBits(const Node& constant) {
  const auto half = [&](int first) {
    return static_cast<uint64_t>(constant.attributes[first + 1].value()) << 32 |
           static_cast<uint64_t>(constant.attributes[first].value());
  };
  return uint128_t{half(2)} << 64 | half(0);
}

Value makeSize(DType dtype, Dim size) { return makeNode(Kind::Size, dtype, {}, {}, {size}); }

Value makeIota(Dim count) { return makeCopy(makeNode(Kind::Iota, DType::I32, {count})); }

Value makeMap(Opcode opcode, DType dtype, const NodeList& operands) {
  Shape shape = operands[0]->shape;
  for (int i = 1; i < operands.size(); ++i) shape = broadcastShapes(shape, operands[i]->shape);
  Value map = makeNode(Kind::Map, dtype, std::move(shape), operands, {}, opcode);
  map->isNumber = dtype == DType::F64 && std::ranges::any_of(operands, &Node::isNumber) &&
                  std::ranges::all_of(operands, [](const Node* operand) {
                    return operand->isNumber || operand->kind == Kind::Constant;
                  });
  return map;
}

Value makeCopy(const Value& x) { return makeMap(Opcode::Copy, x.dtype(), {x.get()}); }

Value makeCache(const Value& x) {
  Value cache = makeNode(Kind::Cache, x.dtype(), x.shape(), {x.get()});
  cache->storage = std::make_shared<Storage>();
  return cache;
}

Value makeReduce(Kind kind, Opcode opcode, const Value& x, const Axes& axes) {
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!axes.contains(axis)) shape.push_back(x.shape()[axis]);
  }
  const DType dtype = kind == Kind::ArgReduce ? DType::I32 : x.dtype();
  return makeNode(kind, dtype, shape, {x.get()}, encodeAxes(axes), opcode);
}

Axes decodeAxes(const Dims& attributes) {
  Axes axes;
  for (const Dim axis : attributes) axes.push_back(static_cast<int>(axis.value()));
  return axes;
}

double sumUnit(int64_t count) {
  // The exponent of an f32, which a graph can also work out from a symbolic count.
  const auto bound = static_cast<float>(static_cast<double>(2 * count - 1));
  return std::bit_cast<float>(std::bit_cast<uint32_t>(bound) & 0x7F800000);
}

Value makeScan(Opcode opcode, const Value& x, int axis) {
  return makeNode(Kind::Scan, x.dtype(), x.shape(), {x.get()}, {axis}, opcode);
}

Value makeAssemble(const Shape& shape, std::span<const Placement> placements) {
  NodeList parts;
  Dims attributes;
  for (const auto& [part, place] : placements) {
    parts.push_back(part.get());
    attributes.push_back(place.offset);
    attributes.append(place.strides);
  }
  return makeNode(Kind::Assemble, parts[0]->dtype, shape, parts, attributes);
}

Layout decodePlace(const Dims& attributes, int index, const Shape& partShape) {
  const int first = index * (1 + partShape.size());
  return {partShape, attributes.slice(first + 1, first + 1 + partShape.size()), attributes[first]};
}

Value makeMatMul(DType accumulator, const Value& a, const Value& b, const Value& panels) {
  Shape shape = a.shape();
  shape.back() = b.shape().back();
  NodeList inputs{a.get(), b.get()};
  if (panels) inputs.push_back(panels.get());
  return makeNode(Kind::MatMul, accumulator, shape, inputs);
}

Value makePack(DType element, const Value& b) {
  Shape shape = b.shape().slice(0, b.rank() - 1);
  shape.back() = PanelFormat{element}.elementsFor(shape.back(), b.shape().back());
  return makeNode(Kind::Pack, element, shape, {b.get()});
}

Value makeSort(const Value& x, Dim count, SortOptions options) {
  Shape shape = x.shape();
  shape.back() = count;
  return makeNode(Kind::Sort, options.indices ? DType::I32 : x.dtype(), shape, {x.get()},
                  {options.descending ? 1 : 0, options.indices ? 1 : 0});
}

Addressing Addressing::decode(const Dims& attributes) {
  const int split = 2 + static_cast<int>(attributes[1].value());
  return {decodeAxes(attributes.slice(2, split)),
          decodeAxes(attributes.slice(split, attributes.size())), attributes[0] != 0};
}

Value makeGather(const Value& operand, const Values& indices, const Shape& shape,
                 const Addressing& addressing) {
  return makeNode(Kind::Gather, operand.dtype(), shape, followedBy({operand.get()}, indices),
                  encode(addressing));
}

Value makeScatter(Opcode opcode, const Value& operand, const Value& updates, const Values& indices,
                  const Addressing& addressing) {
  return makeNode(Kind::Scatter, operand.dtype(), operand.shape(),
                  followedBy({operand.get(), updates.get()}, indices), encode(addressing), opcode);
}

}  // namespace lazuli
