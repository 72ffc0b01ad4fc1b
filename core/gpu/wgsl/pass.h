// The work of one shader over concrete sizes, before it is cut to fit a device.
#pragma once

#include <optional>
#include <vector>

#include "core/plan/plan.h"

namespace lazuli::wgsl {

// In an epilogue, a load from this "buffer" is the value that the pass has just computed.
inline constexpr BufferId kIncoming = -2;

struct Limits {
  int64_t bindingBytes = 0;
  int bindings = 0;        // for data
  int64_t workgroups = 0;  // along one axis
};

// A part of a pass's shape.
struct Box {
  Integers start;
  Integers size;
};

// Every access has the pass's shape, whose first `keptAxes` axes are the output's. A product's are
// [...batch, m, n], with k as its one reduced axis, and its body loads just the two operands.
struct Pass {
  int keptAxes = 0;
  bool isProduct = false;
  Kernel body;
  std::optional<Reduction> reduction;
  // For a scaled sum: what the whole total is multiplied by.
  float factor = 1;
  // For an arg reduction: each element's position. For the partial results of a scaled sum: whether
  // each has been scaled yet.
  std::optional<Access> positions;
  Kernel epilogue;
  // The value, the position, or for such partial results both.
  std::optional<Access> valueOutput;
  std::optional<Access> positionOutput;

  const Shape& shape() const { return body.shape; }
  DType bodyDType() const { return isProduct ? DType::F32 : body.dtypeOf(body.valueCount() - 1); }

  std::vector<Access*> accesses();
  // Drops axes of size 1, and merges those that continue each other in every access.
  void simplify();
  // Shrinks `size` until no access spans more than one binding in a box of that size. An output
  // takes up `parts` elements at each of its positions.
  Integers fitBoxes(Integers size, const Limits& limits, int64_t parts);
};

// The elements that an access touches within a box: from `first` up to `end`.
struct Span {
  int64_t origin;  // of the box's first position
  int64_t first;
  int64_t end;

  Span(const Access& access, const Box& box);
};

}  // namespace lazuli::wgsl
