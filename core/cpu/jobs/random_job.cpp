// Fills a tensor with random numbers, a batch at a time.
#include "core/cpu/job.h"
#include "core/graph/node.h"
#include "core/kernels/elementwise/random.h"
#include "core/kernels/simd/simd.h"

namespace lazuli::cpu {
namespace {

kernels::RandomFiller fillerFor(Distribution distribution, bool isWide) {
  using namespace kernels;
  if (distribution == Distribution::UpTo)
    return isWide ? randomUpTo<uint64_t> : randomUpTo<uint32_t>;
  if (distribution == Distribution::Uniform)
    return isWide ? randomUniform<double> : randomUniform<float>;
  return isWide ? randomNormal<double> : randomNormal<float>;
}

class RandomJob final : public Job {
 public:
  explicit RandomJob(const Routine& routine)
      : draw_(routine.inputs[0].buffer),
        largest_(routine.inputs[1].buffer),
        output_(routine.output),
        width_(bytesOf(routine.dtype)),
        fill_(fillerFor(routine.as<prim::Random>().distribution, width_ == 8)),
        units_{countOf(routine.shape), kUnitElements / 4} {
    cost = 4 * static_cast<double>(units_.total);
  }

  int64_t begin(int64_t /*phase*/, const Memory& /*memory*/) const override {
    return units_.count();
  }

  void run(int64_t /*phase*/, int64_t unit, const Memory& memory,
           std::byte* /*scratch*/) const override {
    alignas(16) uint64_t batch[kernels::kRandomBatch];
    for (int64_t at = units_.first(unit); at < units_.last(unit); at += kernels::kRandomBatch) {
      const auto count =
          static_cast<Index>(std::min<int64_t>(kernels::kRandomBatch, units_.last(unit) - at));
      fill_(batch, simd::load<kernels::Draw>(memory.buffers[draw_]), static_cast<Index>(at), count,
            simd::load<uint64_t>(memory.buffers[largest_]));
      std::memcpy(offsetBy(memory.buffers[output_], at * width_), batch, count * width_);
    }
  }

 private:
  BufferId draw_;
  BufferId largest_;
  BufferId output_;
  int width_;
  kernels::RandomFiller fill_;
  Pieces units_;
};

}  // namespace

std::unique_ptr<Job> makeRandomJob(const Routine& routine) {
  return std::make_unique<RandomJob>(routine);
}

}  // namespace lazuli::cpu
