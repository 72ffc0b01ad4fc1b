#include "core/graph/node.h"

namespace lazuli {

Value makeSort(const prim::Sort& sort, const Value& x, Dim count) {
  Shape shape = x.shape();
  shape.back() = count;
  return makeNode(sort, sort.givesIndices ? DType::I32 : x.dtype(), shape, {x.get()});
}

Value makeSortedSearch(const prim::SortedSearch& search, const Value& sorted, const Value& values) {
  return makeNode(search, DType::I32, values.shape(), {sorted.get(), values.get()});
}

Value makeBinCount(const Value& indices, const Value& weights, Dim length) {
  NodeList inputs{indices.get()};
  if (weights) inputs.push_back(weights.get());
  return makeNode(prim::BinCount{}, weights ? DType::F64 : DType::I32, {length}, inputs);
}

Value makeTruePositions(const Value& mask, Dim count) {
  return makeNode(prim::TruePositions{}, DType::I32, {count}, {mask.get()});
}

}  // namespace lazuli
