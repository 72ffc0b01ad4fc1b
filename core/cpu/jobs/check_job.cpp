// Fails a run at the first element that breaks a requirement.
#include "core/cpu/jobs/serial_job.h"
#include "core/kernels/fault.h"
#include "core/kernels/linalg/stages.h"

namespace lazuli::cpu {
namespace {

std::pair<ErrorCode, const char*> breachOf(Requirement requirement) {
  switch (requirement) {
    case Requirement::QuantileInRange:
      return {ErrorCode::InvalidArgument,
              "quantile: q must be from 0 to 1, but element {} of {} is not"};
    case Requirement::EdgesAscend:
      return {ErrorCode::InvalidArgument,
              "histogram: the edges must ascend, but edges {} and {} do not"};
    case Requirement::Sorted:
      return {ErrorCode::InvalidArgument,
              "searchSorted: the vector must ascend, but elements {} and {} do not"};
    case Requirement::CountFits:
      return {ErrorCode::LimitExceeded,
              "sum: count {} of {} does not fit an i32; cast the bools to i64 first"};
    case Requirement::FarFromSingular:
      return {ErrorCode::SingularMatrix, kernels::kSingularInGradient};
    case Requirement::HasRank:
      return {ErrorCode::InvalidArgument, "matrixRank: matrix {} of {} holds NaN or infinity"};
    case Requirement::DistinctValues:
      return {ErrorCode::SingularMatrix,
              "grad: the vectors of eig, eigh or svd, and a defective matrix's values, have no "
              "gradient where, to rounding, two values are equal, or s is 0"};
    case Requirement::KnotsAscend:
      return {ErrorCode::InvalidArgument, "interp: xp must ascend, but elements {} and {} do not"};
    case Requirement::WeightsHaveSum:
      return {ErrorCode::DivisionByZero, "average: the weights of result {} of {} add up to 0"};
    case Requirement::MagnitudeFits:
      break;
  }
  return {ErrorCode::LimitExceeded,
          "maxAbs: result {} of {} does not fit its dtype; cast to a wider one first"};
}

class CheckJob final : public SerialJob {
 public:
  using SerialJob::SerialJob;

 private:
  void runPiece(const Memory& memory, Index first, Index last) const override {
    const std::byte* const holds = elementOf(routine_.inputs[0], memory);
    const auto at =
        static_cast<Index>(std::find(holds + first, holds + last, std::byte{0}) - holds);
    if (at == last) return;
    const Requirement requirement = routine_.as<prim::Check>().requirement;
    const bool isOfPairs = requirement == Requirement::EdgesAscend ||
                           requirement == Requirement::Sorted ||
                           requirement == Requirement::KnotsAscend;
    const auto [code, pattern] = breachOf(requirement);
    kernels::fault.report(code, pattern, at, isOfPairs ? at + 1 : pieces_.total);
  }
};

}  // namespace

std::unique_ptr<Job> makeCheckJob(const Routine& routine) {
  return std::make_unique<CheckJob>(routine);
}

}  // namespace lazuli::cpu
