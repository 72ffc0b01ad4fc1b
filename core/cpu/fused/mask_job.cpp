// Logic on stored masks. It keeps them as bytes, where a program would widen each to a lane.
#include <algorithm>

#include "core/cpu/job.h"
#include "core/kernels/simd/simd.h"

namespace lazuli::cpu {
namespace {

bool isUniform(const Access& load) {
  return std::ranges::all_of(load.layout.strides, [](Dim stride) { return stride == 0; });
}

class MaskJob final : public Job {
  static constexpr Index kBlock = 1024;

 public:
  explicit MaskJob(const Kernel& kernel)
      : kernel_(kernel), units_{countOf(kernel.shape), 4 * kUnitElements} {
    scratchBytes = int64_t{kernel.valueCount()} * kBlock;
    cost = static_cast<double>(units_.total) / 4;
  }

  int64_t begin(int64_t /*phase*/, const Memory& /*memory*/) const override {
    return units_.count();
  }

  void run(int64_t /*phase*/, int64_t unit, const Memory& memory,
           std::byte* scratch) const override {
    const int loads = static_cast<int>(kernel_.loads.size());
    for (int64_t first = units_.first(unit); first < units_.last(unit); first += kBlock) {
      const auto count = static_cast<Index>(std::min<int64_t>(kBlock, units_.last(unit) - first));
      const auto blockOf = [&](int value) -> const std::byte* {
        std::byte* const own = scratch + value * kBlock;
        if (value >= loads) return own;
        const Access& load = kernel_.loads[value];
        if (!isUniform(load)) return elementOf(load, memory, first);
        if (first == units_.first(unit)) std::fill_n(own, kBlock, *elementOf(load, memory));
        return own;
      };
      std::byte* to = scratch + loads * kBlock;
      for (const auto& [opcode, dtype, operands] : kernel_.instructions) {
        // A block has room for a whole last vector.
        if (to + kBlock == scratch + scratchBytes)
          to = offsetBy(memory.buffers[kernel_.output], first);
        combine(opcode, to, blockOf(operands[0]), blockOf(operands[1]), count);
        to += kBlock;
      }
    }
  }

 private:
  static void combine(Opcode opcode, std::byte* to, const std::byte* a, const std::byte* b,
                      Index count) {
    using simd::U32;
    // Or is the sum of the other two.
    const auto keepsAnd = simd::splat<U32>(opcode == Opcode::Xor ? 0 : ~0U);
    const auto keepsXor = simd::splat<U32>(opcode == Opcode::And ? 0 : ~0U);
    for (Index at = 0; at < count; at += 16) {
      const auto x = simd::load<U32>(a + at);
      const auto y = simd::load<U32>(b + at);
      simd::store(to + at, (x & y & keepsAnd) | ((x ^ y) & keepsXor));
    }
  }

  Kernel kernel_;
  Pieces units_;
};

}  // namespace

std::unique_ptr<Job> makeMaskJob(const Kernel& kernel) {
  const auto isStoredMask = [](const Access& load) {
    return load.dtype == DType::Bool && load.buffer != kNoBuffer &&
           (isUniform(load) || load.layout.isContiguous());
  };
  const auto isLogic = [](const Instruction& each) {
    return each.opcode == Opcode::And || each.opcode == Opcode::Or || each.opcode == Opcode::Xor;
  };
  const bool fits = !kernel.instructions.empty() && kernel.valueCount() <= 32 &&
                    std::ranges::all_of(kernel.loads, isStoredMask) &&
                    std::ranges::all_of(kernel.instructions, isLogic);
  return fits ? std::make_unique<MaskJob>(kernel) : nullptr;
}

}  // namespace lazuli::cpu
