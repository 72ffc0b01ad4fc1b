// Random numbers and statistics.
#include "bindings/operations.h"
#include "core/ops/checked.h"
#include "core/ops/random.h"
#include "core/ops/statistics.h"

namespace lazuli::bindings {
namespace {

using namespace ops;

Over overFrom(Arguments a, int first) { return {a[first].axes(), a[first + 1].flag("keepDims")}; }
Value weightsOf(Argument weights) {
  return weights.tag() == Tag::Absent ? Value() : weights.value("the weights");
}

Value required(Arguments a, Requirement requirement) {
  return requiring(a[0].value(), requirement, a[1].value());
}

// clang-format off
constexpr Operation kStatisticsOperations[] = {
    OPERATION("uniform", uniform(a[0].operand(), a[1].shape(), a[2].number("low"), a[3].number("high"), a[4].dtype(DType::F64))),
    OPERATION("normal", normal(a[0].operand(), a[1].shape(), a[2].number("mean"), a[3].number("std"), a[4].dtype(DType::F64))),
    OPERATION("integers", integers(a[0].operand(), a[1].shape(), a[2].scalar("low"), a[3].scalar("high"), a[4].dtype(DType::I64))),
    OPERATION("permutation", permutation(a[0].operand(), a[1].dim("the count"))),

    OPERATION("quantile", quantile(a[0].value(), a[1].operand("q"), overFrom(a, 2))),
    OPERATION("median", median(a[0].value(), overFrom(a, 1))),
    OPERATION("nanSum", nanSum(a[0].value(), overFrom(a, 1))),
    OPERATION("nanMean", nanMean(a[0].value(), overFrom(a, 1))),
    OPERATION("searchSorted", searchSorted(a[0].value(), a[1].operand("the values"), a[2].flag(""))),
    OPERATION("checkedAsSorted", checkedAsSorted(a[0].value(), a[1].operand().as(DType::I32))),
    OPERATION("bincount", bincount(a[0].value(), a[1].dim("the length"), weightsOf(a[2]))),
    OPERATION("histogram", histogram(a[0].value(), a[1].value(), weightsOf(a[2]))),
    OPERATION("truePositions", truePositions(a[0].value(), a[1].dim(""))),
    OPERATION("requiringKnotsAscend", required(a, Requirement::KnotsAscend)),
    OPERATION("requiringWeightsHaveSum", required(a, Requirement::WeightsHaveSum)),
};
// clang-format on

}  // namespace

Operations statisticsOperations() { return kStatisticsOperations; }

}  // namespace lazuli::bindings
