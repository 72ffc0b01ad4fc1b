#include "core/autodiff/gradient.h"

#include <algorithm>

#include "core/autodiff/linalg_rules.h"
#include "core/autodiff/rules.h"
#include "core/base/error.h"
#include "core/graph/lineage.h"
#include "core/graph/order.h"
#include "core/ops/elementwise.h"
#include "core/ops/indexing.h"
#include "core/ops/layout.h"

namespace lazuli::autodiff {
namespace {

using Step = Derivation::Step;

bool isStop(const Node& node) {
  return node.kind == Kind::View && derivationOf(node).step == Step::Stop;
}

// What a node was made from. A view's base and a product's panels only repeat another input.
NodeList operandsOf(const Node& node) {
  if (node.kind == Kind::View) return isStop(node) ? NodeList() : NodeList{originOf(node)};
  const bool isProduct = node.kind == Kind::MatMul || node.kind == Kind::Convolution;
  return isProduct ? node.inputs.slice(0, 2) : node.inputs;
}

bool isBitcast(const Node& node) {
  if (node.kind == Kind::View) return node.dtype != originOf(node)->dtype;
  return node.kind == Kind::Map && node.opcode == Opcode::Bitcast;
}

Value inputGradient(const Value& node, const Value& g, int input) {
  switch (node->kind) {
    case Kind::Map: {
      const Value whole = mapGradient(node, g, input);
      return whole ? sumToShape(whole, node->inputs[input]->shape) : whole;
    }
    case Kind::Reduce:
      return reduceGradient(node, g);
    case Kind::Scan:
      return scanGradient(node, g);
    case Kind::Sort:
      return sortGradient(node, g);
    case Kind::Gather:
      return gatherGradient(node, g);
    case Kind::Scatter:
      return scatterGradient(node, g, input);
    case Kind::Assemble:
      return assembleGradient(node, g, input);
    case Kind::MatMul:
      return productGradient(inputOf(node, 0), inputOf(node, 1), g, input);
    case Kind::Convolution:
      return convolutionGradient(node, g, input);
    case Kind::Linalg:
      return linalgGradient(node, g, input);
    case Kind::Fft:
      return fftGradient(node, g);
    case Kind::Search:  // the one with a float result is a weighted bincount
      return ops::take(g, inputOf(node, 0), 0);
    default:  // a slot with inputs
      fail(ErrorCode::InvalidArgument, "a value that passes between parties has no gradient");
  }
}

class Differentiation {
 public:
  Differentiation(const Value& loss, const Values& values)
      : values_(values), order_(orderGraph(std::span(&loss, 1))), states_(order_.size()) {
    for (const Value& value : values) {
      if (isInOrder(*value, order_)) stateOf(*value).isWanted = true;
    }
    findDependents();
    findPaths();
    if (stateOf(*loss).varies) stateOf(*loss).sum = filled(loss.shape(), 1, loss.dtype());
  }

  Values run() && {
    for (size_t position = order_.size(); position-- > 0;) {
      const Value node(order_[position]);
      State& state = stateOf(*node);
      if (!state.placements.empty())
        accumulate(*node, sumOfPlacements(node.shape(), std::move(state.placements)));
      if (!state.sum || node.shape().contains(0)) continue;
      if (node->kind == Kind::View) {
        throughView(node, state.sum);
      } else {
        // Once, however many parts take their gradients from it.
        const bool hasParts = node->kind == Kind::Assemble;
        throughOperation(node, hasParts ? ops::asContiguous(state.sum) : state.sum);
      }
    }
    Values results;
    for (const Value& value : values_) {
      const Value& sum = stateOf(*value).sum;
      const Value g = sum ? sum : filled(value.shape(), 0, value.dtype());
      const bool isPlain =
          layoutOf(g).isContiguous() && offsetOf(*g) == 0 && baseOf(*g)->kind != Kind::Constant;
      // The reshape makes each a value of its own, and never a run-time number.
      results.push_back(ops::reshape(isPlain ? g : makeCopy(g), value.shape()));
    }
    return results;
  }

 private:
  struct State {
    bool isWanted = false;
    // Whether it is computed from a wanted value at all, and whether by floats alone.
    bool depends = false;
    bool varies = false;
    // The same two, for the loss being computed from it.
    bool isReached = false;
    bool isOnPath = false;
    Value sum;
    // The gradients of its slices, kept apart so that many can share one array of zeros.
    std::vector<Placement> placements;
  };

  State& stateOf(const Node& node) { return states_[node.position]; }

  void findDependents() {
    for (const Node* node : order_) {
      State& state = stateOf(*node);
      state.depends = state.varies = state.isWanted;
      for (const Node* operand : operandsOf(*node)) {
        state.depends |= stateOf(*operand).depends;
        state.varies |= stateOf(*operand).varies && isFloat(node->dtype);
      }
    }
  }

