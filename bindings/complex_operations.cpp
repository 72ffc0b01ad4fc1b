// The parts of complex values, and which other operations take such values.
#include "bindings/operations.h"
#include "core/base/text.h"
#include "core/ops/complex.h"

namespace lazuli::bindings {
namespace {

using namespace ops;

// Any other refuses them. Many would run, and be wrong: a variance would lack its conjugate.
// Opcodes need no entry, since `ops::complexUnary` and `ops::complexBinary` refuse what they lack.
constexpr std::string_view kTakingComplex =
    " slot restore compose iterate toPromise zeros ones full eye view reshape asContiguous"
    " transpose broadcast slice flip squeeze unsqueeze slidingWindow pad tile withSlice concat"
    " stack cast bitcast where isNaN isFinite sum prod mean any all cumsum cumprod nanSum nanMean"
    " matmul einsum take takeAlong takeAt oneHot gather scatter grad stopGradient solve inv det"
    " fft ifft rfft irfft real imag conj angle vmap jvp jacobian requiringWeightsHaveSum ";

// clang-format off
constexpr Operation kComplexOperations[] = {
    OPERATION("complex", complexOf(a[0].operand("the real part"), a[1].operand("the imaginary part"))),
    OPERATION("real", realPart(a[0].value())),
    OPERATION("imag", imaginaryPart(a[0].value())),
    OPERATION("conj", conjugate(a[0].value())),
    OPERATION("angle", angle(a[0].value())),
};
// clang-format on

}  // namespace

Operations complexOperations() { return kComplexOperations; }

void admitComplex(DType dtype) {
  if (!isComplex(dtype) || operationBeingBuilt.empty()) return;
  if (kTakingComplex.find(formatText(" {} ", operationBeingBuilt)) == std::string_view::npos)
    refuseComplex(dtype);
}

}  // namespace lazuli::bindings
