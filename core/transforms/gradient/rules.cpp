#include "core/transforms/gradient/rules.h"

#include "core/base/error.h"
#include "core/graph/lineage.h"
#include "core/ops/complex.h"
#include "core/ops/elementwise.h"
#include "core/ops/indexing.h"
#include "core/ops/reduce.h"
#include "core/transforms/gradient/linalg_rules.h"

namespace lazuli::autodiff {

bool isBitcast(const Node& node) {
  if (node.kind == Kind::View) return node.dtype != originOf(node)->dtype;
  return isMap(node, Opcode::Bitcast);
}

Value innerProduct(const Value& a, const Value& b) {
  return ops::sum(ops::realPart(ops::mul(a, ops::conjugate(b))), {});
}

Value inputGradient(const Value& node, const Value& g, int input) {
  switch (node->kind) {
    case Kind::Map:
      return mapGradient(node, g, input);
    case Kind::Relu:
      // By the result, so that what went in need not be kept.
      return ops::where(ops::binary(Opcode::Equal, node, 0.0), 0.0, g);
    case Kind::After:
      return makeAfter(g, inputOf(node, 1));
    case Kind::WindowGradient:
      return g;
    case Kind::Reduce:
      return reduceGradient(node, g);
    case Kind::Scan:
      // The rule multiplies by slopes, where a complex gradient needs their conjugates.
      return ops::conjugate(scanGradient(node, ops::conjugate(g)));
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
    case Kind::Solver:
      return solverGradient(node, g, input);
    case Kind::Fft:
      return fftGradient(node, g);
    case Kind::BinCount:
      return ops::take(g, inputOf(node, 0), 0);
    // These have no float result, or no float input.
    case Kind::ArgReduce:
    case Kind::SortedSearch:
    case Kind::TruePositions:
    case Kind::Check:
    case Kind::Iota:
    case Kind::Random:
    // The pass itself deals with these, or no path leads to them.
    case Kind::View:
    case Kind::Result:
    case Kind::Decomposition:
    case Kind::Attention:
    case Kind::Loop:
    case Kind::Cache:
    case Kind::Pack:
      LAZULI_ARGUMENTS(LAZULI_KIND_CASE) break;
  }
  fail(ErrorCode::InvalidArgument, "{} has no gradient", nameOf(node->kind));
}

Value inputGradient(const Value& node, const Values& g, int /*input*/) {
  if (node->kind == Kind::Decomposition) return decompositionGradient(node, g);
  fail(ErrorCode::InvalidArgument, "{} has no gradient", nameOf(node->kind));
}

}  // namespace lazuli::autodiff
