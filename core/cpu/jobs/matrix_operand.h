// The last two axes of an input, and where each matrix of its batch starts.
#pragma once

#include "core/cpu/job.h"
#include "core/kernels/layout/walk.h"
#include "core/kernels/matmul/matrix.h"

namespace lazuli::cpu {

class MatrixOperand {
 public:
  MatrixOperand() = default;
  MatrixOperand(const Access& input, DType element)
      : buffer_(input.buffer),
        batches_(input.layout.axes(0, input.layout.rank() - 2)),
        conversion_(input.dtype, element) {
    // The stride of an axis of size 1 is arbitrary, and must not hide a contiguous operand.
    const auto strideOf = [&](int axis, Index otherwise) {
      return input.layout.shape[axis] == 1 ? otherwise
                                           : static_cast<Index>(input.layout.strides[axis].value());
    };
    const int last = input.layout.rank() - 1;
    strides_ = {strideOf(last - 1, 1), strideOf(last, 1)};
  }

  kernels::Matrix matrix(const Memory& memory, int64_t batch) const {
    const int64_t offset = batches_.locate(batch).offset;
    return {offsetBy(memory.buffers[buffer_], offset * conversion_.fromWidth()), strides_,
            &conversion_};
  }

  kernels::TileStrides strides() const { return strides_; }
  const kernels::Walk& batches() const { return batches_; }

 private:
  BufferId buffer_ = kNoBuffer;
  kernels::Walk batches_;
  kernels::TileStrides strides_{};
  kernels::Conversion conversion_;
};

}  // namespace lazuli::cpu
