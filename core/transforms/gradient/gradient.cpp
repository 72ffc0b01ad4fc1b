#include "core/transforms/gradient/gradient.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/graph/ancestry.h"
#include "core/graph/lineage.h"
#include "core/graph/order.h"
#include "core/ops/elementwise.h"
#include "core/ops/layout.h"
#include "core/transforms/gradient/long_sum.h"
#include "core/transforms/gradient/rules.h"
#include "core/transforms/gradient/singularities.h"

namespace lazuli::autodiff {
namespace {

using Form = Derivation::Form;

// The terms of a gradient, or of a reach.
struct Terms {
  LongSum sum;
  // Those from slices, kept apart so that many can share one array of zeros.
  std::vector<Part> parts;

  void add(const Value& term, const Node& node) { sum.add(ops::convert(term, node.dtype)); }

  Value total(const Node& node) && {
    if (!parts.empty()) add(sumOfParts(node.shape, std::move(parts)), node);
    return sum.total();
  }
};

class Differentiation {
 public:
  Differentiation(const Value& loss, const Values& values)
      : values_(values), order_(orderGraph(std::span(&loss, 1))), states_(order_.size()) {
    for (const Value& value : values) {
      if (isInOrder(*value, order_)) stateOf(*value).isWanted = true;
    }
    findDependents();
    findPaths();
    if (!stateOf(*loss).varies) return;
    stateOf(*loss).gradient.add(filled(loss.shape(), 1, loss.dtype()), *loss);
    stateOf(*loss).isWhollyReached = true;
  }

  void checkAllUsed() {
    for (size_t index = 0; index < values_.size(); ++index) {
      const Value& value = values_[index];
      if (isInOrder(*value, order_) && stateOf(*value).isUsed) continue;
      fail(ErrorCode::InvalidArgument,
           "the loss is not computed from value {}, of {}{}; a Tensor and stopGradient() end the "
           "path",
           index, value.dtype(), value.shape());
    }
  }

  // Nothing stands for zeros.
  Values run() && {
    for (size_t position = order_.size(); position-- > 0;) {
      const Value node(order_[position]);
      State& state = stateOf(*node);
      state.total = std::move(state.gradient).total(*node);
      if (!state.resultTotals.empty()) throughResults(node);
      if (!state.total || node.shape().contains(0)) continue;
      if (node->kind == Kind::Result) {
        collectResult(*node);
        continue;
      }
      const bool hasReach = state.needsReach && !state.isWhollyReached;
      const Value reach = hasReach ? std::move(state.reach).total(*node) : Value();
      node->kind == Kind::View ? throughView(node, reach) : throughOperation(node, reach);
    }
    Values results;
    for (const Value& value : values_)
      results.push_back(isInOrder(*value, order_) ? stateOf(*value).total : Value());
    return results;
  }

 private:
  struct State {
    bool isWanted = false;
    // Whether it is computed from a wanted value at all, and whether by floats alone.
    bool depends = false;
    bool varies = false;
    // The same two, for the loss being computed from it.
    bool isUsed = false;
    bool isOnPath = false;
    // Whether it is on a path that passes no other wanted value.
    bool isNearest = false;
    // See `singularities.h` for these three, and for the reach.
    bool needsReach = false;
    bool isWhollyReached = false;
    bool isBeneathRoot = false;
    Terms gradient;
    Terms reach;
    Value total;
    // In place of `total`, for a node with several results.
    Values resultTotals;
    // The max pool that alone reads it.
    const Node* pool = nullptr;
  };

  State& stateOf(const Node& node) { return states_[node.position]; }

  void findDependents() {
    for (const Node* node : order_) {
      State& state = stateOf(*node);
      state.depends = state.varies = state.isWanted;
      for (const Node* operand : operandsOf(*node)) {
        state.depends |= stateOf(*operand).depends;
        if (!stateOf(*operand).varies || !isInexact(node->dtype)) continue;
        state.varies = true;
        state.needsReach |= stateOf(*operand).needsReach || hasUnboundedSlope(*node);
      }
    }
  }

  void findPaths() {
    states_.back().isUsed = states_.back().isOnPath = states_.back().isNearest = true;
    for (size_t position = order_.size(); position-- > 0;) {
      const Node& node = *order_[position];
      const State& state = stateOf(node);
      if (state.isOnPath) checkPassable(node);
      if (state.isWanted && values_.size() == 1) continue;
      for (const Node* operand : operandsOf(node)) {
        stateOf(*operand).isUsed |= state.isUsed;
        stateOf(*operand).isOnPath |= state.isOnPath && isInexact(operand->dtype);
        stateOf(*operand).isNearest |=
            state.isNearest && !state.isWanted && isInexact(operand->dtype);
        stateOf(*operand).isBeneathRoot |= state.isBeneathRoot || mayBeRoot(node);
      }
    }
  }

