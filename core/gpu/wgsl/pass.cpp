#include "core/gpu/wgsl/pass.h"

#include <algorithm>

#include "core/base/arithmetic.h"
#include "core/base/error.h"

namespace lazuli::wgsl {
namespace {

// Shaders count in i32.
constexpr int64_t kMaxPositions = int64_t{1} << 30;
// What aligning a window's two ends can add to it.
constexpr int64_t kAlignmentSlack = 256 + 16;

}  // namespace

std::vector<Access*> Pass::accesses() {
  std::vector<Access*> all;
  for (Kernel* kernel : {&body, &epilogue}) {
    for (Access& load : kernel->loads) all.push_back(&load);
  }
  for (std::optional<Access>* access : {&positions, &valueOutput, &positionOutput}) {
    if (access->has_value()) all.push_back(&access->value());
  }
  return all;
}

void Pass::simplify() {
  Shape& sizes = body.shape;
  const std::vector<Access*> all = accesses();
  for (int axis = sizes.size() - (isProduct ? 4 : 1); axis >= 0; --axis) {
    const int groupEnd = axis < keptAxes ? keptAxes - (isProduct ? 2 : 0) : sizes.size();
    const bool merges =
        axis + 1 < groupEnd && std::ranges::all_of(all, [&](const Access* access) {
          return access->layout.strides[axis] == access->layout.strides[axis + 1] * sizes[axis + 1];
        });
    if (!merges && sizes[axis] != 1) continue;
    if (merges) sizes[axis + 1] = sizes[axis + 1] * sizes[axis];
    sizes.erase(axis);
    for (Access* access : all) {
      access->layout.strides.erase(axis);
      access->layout.shape = sizes;
    }
    if (axis < keptAxes) --keptAxes;
  }
}

Integers Pass::fitBoxes(Integers size, const Limits& limits, int64_t parts) {
  Box box{Integers(size.size(), 0), std::move(size)};
  // Halves the axis that contributes most. Multiples of four keep vector loads aligned.
  const auto halve = [&](auto weightOf) {
    int widest = 0;
    for (int axis = 1; axis < box.size.size(); ++axis) {
      if (weightOf(axis) > weightOf(widest)) widest = axis;
    }
    int64_t& length = box.size[widest];
    length = length > 8 ? roundUp(ceilDiv(length, 2), 4) : ceilDiv(length, 2);
  };
  for (const Access* access : accesses()) {
    if (access->buffer < 0) continue;
    const bool isOutput =
        (valueOutput && access == &*valueOutput) || (positionOutput && access == &*positionOutput);
    const int64_t room =
        (limits.bindingBytes - kAlignmentSlack) / bytesOf(access->dtype) - (isOutput ? parts : 0);
    if (room < 1)
      fail(ErrorCode::LimitExceeded, "the GPU's bindings are too small for shape {}", shape());
    for (Span span(*access, box); span.end - span.first > room; span = Span(*access, box)) {
      halve([&](int axis) {
        return (box.size[axis] - 1) * std::abs(access->layout.strides[axis].value());
      });
    }
  }
  // A product does far more for each position that it counts, but must not outlast a watchdog.
  const auto positions = [&] {
    double count = 1;
    for (int axis = 0; axis < box.size.size(); ++axis) count *= static_cast<double>(box.size[axis]);
    return count / (isProduct ? 256 : 1);
  };
  while (positions() > kMaxPositions) halve([&](int axis) { return box.size[axis]; });
  return box.size;
}

Span::Span(const Access& access, const Box& box) : origin(access.layout.offset.value()) {
  int64_t below = 0;
  int64_t above = 0;
  for (int axis = 0; axis < box.size.size(); ++axis) {
    const int64_t stride = access.layout.strides[axis].value();
    origin += box.start[axis] * stride;
    (stride < 0 ? below : above) += (box.size[axis] - 1) * stride;
  }
  first = origin + below;
  end = origin + above + 1;
}

}  // namespace lazuli::wgsl
