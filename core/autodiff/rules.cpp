#include "core/autodiff/rules.h"

#include "core/autodiff/linalg_rules.h"
#include "core/base/error.h"
#include "core/ops/indexing.h"

namespace lazuli::autodiff {

Value inputGradient(const Value& node, const Value& g, int input) {
  switch (node->kind) {
    case Kind::Map:
      return mapGradient(node, g, input);
    case Kind::Reduce:
    case Kind::ScaledSum:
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

}  // namespace lazuli::autodiff