  void checkPassable(const Node& node) {
    // Beneath a wanted value, a cache matters only if it hides another. One that has run has an
    // ancestry to say so.
    const bool hidesValue = node.kind == Kind::Cache && stateOf(*node.inputs[0]).depends;
    if ((node.kind == Kind::Cache || node.wasCache) && (stateOf(node).isNearest || hidesValue)) {
      fail(ErrorCode::InvalidArgument,
           "the loss has a cache() of {}{} beneath it; remove that, or end the path with "
           "snapshot() or stopGradient()",
           node.dtype, node.shape);
    }
    if (isBitcast(node) && stateOf(*operandsOf(node)[0]).depends)
      fail(ErrorCode::InvalidArgument, "bitcast has no gradient");
    for (size_t index = 0; node.ancestry != nullptr && index < values_.size(); ++index) {
      if (!node.ancestry->includes(*values_[index])) continue;
      fail(
          ErrorCode::InvalidArgument,
          "the loss has beneath it a {}{} that was already computed from value {}, as by a "
          "compiled function or a skeleton, so its share of the gradient is lost; call grad inside "
          "compile, or end the path with stopGradient()",
          node.dtype, node.shape, index);
    }
  }

  bool needsGradient(const Node& node) { return stateOf(node).varies && !node.shape.contains(0); }

  // A Map's terms have its own shape, to which the input may have been broadcast.
  void accumulate(const Node& input, const Value& term, const Value& reach) {
    State& state = stateOf(input);
    state.gradient.add(sumToShape(term, input.shape), input);
    state.isWhollyReached |= !reach;
    if (reach && state.needsReach) state.reach.add(sumToShape(reach, input.shape), input);
  }

  void throughView(const Value& view, Value reach) {
    const Form form = derivationOf(*view).form;
    const Node* origin = originOf(*view);
    if (form == Form::Stop || !needsGradient(*origin)) return;
    // Any layout can be read against a row-major origin, and the base at least is one.
    for (; form == Form::Unknown && !layoutOf(*origin).isContiguous(); origin = originOf(*origin)) {
      if (stateOf(*origin).isWanted) {
        fail(ErrorCode::InvalidArgument,
             "an operation on a strided value of shape {} has no gradient; use asContiguous()",
             origin->shape);
      }
    }
    State& state = stateOf(*origin);
    Value g = stateOf(*view).total;
    if (form == Form::Peaked) g = balancedAtPeak(view, g, derivationOf(*view).axes[0]);
    if (const Node* pool = stateOf(*view).pool)
      g = poolGradient(view, g, *pool, stateOf(*pool).total);
    addThroughView(view, *origin, g, state.gradient);
    if (!state.needsReach) return;
    const bool selects = form == Form::Select || form == Form::Window || form == Form::Unknown;
    if (!reach && selects) reach = filled(view.shape(), 1, view.dtype());
    state.isWhollyReached |= !reach;
    if (reach) addThroughView(view, *origin, reach, state.reach);
  }

  static void addThroughView(const Value& view, const Node& origin, const Value& g, Terms& terms) {
    const Derivation& derivation = derivationOf(*view);
    if (derivation.form == Form::Select) {
      const auto [offset, varies] = derivation.offset;
      return terms.parts.push_back({g, {view.shape(), derivation.strides, offset}, varies});
    }
    if (derivation.form != Form::Unknown) return terms.add(viewGradient(view, g), origin);
    Layout layout = layoutOf(view);
    layout.offset = layout.offset - offsetOf(origin);
    terms.add(sumAtPositions(g, layout, origin.shape), origin);
  }

  void collectResult(const Node& result) {
    const Node& source = *result.inputs[0];
    Values& totals = stateOf(source).resultTotals;
    totals.resize(resultTypesOf(source).size());
    Value& total = totals[result.as<prim::Result>().index];
    total = total ? ops::add(total, stateOf(result).total) : stateOf(result).total;
  }

  // Its rule differentiates a graph of its own, for all its inputs at once.
  void throughSubgraph(const Value& node) {
    Axes needed;
    for (int input = 0; input < node->inputs.size(); ++input) {
      if (needsGradient(*node->inputs[input])) needed.push_back(input);
    }
    if (needed.empty()) return;
    const State& state = stateOf(*node);
    const Values terms = node->kind == Kind::Loop ? loopGradients(node, state.resultTotals, needed)
                                                  : attentionGradients(node, state.total, needed);
    // That has ordered other graphs.
    renumber(order_);
    for (const int input : needed) {
      if (terms[input]) accumulate(*node->inputs[input], terms[input], {});
    }
  }

