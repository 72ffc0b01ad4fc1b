// Running products and determinants of contiguous c128, which no real operations give.
#include "core/cpu/jobs/serial_job.h"
#include "core/kernels/elementwise/complex.h"

namespace lazuli::cpu {
namespace {

using kernels::multiplyComplex;
using C128 = simd::F64;

class ComplexScanJob final : public SerialJob {
 public:
  explicit ComplexScanJob(const Routine& routine) : SerialJob(routine) {
    const int axis = routine.as<prim::Scan>().axis;
    inner_ = static_cast<Index>(Layout::rowMajor(routine.shape).strides[axis].value());
    plane_ = inner_ * static_cast<Index>(routine.shape[axis].value());
  }

 private:
  void runPiece(const Memory& memory, Index first, Index last) const override {
    const auto* const factors =
        reinterpret_cast<const C128*>(elementOf(routine_.inputs[0], memory));
    auto* const products = reinterpret_cast<C128*>(memory.buffers[routine_.output]);
    for (Index at = first; at < last; ++at) {
      products[at] =
          at % plane_ < inner_ ? factors[at] : multiplyComplex(factors[at], products[at - inner_]);
    }
  }

  Index inner_;
  Index plane_;
};

double largerPart(C128 z) { return std::max(std::abs(z[0]), std::abs(z[1])); }

// Of the power of two that brings a size near 1, or 0 where none does.
int exponentOf(double size) { return size > 0 && size < INFINITY ? std::ilogb(size) : 0; }

C128 shifted(C128 z, int exponent) {
  return C128{std::ldexp(z[0], exponent), std::ldexp(z[1], exponent)};
}

// Elimination with partial pivoting, a few pivots in each phase. The determinant's power of two is
// kept apart until the end, so that it overflows only if the result does.
class ComplexDeterminantJob final : public Job {
 public:
  explicit ComplexDeterminantJob(const Routine& routine)
      : input_(routine.inputs[0]),
        output_(routine.output),
        n_(static_cast<Index>(input_.layout.shape.back().value())),
        area_(int64_t{n_} * n_ + 1),
        pivots_{n_, ceilDiv(16 * kUnitElements, area_)},
        matrices_{countOf(routine.shape), ceilDiv(kUnitElements, area_ * (n_ + 1))} {
    phases = std::max<int64_t>(1, pivots_.count());
    workspaceBytes = matrices_.total * area_ * int64_t{sizeof(C128)};
    cost = static_cast<double>(matrices_.total * area_) * n_;
  }

  int64_t begin(int64_t /*phase*/, const Memory& /*memory*/) const override {
    return matrices_.count();
  }

  void run(int64_t phase, int64_t unit, const Memory& memory,
           std::byte* /*scratch*/) const override {
    for (int64_t matrix = matrices_.first(unit); matrix < matrices_.last(unit); ++matrix) {
      C128* const a = reinterpret_cast<C128*>(memory.workspace) + matrix * area_;
      // It follows the matrix.
      int& exponent = *reinterpret_cast<int*>(a + area_ - 1);
      C128& determinant = reinterpret_cast<C128*>(memory.buffers[output_])[matrix];
      if (phase == 0) {
        determinant = C128{1, 0};
        exponent =
            load(a, reinterpret_cast<const C128*>(elementOf(input_, memory, matrix * (area_ - 1))));
      }
      for (auto k = static_cast<Index>(pivots_.first(phase)); k < pivots_.last(phase); ++k) {
        determinant = multiplyComplex(determinant, eliminate(a, k));
        const int shift = exponentOf(largerPart(determinant));
        determinant = shifted(determinant, -shift);
        exponent += shift;
      }
      if (phase + 1 == phases) determinant = shifted(determinant, exponent);
    }
  }

 private:
  // Scales each row to a peak near 1. Returns the exponent that this takes from the determinant.
  int load(C128* to, const C128* from) const {
    int total = 0;
    for (Index row = 0; row < n_; ++row, to += n_, from += n_) {
      double peak = 0;
      for (Index column = 0; column < n_; ++column) peak = std::max(peak, largerPart(from[column]));
      const int shift = exponentOf(peak);
      for (Index column = 0; column < n_; ++column) to[column] = shifted(from[column], -shift);
      total += shift;
    }
    return total;
  }

  // Clears column `k` below its pivot. Returns that, negated if two rows were exchanged.
  C128 eliminate(C128* a, Index k) const {
    const Index count = n_ - k;
    C128* const top = a + k * n_ + k;
    C128* best = top;
    for (Index row = 1; row < count; ++row) {
      if (largerPart(top[row * n_]) > largerPart(*best)) best = top + row * n_;
    }
    std::swap_ranges(top, top + (best == top ? 0 : count), best);
    const int shift = exponentOf(largerPart(*top));
    const C128 pivot = shifted(*top, -shift);
    const double square = pivot[0] * pivot[0] + pivot[1] * pivot[1];
    const C128 inverse = C128{pivot[0], -pivot[1]} / (square == 0 ? 1 : square);
    for (Index row = 1; row < count; ++row) {
      C128* const below = top + row * n_;
      kernels::subtractComplexMultiple(
          below + 1, top + 1, multiplyComplex(shifted(*below, -shift), inverse), count - 1);
    }
    return best == top ? *top : -*top;
  }

  Access input_;
  BufferId output_;
  Index n_;
  int64_t area_;
  Pieces pivots_;
  Pieces matrices_;
};

}  // namespace

std::unique_ptr<Job> makeComplexScanJob(const Routine& routine) {
  return std::make_unique<ComplexScanJob>(routine);
}

std::unique_ptr<Job> makeComplexDeterminantJob(const Routine& routine) {
  return std::make_unique<ComplexDeterminantJob>(routine);
}

}  // namespace lazuli::cpu
