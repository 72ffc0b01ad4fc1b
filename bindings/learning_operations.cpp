// Gradients, convolution, pooling, and einsum.
#include "bindings/operations.h"
#include "core/graph/view.h"
#include "core/ops/convolution.h"
#include "core/ops/derived_views.h"
#include "core/ops/einsum.h"
#include "core/ops/matmul.h"
#include "core/transforms/attention.h"
#include "core/transforms/gradient/gradient.h"
#include "core/transforms/gradient/tangents.h"

namespace lazuli::bindings {
namespace {

using namespace ops;

// One number for both axes, or one for each.
Integers forBothAxes(Argument item, const char* what) {
  if (!item.isList()) return Integers(2, item.integer(what, 1));
  Integers pair = item.integers(what);
  if (pair.size() != 2) item.reject(what, "a number or a pair, not another length");
  return pair;
}

std::optional<Integers> windowPadding(Argument padding) {
  if (padding.tag() == Tag::Text) {
    const std::string name = padding.text("");
    if (name == "same") return std::nullopt;
    if (name != "valid") padding.reject("padding", "'valid', 'same', a number or a pair");
    return Integers(4, 0);
  }
  if (!padding.isList()) return Integers(4, padding.integer("padding", 0));
  Integers sides;
  padding.forEach("", [&](Argument axis) { sides.append(forBothAxes(axis, "an axis's padding")); });
  if (sides.size() != 4) padding.reject("padding", "a pair, not another length");
  return sides;
}

// The stride, padding and dilation are the third argument and those after it.
WindowOptions windowOptions(Arguments a) {
  return {forBothAxes(a[2], "stride"), forBothAxes(a[4], "dilation"), windowPadding(a[3])};
}

Integers poolSize(Argument size) {
  if (size.isMissing()) size.reject("the size", "a number or a pair");
  return forBothAxes(size, "the size");
}

// A spec comes as a list of bytes, since it may be longer than a Text item.
std::string specOf(Argument bytes) {
  std::string spec;
  for (const int64_t byte : bytes.integers("the spec")) spec.push_back(static_cast<char>(byte));
  return spec;
}

// `js/nn/attention.ts` has checked the inputs.
Value attention(const prim::Attention& how, const Values& inputs) {
  return inputs[0].dtype() == DType::F64 ? attentionInBands(how, inputs)
                                         : makeAttention(how, inputs);
}

// clang-format off
constexpr Operation kLearningOperations[] = {
    OPERATION("grad", autodiff::gradients(a[0].value("the loss"), a[1].values("the values"))),
    OPERATION("jacobian", autodiff::jacobian(a[0].value("y"), a[1].value("x"))),
    OPERATION("stopGradient", stopGradient(a[0].value())),
    OPERATION("conv2d", conv2d(a[0].value(), a[1].value("the kernel"), windowOptions(a), a[5].integer("groups", 1))),
    OPERATION("maxPool2d", maxPool2d(a[0].value(), poolSize(a[1]), windowOptions(a))),
    OPERATION("avgPool2d", avgPool2d(a[0].value(), poolSize(a[1]), windowOptions(a))),
    OPERATION("attention", attention({a[1].number(""), a[2].integer("") != 0}, a[0].values(""))),
    OPERATION("assuming", guarded(a[0].value(), a[1].dim(""), Guard::Reason::Assumed)),
    OPERATION("pack", packPanels(a[0].value())),
    OPERATION("storedPanels", alias(Value(panelsOf(*a[0].value())))),
    OPERATION("withPanels", withStoredPanels(a[0].value(), a[1].value(), static_cast<int>(a[2].integer("")))),
    OPERATION("einsum", einsum(specOf(a[0]), a[1].values("the operands"))),
    OPERATION("convTranspose2d", convTranspose2d(a[0].value(), a[1].value("the kernel"), windowOptions(a), a[5].integer("groups", 1), forBothAxes(a[6], "outputPadding"))),
};
// clang-format on

}  // namespace

Operations learningOperations() { return kLearningOperations; }

}  // namespace lazuli::bindings