  void throughResults(const Value& node) {
    if (node->kind == Kind::Loop) return throughSubgraph(node);
    for (int input = 0; input < node->inputs.size(); ++input) {
      if (!needsGradient(*node->inputs[input])) continue;
      accumulate(*node->inputs[input], inputGradient(node, stateOf(*node).resultTotals, input), {});
    }
  }

  void throughOperation(const Value& node, Value reach) {
    if (node->kind == Kind::Attention) return throughSubgraph(node);
    const State& state = stateOf(*node);
    Value g = state.isBeneathRoot ? withoutZeroNorms(node, state.total) : state.total;
    if (node->kind == Kind::Assemble && state.needsReach)
      reach = ops::asContiguous(reach ? reach : filled(node.shape(), 1, node.dtype()));
    // Once, however many parts take their gradients from it.
    if (node->kind == Kind::Assemble) g = ops::asContiguous(g);
    if (const Node* images = pooledBy(*node); images != nullptr && g.get() == state.total.get())
      stateOf(*images).pool = node.get();
    const bool isUnbounded = hasUnboundedSlope(*node);
    const bool isProduct = isMap(*node, Opcode::Mul);
    const NodeList operands = operandsOf(*node);
    for (int input = 0; input < operands.size(); ++input) {
      const Node& operand = *operands[input];
      if (!needsGradient(operand)) continue;
      if (node->kind == Kind::MatMul && input == 1 && throughSharedMatrix(node, g)) continue;
      Value term = inputGradient(node, g, input);
      if (!term) continue;
      const bool isMasked = isProduct && isUnbounded && !stateOf(*operands[1 - input]).varies;
      const bool needsReach = stateOf(operand).needsReach;
      // A mask's zero hides nothing in its own product, but for a root's infinite slope.
      const bool guards = isUnbounded && (reach || state.isBeneathRoot);
      const Value termReach =
          guards || needsReach ? inputReach(node, reach, input, isMasked) : Value();
      if (guards && termReach) term = zeroWins(termReach, term);
      if (state.isBeneathRoot) term = withoutZeroSquares(node, term);
      // Both operands of a square have the same gradient.
      const bool isSquare = isProduct && operands[0] == operands[1];
      accumulate(operand, isSquare ? ops::add(term, term) : term, termReach);
      if (isSquare) return;
    }
  }

  // A matrix that a whole batch shares gets one tall product, and not a sum of many.
  bool throughSharedMatrix(const Value& product, const Value& g) {
    const Node& b = *product->inputs[1];
    if (b.kind != Kind::View || derivationOf(b).form != Form::Broadcast || stateOf(b).isWanted)
      return false;
    const Value matrix(originOf(b));
    if (matrix.shape() != b.shape.slice(b.shape.size() - 2, b.shape.size())) return false;
    const auto tall = [](const Value& x) {
      return ops::reshape(x, {sizeOf(x.shape().slice(0, x.rank() - 1)), x.shape().back()});
    };
    accumulate(*matrix, productGradient(tall(inputOf(product, 0)), matrix, tall(g), 1), {});
    return true;
  }

  const Values& values_;
  std::vector<Node*> order_;
  std::vector<State> states_;  // by position
};

}  // namespace

Values gradients(const Value& loss, const Values& values) {
  if (isComplex(loss.dtype()))
    fail(ErrorCode::UnsupportedDType, "the loss must be real, got {}", loss.dtype());
  if (!isFloat(loss.dtype()) || loss.size() != 1) {
    fail(ErrorCode::InvalidArgument, "the loss must be one float, got {}{}", loss.dtype(),
         loss.shape());
  }
  for (const Value& value : values) {
    if (isInexact(value.dtype())) continue;
    fail(ErrorCode::UnsupportedDType, "only floats have gradients, got {}{}; cast it first",
         value.dtype(), value.shape());
  }
  Differentiation differentiation(loss, values);
  differentiation.checkAllUsed();
  Values results = std::move(differentiation).run();
  for (size_t index = 0; index < values.size(); ++index) {
    const Value& value = values[index];
    results[index] =
        asResult(results[index] ? results[index] : filled(value.shape(), 0, value.dtype()));
  }
  return results;
}

Value asResult(const Value& x) {
  const Kind base = baseOf(*x)->kind;
  const bool isPlain = layoutOf(x).isContiguous() && offsetOf(*x) == 0 && base != Kind::Constant &&
                       base != Kind::Size;
  return ops::reshape(isPlain ? x : makeCopy(x), x.shape());
}

Values gradientsWhereAny(const Value& loss, const Values& values) {
  return Differentiation(loss, values).run();
}

}  // namespace lazuli::autodiff
