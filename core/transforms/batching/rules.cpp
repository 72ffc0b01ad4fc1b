#include "core/transforms/batching/rules.h"

#include "core/base/error.h"
#include "core/ops/convolution.h"
#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"
#include "core/ops/indexing.h"
#include "core/ops/layout.h"
#include "core/ops/matmul.h"

namespace lazuli::batching {
namespace {

using namespace ops;

Shape behind(Dim size, Shape shape) {
  shape.insert(0, size);
  return shape;
}

void skipBatchAxis(Axes& axes) {
  for (int& axis : axes) axis += axis == Addressing::kNone ? 0 : 1;
}

// The batch axis goes just before the last, and the two become one.
Value intoLastAxis(const Value& batched) {
  Axes order = firstAxes(batched.rank());
  order.erase(0);
  order.insert(batched.rank() - 2, 0);
  Shape shape = batched.shape().slice(1, batched.rank());
  shape.back() = shape.back() * batched.shape()[0];
  return reshape(permuteAxes(batched, order), shape);
}

// Undoes that, to give examples of `shape`.
Value outOfLastAxis(const Value& merged, Dim size, Shape shape) {
  const int last = shape.size() - 1;
  shape.insert(last, size);
  Axes order = firstAxes(shape.size());
  order.erase(last);
  order.insert(0, last);
  return permuteAxes(reshape(merged, shape), order);
}

Value intoFirstAxis(const Value& batched) {
  Shape shape = batched.shape().slice(1, batched.rank());
  shape[0] = shape[0] * batched.shape()[0];
  return reshape(batched, shape);
}

class Rules {
 public:
  Rules(const Node& node, const Values& inputs, Dim size)
      : node_(node), inputs_(inputs), size_(size), shape_(behind(size, node.shape)) {}

  Value apply() const {
    switch (node_.kind) {
      case Kind::Map:
      case Kind::Relu:
        return elementwise();
      case Kind::After:
        return makeAfter(each(0), given(1));
      case Kind::WindowGradient:
        return packed(0);
      case Kind::Check:
        return makeCheck(node_.as<prim::Check>().requirement, packed(0));
      case Kind::Reduce:
        return overAxes(node_.as<prim::Reduce>());
      case Kind::ArgReduce:
        return overAxes(node_.as<prim::ArgReduce>());
      case Kind::Scan:
        return alongAxis(node_.as<prim::Scan>());
      case Kind::Fft:
        return alongAxis(node_.as<prim::Fft>());
      case Kind::Sort:
        return makeSort(node_.as<prim::Sort>(), packed(0), shape_.back());
      case Kind::Assemble:
        return assemble();
      case Kind::MatMul:
        return product();
      case Kind::Convolution:
        return convolution();
      case Kind::Attention:
        return makeAttention(node_.as<prim::Attention>(), eachFrom(0));
      case Kind::Gather:
        return gather();
      case Kind::Scatter:
        return scatter();
      case Kind::SortedSearch:
        return search();
      case Kind::BinCount:
        return binCount();
      case Kind::Solver:
        return solver();
      case Kind::Decomposition:
        return makeDecomposition(node_.as<prim::Decomposition>().method, inputs_[0]);
      // One draw for all, which depends on each example's own.
      case Kind::Random:
        return makeRandom(node_.as<prim::Random>().distribution, node_.dtype, shape_,
                          makeReduce({Opcode::Add, {0}}, inputs_[0]), shared(1));
      // The product that reads it packs again.
      case Kind::Pack:
        return {};
      // These read only what has run, or are one party's.
      case Kind::Cache:
      case Kind::TruePositions:
      // The pass itself deals with these, or they have no input.
      case Kind::Loop:
        LAZULI_READINGS(LAZULI_KIND_CASE)
        LAZULI_ARGUMENTS(LAZULI_KIND_CASE) break;
    }
    fail(ErrorCode::InvalidArgument, "{} cannot be mapped", nameOf(node_.kind));
  }

 private:
  Value shared(int input) const { return Value(node_.inputs[input]); }
  Value given(int input) const { return inputs_[input] ? inputs_[input] : shared(input); }
  Value each(int input) const { return forEachExample(inputs_[input], node_.inputs[input], size_); }
  Value packed(int input) const { return asContiguous(each(input)); }
  // The number of each example, shaped to broadcast against examples of `rank`.
  Value examples(int rank) const { return withExampleRank(makeIota(size_), rank); }

  Value elementwise() const {
    Values held;
    NodeList operands = node_.inputs;
    for (int input = 0; input < operands.size(); ++input) {
      if (!inputs_[input]) continue;
      operands[input] =
          held.emplace_back(withExampleRank(inputs_[input], node_.shape.size())).get();
    }
    return finishNode(node_.withSamePrimitive(), node_.dtype, shape_, operands);
  }

  Value overAxes(auto primitive) const {
    skipBatchAxis(primitive.axes);
    return makeNode(primitive, node_.dtype, shape_, {inputs_[0].get()});
  }

  Value alongAxis(auto primitive) const {
    ++primitive.axis;
    return makeNode(primitive, node_.dtype, shape_, {inputs_[0].get()});
  }

  Value assemble() const {
    std::vector<Part> parts;
    for (int input = 0; input < node_.inputs.size(); ++input) {
      Part& part = parts.emplace_back(partOf(node_, input));
      part.value = each(input);
      part.place.shape.insert(0, size_);
      part.place.strides.insert(0, sizeOf(node_.shape));
    }
    return makeAssemble(shape_, parts);
  }

