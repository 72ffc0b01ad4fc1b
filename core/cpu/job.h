// Work with concrete sizes, cut into units for the pool.
#pragma once

#include <memory>
#include <vector>

#include "core/base/arithmetic.h"
#include "core/plan/plan.h"

namespace lazuli::cpu {

class Patch;

// Where one run keeps its data.
struct Memory {
  std::byte* const* buffers;  // by BufferId
  std::byte* workspace;       // shared by the threads, for the length of the job
  const Dim* offsets;         // for reads of positions, which have no buffer to alias
};

// Elements in a unit of light work: enough to hide the cost of claiming it, and few enough to share
// out evenly and to let an asynchronous run pause.
inline constexpr int64_t kUnitElements = 1 << 16;

// A job runs as phases in order, and a phase as units in any order and at once. It holds nothing
// that belongs to one run, so that overlapping runs can share it. Buffers may move between units,
// so it keeps no address in its workspace.
class Job {
 public:
  virtual ~Job() = default;

  // Returns the phase's number of units. It runs on the calling thread, and may do brief work
  // there.
  virtual int64_t begin(int64_t phase, const Memory& memory) const = 0;
  virtual void run(int64_t phase, int64_t unit, const Memory& memory, std::byte* scratch) const = 0;

  // Of a job that changes parts of its output: adds what it would overwrite in `data`.
  virtual void saveOverwritten(Patch& /*patch*/, const std::byte* /*data*/,
                               const Memory& /*memory*/) const {}

  int64_t patchBytes = 0;  // the most that it adds
  int64_t phases = 1;
  int64_t scratchBytes = 0;  // for each thread, for the length of a unit
  int64_t workspaceBytes = 0;
  double cost = 0;  // roughly in elements touched; only progress reports use it
};

using Jobs = std::vector<std::unique_ptr<Job>>;

// A count cut into equal pieces, of which the last may be short.
struct Pieces {
  int64_t total = 0;
  int64_t size = 1;

  int64_t count() const { return ceilDiv(total, size); }
  int64_t first(int64_t piece) const { return piece * size; }
  int64_t last(int64_t piece) const { return std::min(total, first(piece) + size); }
  Index length(int64_t piece) const { return static_cast<Index>(last(piece) - first(piece)); }
};

// Lays out the parts of a scratch area, each on its own cache lines and with room to read past it.
class ScratchLayout {
 public:
  int64_t add(int64_t bytes) { return std::exchange(bytes_, bytes_ + roundUp(bytes + 64, 64)); }
  int64_t bytes() const { return bytes_; }

 private:
  int64_t bytes_ = 0;
};

inline int64_t countOf(const Shape& shape) { return sizeOf(shape).value(); }

// Where an element of a contiguous input is.
inline const std::byte* elementOf(const Access& input, const Memory& memory, int64_t position = 0) {
  return offsetBy(memory.buffers[input.buffer],
                  (input.layout.offset.value() + position) * bytesOf(input.dtype));
}

// One for each kind of routine, with sizes bound. Only those that check something take an empty
// output.
std::unique_ptr<Job> makeMatMulJob(const Routine& routine, const Kernel* epilogue,
                                   const Selection* selection = nullptr);
std::unique_ptr<Job> makePackJob(const Routine& routine);
std::unique_ptr<Job> makeScanJob(const Routine& routine);
std::unique_ptr<Job> makeSortJob(const Routine& routine);
std::unique_ptr<Job> makeGatherJob(const Routine& routine);
std::unique_ptr<Job> makeConvolutionJob(const Routine& routine, const Kernel* epilogue);
// Null unless the kernel is logic on stored masks alone.
std::unique_ptr<Job> makeMaskJob(const Kernel& kernel);
std::unique_ptr<Job> makeWindowGradientJob(const Routine& routine);
std::unique_ptr<Job> makeAttentionJob(const Routine& routine);
std::unique_ptr<Job> makeLinalgJob(const Routine& routine);
std::unique_ptr<Job> makeFftJob(const Routine& routine);
std::unique_ptr<Job> makeRandomJob(const Routine& routine);
std::unique_ptr<Job> makeSortedSearchJob(const Routine& routine);
std::unique_ptr<Job> makeBinCountJob(const Routine& routine);
std::unique_ptr<Job> makeTruePositionsJob(const Routine& routine);
std::unique_ptr<Job> makeCheckJob(const Routine& routine);
std::unique_ptr<Job> makeComplexScanJob(const Routine& routine);
std::unique_ptr<Job> makeComplexDeterminantJob(const Routine& routine);
// The output already holds the operand.
std::unique_ptr<Job> makeScatterJob(const Routine& routine);

std::unique_ptr<Job> makeCopyJob(const Access& from, BufferId to, const Layout& place);
// Copies all but `place`, whose rows are contiguous and ascend. Null if they are too short for
// that.
std::unique_ptr<Job> makeBorderJob(const Access& from, BufferId to, const Access& place);
std::unique_ptr<Job> makeMapJob(const Kernel& kernel);
// Null if the place's runs are too short to compute straight into.
std::unique_ptr<Job> makeMapJob(const Kernel& kernel, const Access& place);
std::unique_ptr<Job> makeReduceJob(const Kernel& kernel, DType result);
// Null if the rows are too long to gain from it. The step's locals then need buffers.
std::unique_ptr<Job> makeRowJob(const Step& step, const std::vector<Buffer>& buffers);

}  // namespace lazuli::cpu
