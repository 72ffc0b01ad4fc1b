// Creation, layout, elementwise operations, reductions, ordering, products and indexing.
#include "bindings/descriptions.h"
#include "bindings/operations.h"
#include "core/graph/lineage.h"
#include "core/graph/node.h"
#include "core/ops/creation.h"
#include "core/ops/elementwise.h"
#include "core/ops/indexing.h"
#include "core/ops/join.h"
#include "core/ops/layout.h"
#include "core/ops/matmul.h"
#include "core/ops/ordering.h"
#include "core/ops/reduce.h"
#include "core/ops/slice.h"
#include "core/runtime/skeleton.h"

namespace lazuli::bindings {
namespace {

using namespace ops;

int64_t axisOr(Argument axis, int64_t otherwise) { return axis.integer("the axis", otherwise); }
Over over(Arguments a) { return {a[1].axes(), a[2].flag("keepDims")}; }
double ddof(Argument ddof) { return ddof.tag() == Tag::Absent ? 0 : ddof.number("ddof"); }

Range range(Argument item) {
  if (item.tag() == Tag::Null) return {};
  if (item.tag() == Tag::Text) return Range::parse(item.text(""));
  if (item.tag() == Tag::Value || item.tag() == Tag::Other)
    item.reject("a range",
                "a number, an array, a string or null (masks and indices go to at and withAt)");
  if (!item.isList())
    return Range::single(item.dim("a range that is not an array, a string or null"));
  Range span;
  int count = 0;
  item.forEach("", [&](Argument bound) {
    if (++count == 3 && !bound.isMissing()) span.step = bound.integer("a range's step");
    if (count < 3 && !bound.isMissing())
      (count == 1 ? span.start : span.stop) = bound.dim("a range's bound");
  });
  if (count < 2 || count > 3)
    item.reject("a range",
                "[start, stop] or [start, stop, step], not another length (give at and withAt a "
                "list of indices as a tensor or a typed array)");
  return span;
}

SmallVector<Range, 3> ranges(Argument list) {
  SmallVector<Range, 3> result;
  list.forEach("the ranges", [&](Argument item) { result.push_back(range(item)); });
  return result;
}

// One width, one pair, or a pair for each axis.
Dims padWidths(Argument widths) {
  if (!widths.isList()) return Dims(2, widths.dim("the widths"));
  Dims result;
  int bare = 0;
  widths.forEach("", [&](Argument item) {
    const Dims pair = item.isList() ? item.dims("") : Dims{item.dim("a width")};
    if (item.isList() && pair.size() != 2)
      item.reject("each axis's widths", "[before, after], not another length");
    bare += item.isList() ? 0 : 1;
    result.append(pair);
  });
  if (bare > 0 && (bare != 2 || result.size() != 2))
    widths.reject("the widths", "one [before, after], or one for each axis");
  return result;
}

// From argument `first` on.
WindowSpec windowSpec(Arguments a, int first) {
  return {a[first].integers("the spec's window dims"),
          a[first + 1].integers("the spec's dropped dims"),
          a[first + 2].integers("the spec's index map"), a[first + 3].integer("indexVectorDim")};
}

Built withValues(const Value& x, const Value& indices, int64_t axis) {
  return {takeAlong(x, indices, axis), indices};
}

Value slotFrom(Arguments a) {
  Value slot = makeSlot(a[1].dtype(), a[0].shape());
  slot->isNumber = a[2].flag("");
  return slot;
}

// clang-format off
constexpr Operation kTensorOperations[] = {
    OPERATION("slot", slotFrom(a)),
    OPERATION("restore", restoreTensor(a)),
    OPERATION("compose", a[0].skeleton().compose(a[1].values("the operands"))),
    OPERATION("toPromise", alias(a[0].value())),

    OPERATION("zeros", full(a[0].shape(), 0.0, a[1].dtype(DType::F64))),
    OPERATION("ones", full(a[0].shape(), 1.0, a[1].dtype(DType::F64))),
    OPERATION("full", full(a[0].shape(), a[1].operand("the value"), a[2].dtype(DType::F64))),
    OPERATION("arange", arange(a[0].operand("start"), a[1].operand("stop"), a[2].scalar("step"), a[3].dtype(DType::F64))),
    OPERATION("linspace", linspace(a[0].number("start"), a[1].number("stop"), a[2].dim("count"), a[3].flag("endpoint"), a[4].dtype(DType::F64))),
    OPERATION("eye", eye(a[0].dim("the size"), a[1].dim("columns"), a[2].integer("k"), a[3].dtype(DType::F64))),

    OPERATION("view", view(a[0].value(), a[1].shape())),
    OPERATION("reshape", reshape(a[0].value(), a[1].shape())),
    OPERATION("asContiguous", asContiguous(a[0].value())),
    OPERATION("transpose", transpose(a[0].value(), a[1].axes())),
    OPERATION("broadcast", broadcast(a[0].value(), a[1].shape())),
    OPERATION("slice", slice(a[0].value(), ranges(a[1]))),
    OPERATION("flip", flip(a[0].value(), a[1].axes())),
    OPERATION("squeeze", squeeze(a[0].value(), a[1].axes())),
    OPERATION("unsqueeze", unsqueeze(a[0].value(), a[1].integer("the axis"))),
    OPERATION("slidingWindow", slidingWindow(a[0].value(), a[1].dim("the size"), axisOr(a[2], -1), a[3].integer("step", 1))),
    OPERATION("pad", pad(a[0].value(), padWidths(a[1]), a[2].operand("the value"), a[3].text("mode"))),
    OPERATION("tile", tile(a[0].value(), a[1].dims("the counts"))),
    OPERATION("withSlice", withSlice(a[0].value(), ranges(a[1]), a[2].operand("the values"))),
    OPERATION("concat", concat(a[0].values("the list"), axisOr(a[1], 0))),
    OPERATION("stack", stack(a[0].values("the list"), axisOr(a[1], 0))),

    OPERATION("cast", cast(a[0].value(), a[1].dtype())),
    OPERATION("bitcast", bitcast(a[0].value(), a[1].dtype())),
    OPERATION("where", where(a[0].value(), a[1].operand(), a[2].operand())),
    OPERATION("greater", binary(Opcode::Less, a[1].operand(), a[0].value())),
    OPERATION("greaterEqual", binary(Opcode::LessEqual, a[1].operand(), a[0].value())),
    OPERATION("relu", relu(a[0].value())),
    OPERATION("isNaN", isNaN(a[0].value())),
    OPERATION("isFinite", isFinite(a[0].value())),
    OPERATION("clamp", clamp(a[0].value(), a[1].operand("min"), a[2].operand("max"))),
    OPERATION("clampMin", binary(Opcode::Maximum, a[0].value(), a[1].operand("min"))),
    OPERATION("clampMax", binary(Opcode::Minimum, a[0].value(), a[1].operand("max"))),

    OPERATION("sum", sum(a[0].value(), over(a))),
    OPERATION("prod", prod(a[0].value(), over(a))),
    OPERATION("mean", mean(a[0].value(), over(a))),
    OPERATION("max", max(a[0].value(), over(a))),
    OPERATION("min", min(a[0].value(), over(a))),
    OPERATION("maxAbs", maxAbs(a[0].value(), over(a))),
    OPERATION("any", any(a[0].value(), over(a))),
    OPERATION("all", all(a[0].value(), over(a))),
    OPERATION("logSumExp", logSumExp(a[0].value(), over(a))),
    OPERATION("variance", variance(a[0].value(), over(a), ddof(a[3]))),
    OPERATION("std", standardDeviation(a[0].value(), over(a), ddof(a[3]))),
    OPERATION("argmax", argmax(a[0].value(), over(a))),
    OPERATION("argmin", argmin(a[0].value(), over(a))),
    OPERATION("maxWithIndices", {max(a[0].value(), over(a)), argmax(a[0].value(), over(a))}),
    OPERATION("minWithIndices", {min(a[0].value(), over(a)), argmin(a[0].value(), over(a))}),
    OPERATION("softmax", softmax(a[0].value(), axisOr(a[1], -1))),
    OPERATION("logSoftmax", logSoftmax(a[0].value(), axisOr(a[1], -1))),

    OPERATION("cumsum", scan(Opcode::Add, a[0].value(), axisOr(a[1], -1))),
    OPERATION("cumprod", scan(Opcode::Mul, a[0].value(), axisOr(a[1], -1))),
    OPERATION("cummax", scan(Opcode::Maximum, a[0].value(), axisOr(a[1], -1))),
    OPERATION("cummin", scan(Opcode::Minimum, a[0].value(), axisOr(a[1], -1))),
    OPERATION("sort", sort(a[0].value(), axisOr(a[1], -1), a[2].flag("descending"))),
    OPERATION("argsort", argsort(a[0].value(), axisOr(a[1], -1), a[2].flag("descending"))),
    OPERATION("sortWithIndices", withValues(a[0].value(), argsort(a[0].value(), axisOr(a[1], -1), a[2].flag("descending")), axisOr(a[1], -1))),
    OPERATION("topk", topk(a[0].value(), a[1].dim("k"), axisOr(a[2], -1), a[3].flag("smallest"))),
    OPERATION("argtopk", argtopk(a[0].value(), a[1].dim("k"), axisOr(a[2], -1), a[3].flag("smallest"))),
    OPERATION("topkWithIndices", withValues(a[0].value(), argtopk(a[0].value(), a[1].dim("k"), axisOr(a[2], -1), a[3].flag("smallest")), axisOr(a[2], -1))),

    OPERATION("matmul", matmul(a[0].value(), a[1].operand(), a[2].tag() == Tag::Absent ? std::nullopt : std::optional(a[2].dtype()))),
    OPERATION("take", take(a[0].value(), a[1].operand("the indices"), axisOr(a[2], 0))),
    OPERATION("takeAt", takeAt(a[0].value(), a[1].values(""), a[2].integers(""), a[3].integer(""))),
    OPERATION("resolveIndices", resolveIndices(a[0].value(), a[1].dim(""))),
    OPERATION("takeAlong", takeAlong(a[0].value(), a[1].operand("the indices"), a[2].integer("the axis"))),
    OPERATION("oneHot", oneHot(a[0].value(), a[1].dim("the depth"), a[2].dtype(DType::F64))),
    OPERATION("gather", gather(a[0].value(), a[1].operand("the indices"), windowSpec(a, 2), a[6].dims("sliceSizes"))),
    OPERATION("scatter", scatter(a[0].value(), a[1].operand("the indices"), a[2].operand("the updates"), windowSpec(a, 3), a[7].text("combine"))),
    OPERATION("asNumber", asNumber(a[0].value())),
};
// clang-format on

}  // namespace

Operations tensorOperations() { return kTensorOperations; }

}  // namespace lazuli::bindings
