#include "core/graph/node.h"

namespace lazuli {

Value makeInput(DType dtype, const Shape& shape, std::shared_ptr<Storage> storage) {
  Value input = makeNode(prim::Input{}, dtype, shape);
  input->storage = std::move(storage);
  return input;
}

Value makeSlot(DType dtype, const Shape& shape) { return makeNode(prim::Slot{}, dtype, shape); }

Value makeConstant(DType dtype, uint128_t bits) {
  return makeNode(prim::Constant{std::bit_cast<std::array<uint32_t, 4>>(bits)}, dtype, {});
}

Value makeSize(DType dtype, Dim size) { return makeNode(prim::Size{size}, dtype, {}); }

Value makeUnstoredIota(Dim count) { return makeNode(prim::Iota{}, DType::I32, {count}); }

Value makeIota(Dim count) { return makeCopy(makeUnstoredIota(count)); }

Value makeRandom(Distribution distribution, DType dtype, const Shape& shape, const Value& draw,
                 const Value& largest) {
  return makeNode(prim::Random{distribution}, dtype, shape, {draw.get(), largest.get()});
}

}  // namespace lazuli