  // With a shared matrix, the examples are the rows or the columns of one product.
  Value product() const {
    const bool isSingle = node_.shape.size() == 2;
    if (isSingle && !inputs_[1])
      return reshape(matmul(intoFirstAxis(inputs_[0]), shared(1), node_.dtype), shape_);
    if (isSingle && !inputs_[0] && node_.shape[1] == 1) {
      const Value rows = intoFirstAxis(swapAxes(inputs_[1], 1, 2));
      return reshape(matmul(rows, swapAxes(shared(0), 0, 1), node_.dtype), shape_);
    }
    return matmul(given(0), given(1), node_.dtype);
  }

  // Examples with kernels of their own are groups.
  Value convolution() const {
    prim::Convolution geometry = node_.as<prim::Convolution>();
    const auto run = [&](const Value& images, const Value& kernel) {
      return convolve(images, kernel, geometry, node_.shape[1], node_.shape[2]);
    };
    if (!inputs_[1]) return reshape(run(intoFirstAxis(inputs_[0]), shared(1)), shape_);
    if (size_.isSymbolic()) {
      fail(ErrorCode::InvalidArgument,
           "the kernels of a convolution cannot be mapped over the symbolic size {}", size_);
    }
    if (size_ == 0) return broadcast(Operand(0.0).as(node_.dtype), shape_);
    const bool sharesImages = !inputs_[0] && geometry.groups == 1;
    if (!sharesImages) geometry.groups *= size_.value();
    const Value images = sharesImages ? shared(0) : intoLastAxis(each(0));
    return outOfLastAxis(run(images, intoLastAxis(inputs_[1])), size_, node_.shape);
  }

  Values eachFrom(int first) const {
    Values all;
    for (int input = first; input < node_.inputs.size(); ++input) all.push_back(each(input));
    return all;
  }

  Value gather() const {
    Addressing addressing = node_.as<prim::Gather>().addressing;
    if (inputs_[0]) {
      skipBatchAxis(addressing.walkedAxes);
      skipBatchAxis(addressing.indexedAxes);
    }
    addressing.walkedAxes.insert(0, inputs_[0] ? 0 : Addressing::kNone);
    return makeGather(given(0), eachFrom(1), shape_, addressing);
  }

  Value scatter() const {
    auto [combiner, addressing] = node_.as<prim::Scatter>();
    const auto rank =
        static_cast<int>(std::ranges::count(addressing.walkedAxes, Addressing::kNone));
    skipBatchAxis(addressing.walkedAxes);
    skipBatchAxis(addressing.indexedAxes);
    addressing.walkedAxes.insert(0, Addressing::kNone);
    addressing.indexedAxes.push_back(0);
    const Value updates = packed(1);
    Values indices = eachFrom(2);
    indices.push_back(broadcast(examples(rank), updates.shape().slice(0, rank + 1)));
    return makeScatter(combiner, each(0), updates, indices, addressing);
  }

  // Where each example has its own vector, all halve their ranges together.
  Value search() const {
    const auto& search = node_.as<prim::SortedSearch>();
    if (!inputs_[0]) return makeSortedSearch(search, shared(0), packed(1));
    const Dim length = node_.inputs[0]->shape[0];
    const Value values = reshape(each(1), {size_, sizeOf(node_.shape)});
    const auto sortsBefore = [](const Value& a, const Value& b) {
      return where(isNaN(b), binary(Opcode::Equal, a, a), binary(Opcode::Less, a, b));
    };
    Value found = broadcast(Operand(0.0).as(DType::I64), values.shape());
    for (int64_t step = int64_t{1} << 30; step > 0; step /= 2) {
      if (length.isKnownBelow(step)) continue;
      const Value further = binary(Opcode::Minimum, add(found, static_cast<double>(step)), length);
      const Value passed = takeAlong(inputs_[0], sub(further, 1.0), 1);
      found = search.countsEquals ? where(sortsBefore(values, passed), found, further)
                                  : where(sortsBefore(passed, values), further, found);
    }
    return reshape(convert(found, DType::I32), shape_);
  }

  // Each example has its own run of bins. An index that is out of range stays so.
  Value binCount() const {
    const Dim length = node_.shape[0];
    const Value indices = each(0);
    const Value inside = resolveIndices(binary(Opcode::Maximum, indices, 0.0), length);
    const Value moved =
        where(binary(Opcode::Less, indices, 0.0), indices, add(inside, mul(examples(1), length)));
    const Value weights = inputs_.size() > 1 ? intoFirstAxis(packed(1)) : Value();
    return reshape(makeBinCount(intoFirstAxis(moved), weights, size_ * length), shape_);
  }

  // A shared matrix is factored once, for the columns of all examples.
  Value solver() const {
    const auto& solver = node_.as<prim::Solver>();
    if (inputs_[0]) return makeSolver(solver, inputs_[0], inputs_.size() > 1 ? each(1) : Value());
    const Value columns = makeSolver(solver, shared(0), intoLastAxis(inputs_[1]));
    return outOfLastAxis(columns, size_, node_.shape);
  }

  const Node& node_;
  const Values& inputs_;
  Dim size_;
  Shape shape_;
};

}  // namespace

Values batchOperation(const Node& node, const Values& inputs, Dim size) {
  const Value result = Rules(node, inputs, size).apply();
  return resultTypesOf(node).empty() ? Values{result} : resultsOf(result);
}

Value forEachExample(const Value& batched, Node* shared, Dim size) {
  return batched ? batched : broadcast(Value(shared), behind(size, shared->shape));
}

Value withExampleRank(Value batched, int rank) {
  while (batched.rank() <= rank) batched = unsqueeze(batched, 1);
  return batched;
}

}  // namespace lazuli::batching