  void findPaths() {
    states_.back().isReached = states_.back().isOnPath = true;
    for (size_t position = order_.size(); position-- > 0;) {
      const Node& node = *order_[position];
      const State& state = stateOf(node);
      if (state.isOnPath) checkPassable(node);
      if (state.isWanted && values_.size() == 1) continue;
      for (const Node* operand : operandsOf(node)) {
        stateOf(*operand).isReached |= state.isReached;
        stateOf(*operand).isOnPath |= state.isOnPath && isFloat(operand->dtype);
      }
    }
    for (size_t index = 0; index < values_.size(); ++index) {
      const Value& value = values_[index];
      if (isInOrder(*value, order_) && stateOf(*value).isReached) continue;
      fail(ErrorCode::InvalidArgument,
           "the loss is not computed from value {}, of {}{}; a Tensor and stopGradient() end the "
           "path",
           index, value.dtype(), value.shape());
    }
  }

  void checkPassable(const Node& node) {
    const bool isData = node.kind == Kind::Input;
    // Whether or not it has run, since afterwards nothing says what it was computed from.
    if (node.kind == Kind::Cache || (isData && node.attributes.contains(kWasCache))) {
      fail(ErrorCode::InvalidArgument,
           "the loss has a cache() of {}{} beneath it; remove that, or end the path with "
           "snapshot() or stopGradient()",
           node.dtype, node.shape);
    }
    if (isBitcast(node) && stateOf(*operandsOf(node)[0]).depends)
      fail(ErrorCode::InvalidArgument, "bitcast has no gradient");
    if (!isData || node.attributes.empty()) return;
    for (size_t index = 0; index < values_.size(); ++index) {
      const Node& base = *baseOf(*values_[index]);
      if (base.kind != Kind::Input || !node.attributes.contains(base.storage->id())) continue;
      fail(ErrorCode::InvalidArgument,
           "a composed skeleton has frozen a result of value {}; give it that value by a slot",
           index);
    }
  }

  bool needsGradient(const Node& node) { return stateOf(node).varies && !node.shape.contains(0); }

  void accumulate(const Node& node, const Value& g) {
    Value& sum = stateOf(node).sum;
    const Value term = ops::convert(g, node.dtype);
    sum = sum ? ops::add(sum, term) : term;
  }

  void throughView(const Value& view, const Value& g) {
    const auto [step, details] = derivationOf(*view);
    const Node* origin = originOf(*view);
    if (step == Step::Stop || !needsGradient(*origin)) return;
    if (step == Step::Select) {
      const Layout place{view.shape(), details.slice(1, details.size()), details[0]};
      return stateOf(*origin).placements.push_back({g, place});
    }
    if (step != Step::Unknown) return accumulate(*origin, viewGradient(view, g));
    // Any layout can be read against a row-major origin, and the base at least is one.
    for (; !layoutOf(*origin).isContiguous(); origin = originOf(*origin)) {
      if (stateOf(*origin).isWanted) {
        fail(ErrorCode::InvalidArgument,
             "an operation on a strided value of shape {} has no gradient; use asContiguous()",
             origin->shape);
      }
    }
    Layout layout = layoutOf(view);
    layout.offset = layout.offset - offsetOf(*origin);
    accumulate(*origin, sumAtPositions(g, layout, origin->shape));
  }

  void throughOperation(const Value& node, const Value& g) {
    const NodeList operands = operandsOf(*node);
    for (int input = 0; input < operands.size(); ++input) {
      if (!needsGradient(*operands[input])) continue;
      if (node->kind == Kind::MatMul && input == 1 && throughSharedMatrix(node, g)) continue;
      // Both operands of a square have the same gradient.
      const bool isSquare =
          node->kind == Kind::Map && node->opcode == Opcode::Mul && operands[0] == operands[1];
      const Value term = inputGradient(node, g, input);
      if (term) accumulate(*operands[input], isSquare ? ops::add(term, term) : term);
      if (isSquare) return;
    }
  }

  // A matrix that a whole batch shares gets one tall product, and not a sum of many.
  bool throughSharedMatrix(const Value& product, const Value& g) {
    const Node& b = *product->inputs[1];
    if (b.kind != Kind::View || derivationOf(b).step != Step::Broadcast || stateOf(b).isWanted)
      return false;
    const Value matrix(originOf(b));
    if (matrix.shape() != b.shape.slice(b.shape.size() - 2, b.shape.size())) return false;
    const auto tall = [](const Value& x) {
      return ops::reshape(x, {sizeOf(x.shape().slice(0, x.rank() - 1)), x.shape().back()});
    };
    accumulate(*matrix, productGradient(tall(inputOf(product, 0)), matrix, tall(g), 1));
    return true;
  }

  const Values& values_;
  std::vector<Node*> order_;
  std::vector<State> states_;  // by position
};

}  // namespace

Values gradients(const Value& loss, const Values& values) {
  if (!isFloat(loss.dtype()) || loss.size() != 1) {
    fail(ErrorCode::InvalidArgument, "the loss must be one float, got {}{}", loss.dtype(),
         loss.shape());
  }
  for (const Value& value : values) {
    if (isFloat(value.dtype())) continue;
    fail(ErrorCode::UnsupportedDType, "only floats have gradients, got {}{}; cast it first",
         value.dtype(), value.shape());
  }
  return Differentiation(loss, values).run();
}

}  // namespace lazuli::autodiff
