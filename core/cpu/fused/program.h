// A kernel lowered for the CPU: calls to precompiled loops, run over one cache-sized block at a
// time.
#pragma once

#include <vector>

#include "core/cpu/jit/generated_loop.h"
#include "core/cpu/job.h"
#include "core/kernels/layout/walk.h"
#include "core/kernels/simd/loop.h"

namespace lazuli::cpu {

// Values live in numbered locations, each a block: the loads, the output, then registers.
struct Call {
  kernels::Loop loop;
  LaneOperation operation;
  int width;  // of the result's elements
};

struct Load {
  BufferId buffer;
  int width;
  kernels::Walk walk;
  int64_t cacheOffset;
  // Only without a buffer.
  int offsetArgument;
  // For a transposed source: how many elements to transpose at once, ahead of their use.
  Index readAhead = 0;
  // One value throughout any block.
  bool isUniform = false;
};

class Program {
 public:
  // What an operation such as exp costs, in additions.
  static constexpr int64_t kSlowWeight = 8;
  // Shorter rows are quicker gathered into blocks than read in place by a generated loop.
  static constexpr int64_t kShortestSweptRow = 24;
  enum class Use : uint8_t {
    StoreInOrder,  // writes the output, mostly moving forwards through the positions
    StoreAnywhere,
    ReduceInOrder,  // leaves its result in lanes
    ReduceAnywhere,
  };

  // Positions count in row-major order of the kernel's axes taken in `order`, if one is given.
  // `place` is where `Evaluator::store` puts them, in contiguous rows, if not one after another.
  Program(const Kernel& kernel, Use use, const Axes& order = {},
          const kernels::Walk* place = nullptr);

  // Counts work towards generating code for this program. Only while no thread is running it.
  void expect(int64_t elements) const;

  // Lets `Evaluator::prefetch` take effect, for elements of `width` bytes. It must then be called.
  void allowPrefetch(int width) const { prefetchedWidth_ = width; }

  // Says that its float results are only ever added up, in runs of `length`. See `sumsSpans`.
  void allowSumming(int64_t length) { summedLength_ = length; }

  // A power of two, and at least a reduction's span.
  Index block() const { return block_; }
  int64_t size() const { return size_; }
  int64_t scratchBytes() const { return scratch_.bytes(); }
  // Whether its arithmetic takes longer than its memory traffic.
  bool isSlow() const { return weight_ >= kSlowWeight; }
  bool readsAheadIn(BufferId buffer) const;
  // How many positions make a good unit of work.
  int64_t unitElements() const;
  // The load, if the program does nothing but read it.
  const Load* plainLoad() const {
    return calls_.empty() && loads_[0].buffer != kNoBuffer ? loads_.data() : nullptr;
  }

 private:
  friend class Evaluator;

  // Consecutive calls, and the generated loop that does them all in one pass, if there is one.
  struct Segment {
    int first;
    int last;
    const GeneratedLoop* generated;
  };

  void lower(const Kernel& kernel, bool stores);
  void assignRegisters(bool stores);
  void generate() const;
  bool generateSweep() const;
  bool sweepSums() const { return summedLength_ > 0 && rowLength_ % summedLength_ == 0; }
  int outputLocation() const { return static_cast<int>(loads_.size()); }

  std::vector<Load> loads_;
  std::optional<kernels::Walk> place_;
  std::vector<Call> calls_;
  int registers_ = 0;
  int resultLocation_ = 0;
  int64_t size_;
  // The shortest run after which some load jumps. Long rows are read in place, by blocks that stop
  // where they do. Short ones are gathered, a whole number of them at a time.
  int64_t rowLength_;
  bool stopsAtRows_;

  int64_t summedLength_ = 0;

  Index block_ = 0;
  int64_t weight_ = 0;
  ScratchLayout scratch_;
  int64_t cursorsOffset_ = 0;
  int64_t registersOffset_ = 0;
  int64_t registerBytes_ = 0;

  mutable std::vector<Segment> segments_;
  mutable bool isGenerated_ = false;
  mutable int64_t elementsSeen_ = 0;
  // With those of other programs that make the same calls, whatever their sizes.
  int64_t* elementsSeenByAll_;
  mutable int prefetchedWidth_ = 0;
  // One loop for all the calls, which reads every load in place. It needs no blocks, and takes many
  // rows in a call.
  mutable const GeneratedLoop* sweep_ = nullptr;
};

// A program's state on one thread. It lives in the program's scratch, and allocates nothing.
class Evaluator {
 public:
  Evaluator(const Program& program, const Memory& memory, std::byte* scratch);

  // From now on, element 0 of `buffer` counts as being at `address`.
  void relocate(BufferId buffer, const std::byte* address);

  // Wasm has no prefetch, but a generated loop can read memory that is about to be needed, so that
  // the misses hide behind its arithmetic. `address` is the element to read at position 0.
  void prefetch(const std::byte* address) { prefetched_ = address; }

  // An evaluator whose results, f32 or f64, are multiplied by `factor` in `block`. It interprets,
  // and applies the factor of a square before squaring. The two share their scratch.
  Evaluator scaled(double factor, DType dtype, std::byte* block) const;

  // For at most a block of positions. Returns the results, which last until the next call.
  const std::byte* evaluate(int64_t position, Index count, std::byte* out = nullptr);
  // If so, `evaluate` gives the total of each span of each run, and no more than a block of those.
  // It must start where a span does, and end where a span or a run does.
  bool sumsSpans() const { return sweep_ != nullptr && program_->sweepSums(); }
  // Where a plain load's elements lie, if they are contiguous from `position` on; otherwise null.
  const std::byte* inPlace(int64_t position, int64_t count) const;
  // Stores any range of positions. `out` is the address of position 0.
  void store(std::byte* out, int64_t first, int64_t last);

  struct Cursor {
    const std::byte* base;
    std::byte* cache;
    // What the cache holds: a position for a load that reads ahead, otherwise a source offset.
    int64_t cachedFrom;
    Index cachedCount;
    // What a load without a buffer adds to its positions.
    int32_t shift;
  };

 private:
  const std::byte* fetch(const Load& load, Cursor& cursor, int64_t position, Index count) const;
  void interpret(const Program::Segment& segment, Index count) const;
  void sweep(std::byte* out, int64_t first, int64_t last, const kernels::Walk* place = nullptr);
  const std::byte* interpretScaled(Index count) const;

  struct Scaling {
    double factor;
    DType dtype;
    std::byte* block;  // null if there is no scaling
  };

  const Program* program_;
  Location* locations_;
  Cursor* cursors_;
  const std::byte* prefetched_ = nullptr;
  GeneratedLoop::Function sweep_;
  Scaling scaling_{};
};

}  // namespace lazuli::cpu
