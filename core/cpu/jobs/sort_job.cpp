// Sorts and top-k along contiguous rows. Short rows are a thread's own; threads share a long one.
#include <algorithm>
#include <numeric>

#include "core/cpu/executor/thread_pool.h"
#include "core/cpu/job.h"
#include "core/graph/node.h"
#include "core/kernels/sort/partition.h"
#include "core/kernels/sort/top_k.h"

namespace lazuli::cpu {
namespace {

// The longest row that one thread sorts, and the piece of a longer one that a unit takes.
constexpr int64_t kPiece = 1 << 17;

template <typename Key>
class Ordering : public Job {
 protected:
  using Sorter = kernels::Sorter<Key>;
  using Items = typename Sorter::Items;

  // Room for `count` keys, and for their positions if those are tracked.
  struct Room {
    int64_t keys = 0;
    int64_t positions = -1;

    Room() = default;
    Room(ScratchLayout& layout, int64_t count, bool tracksPositions)
        : keys(layout.add(count * int64_t{sizeof(Key)})),
          positions(tracksPositions ? layout.add(count * 4) : -1) {}

    Items in(std::byte* memory) const {
      return {reinterpret_cast<Key*>(offsetBy(memory, keys)),
              positions < 0 ? nullptr : reinterpret_cast<int32_t*>(offsetBy(memory, positions))};
    }
  };

  explicit Ordering(const Routine& routine)
      : options_(routine.as<prim::Sort>()),
        sorter_{infoOf(routine.inputs[0].dtype).kind, options_.descending},
        length_(static_cast<Index>(routine.inputs[0].layout.shape.back().value())),
        kept_(static_cast<Index>(routine.shape.back().value())),
        rows_(countOf(routine.shape) / kept_),
        input_(routine.inputs[0].buffer),
        inputOffset_(routine.inputs[0].layout.offset.value()),
        output_(routine.output) {
    cost = 8 * static_cast<double>(rows_) * length_;
  }

  kernels::TopK<Key> topK() const { return {sorter_}; }

  const Key* valuesOf(const Memory& memory, int64_t row) const {
    return reinterpret_cast<const Key*>(memory.buffers[input_]) + inputOffset_ + row * length_;
  }

  template <typename T>
  T* resultsOf(const Memory& memory, int64_t row) const {
    return reinterpret_cast<T*>(memory.buffers[output_]) + row * kept_;
  }

  Items resultItems(const Memory& memory, int64_t row) const {
    if (options_.givesIndices) return {nullptr, resultsOf<int32_t>(memory, row)};
    return {resultsOf<Key>(memory, row), nullptr};
  }

  // Writes `count` sorted items as the row's results from `first` on.
  void write(const Memory& memory, int64_t row, Items sorted, Index first, Index count) const {
    Key* values = resultsOf<Key>(memory, row) + first;
    if (options_.givesIndices) {
      std::copy_n(sorted.positions, count, resultsOf<int32_t>(memory, row) + first);
    } else if (sorted.positions == nullptr) {
      sorter_.decode(values, sorted.keys, count);
    } else {
      for (Index at = 0; at < count; ++at) values[at] = valuesOf(memory, row)[sorted.positions[at]];
    }
  }

  void restoreZeros(const Memory& memory, int64_t row) const {
    restoreZeros(memory, row, 0, kept_);
  }

  // The results from `first` to `last` hold all of the row's zeros, or none.
  void restoreZeros(const Memory& memory, int64_t row, Index first, Index last) const {
    if (options_.givesIndices) return;
    sorter_.restoreZeros(resultsOf<Key>(memory, row) + first, last - first, valuesOf(memory, row),
                         length_);
  }

  prim::Sort options_;
  Sorter sorter_;
  Index length_;
  Index kept_;
  int64_t rows_;

 private:
  BufferId input_;
  int64_t inputOffset_;
  BufferId output_;
};

template <typename Key>
class ShortRows final : public Ordering<Key> {
  using Base = Ordering<Key>;

 public:
  ShortRows(const Routine& routine, bool selects)
      : Base(routine),
        selects_(selects),
        units_{this->rows_, ceilDiv(kUnitElements / (selects ? 1 : 8), this->length_)} {
    ScratchLayout scratch;
    for (auto& room : rooms_) {
      room = {scratch, selects ? kernels::TopK<Key>::room(this->kept_) : this->length_,
              selects || this->options_.givesIndices};
    }
    this->scratchBytes = scratch.bytes();
  }

  int64_t begin(int64_t /*phase*/, const Memory& /*memory*/) const override {
    return units_.count();
  }

  void run(int64_t /*phase*/, int64_t unit, const Memory& memory,
           std::byte* scratch) const override {
    const auto items = rooms_[0].in(scratch);
    const auto spare = rooms_[1].in(scratch);
    const auto& sorter = this->sorter_;
    const Index length = this->length_;
    if (length <= sorter.kLongestRanked) {
      const int64_t first = units_.first(unit);
      return sorter.sortTinyRows(this->resultItems(memory, first), this->kept_,
                                 this->valuesOf(memory, first), units_.length(unit), length);
    }
    for (int64_t row = units_.first(unit); row < units_.last(unit); ++row) {
      const Key* values = this->valuesOf(memory, row);
      if (!selects_) sorter.encode(items, values, length, 0);
      const auto sorted = selects_
                              ? this->topK().select(items, spare, this->kept_, values, length, 0)
                              : sorter.sort(items, spare, length);
      this->write(memory, row, sorted, 0, this->kept_);
      if (!selects_) this->restoreZeros(memory, row);
    }
  }

 private:
  bool selects_;
  Pieces units_;
  typename Base::Room rooms_[2];
};

// Each piece offers its own best, and a stable sort of the offers gives the row's.
template <typename Key>
class LongSelection final : public Ordering<Key> {
  using Base = Ordering<Key>;

 public:
  explicit LongSelection(const Routine& routine)
      : Base(routine), pieces_{this->length_, 2 * kPiece} {
    // Each piece has to find its own threshold, so they are as few as keep the threads busy.
    const int64_t even = ceilDiv(this->length_, threadPool().threads());
    pieces_.size = std::max(std::clamp(even, kPiece, 32 * kPiece), int64_t{64} * this->kept_);
    ScratchLayout scratch;
    ScratchLayout workspace;
    for (auto& room : rooms_) room = {scratch, kernels::TopK<Key>::room(this->kept_), true};
    for (auto& room : offers_) room = {workspace, pieces_.count() * this->kept_, true};
    this->scratchBytes = scratch.bytes();
    this->workspaceBytes = workspace.bytes();
    this->phases = 2 * this->rows_;
  }

  int64_t begin(int64_t phase, const Memory& /*memory*/) const override {
    return phase % 2 == 0 ? pieces_.count() : 1;
  }

  void run(int64_t phase, int64_t unit, const Memory& memory, std::byte* scratch) const override {
    const int64_t row = phase / 2;
    const Index kept = this->kept_;
    const auto offers = offers_[0].in(memory.workspace);
    if (phase % 2 == 0) {
      const auto first = static_cast<Index>(pieces_.first(unit));
      const auto best =
          this->topK().select(rooms_[0].in(scratch), rooms_[1].in(scratch), kept,
                              this->valuesOf(memory, row) + first, pieces_.length(unit), first);
      const Index count = std::min(kept, pieces_.length(unit));
      std::copy_n(best.keys, count, offers.keys + unit * kept);
      std::copy_n(best.positions, count, offers.positions + unit * kept);
      return;
    }
    const int64_t lastPiece = pieces_.count() - 1;
    const auto count =
        static_cast<Index>(lastPiece * kept + std::min(kept, pieces_.length(lastPiece)));
    const auto sorted = Base::Sorter::sort(offers, offers_[1].in(memory.workspace), count);
    this->write(memory, row, sorted, 0, kept);
  }

 private:
  Pieces pieces_;
  typename Base::Room rooms_[2];
  typename Base::Room offers_[2];
};

// Partitions a row into buckets by its keys' leading bits, and then sorts each bucket in cache.
template <typename Key>
class LongSort final : public Ordering<Key> {
  using Base = Ordering<Key>;
  using Partitioner = kernels::Partitioner<Key>;
  enum Stage : uint8_t { kCount, kDeal, kSortBuckets, kRestoreZeros, kStages };
  static constexpr Index kSlices = Partitioner::kSlices;

  struct Partition {
    typename Partitioner::Slicing slicing;
    uint16_t bucketOfSlice[kSlices];
    uint32_t bucketStarts[kSlices + 1];
    int buckets;
  };

 public:
  explicit LongSort(const Routine& routine) : Base(routine), pieces_{this->length_, 2 * kPiece} {
    ScratchLayout workspace;
    ScratchLayout scratch;
    workspace.add(sizeof(Partition));
    countsOffset_ = workspace.add(pieces_.count() * kSlices * 4);
    for (auto& room : rooms_) room = {workspace, this->length_, this->options_.givesIndices};
    cachedSpare_ = {scratch, kPiece, this->options_.givesIndices};
    this->workspaceBytes = workspace.bytes();
    this->scratchBytes = scratch.bytes();
    this->phases = kStages * this->rows_;
  }

  int64_t begin(int64_t phase, const Memory& memory) const override {
    const int64_t stage = phase % kStages;
    if (stage == kCount)
      partition(memory).slicing =
          partitioner().sliceRange(this->valuesOf(memory, phase / kStages), this->length_);
    if (stage == kDeal) formBuckets(memory);
    if (stage == kSortBuckets) return partition(memory).buckets;
    return stage == kRestoreZeros ? 1 : pieces_.count();
  }

  void run(int64_t phase, int64_t unit, const Memory& memory, std::byte* scratch) const override {
    const int64_t row = phase / kStages;
    const int64_t stage = phase % kStages;
    const Partition& shared = partition(memory);
    if (stage == kRestoreZeros) {
      const auto [first, last] = wantedRun(shared);
      return this->restoreZeros(memory, row, first, last);
    }
    if (stage == kSortBuckets) return sortBucket(memory, scratch, row, unit);
    const auto first = static_cast<Index>(pieces_.first(unit));
    const Key* values = this->valuesOf(memory, row) + first;
    if (stage == kCount)
      return partitioner().countSlices(counts(memory, unit), values, pieces_.length(unit),
                                       shared.slicing);
    partitioner().partition(rooms_[0].in(memory.workspace), counts(memory, unit),
                            shared.bucketOfSlice, values, pieces_.length(unit), first,
                            shared.slicing);
  }

 private:
  // A median wants only the buckets that hold the middle, and the last for its NaNs.
  std::pair<Index, Index> wantedRun(const Partition& shared) const {
    if (!this->options_.isForMedian) return {0, this->kept_};
    const auto past = [&](Index place) {
      return std::upper_bound(shared.bucketStarts, shared.bucketStarts + shared.buckets,
                              static_cast<uint32_t>(place));
    };
    return {past((this->length_ - 1) / 2)[-1], *past(this->length_ / 2)};
  }

  Partitioner partitioner() const { return {this->sorter_}; }
  static Partition& partition(const Memory& memory) {
    return *reinterpret_cast<Partition*>(memory.workspace);
  }
  uint32_t* counts(const Memory& memory, int64_t piece) const {
    return reinterpret_cast<uint32_t*>(memory.workspace + countsOffset_) + piece * kSlices;
  }

  // Turns each piece's counts by slice into its first places by bucket. Within a bucket, earlier
  // pieces go first, which keeps the sort stable.
  void formBuckets(const Memory& memory) const {
    Partition& shared = partition(memory);
    // A sorting network is quickest when nearly full. Partitioning slows as the buckets grow in
    // number.
    const uint32_t fullest = std::max(4096U, std::bit_ceil<uint32_t>(this->length_ / 1024));
    uint32_t placed = 0;
    shared.buckets = 0;
    for (Index first = 0, last = 0; first < kSlices; first = last, ++shared.buckets) {
      for (uint32_t size = 0; last < kSlices; ++last) {
        for (int64_t piece = 0; piece < pieces_.count(); ++piece)
          size += counts(memory, piece)[last];
        if (size > fullest && last > first) break;
        shared.bucketOfSlice[last] = static_cast<uint16_t>(shared.buckets);
      }
      shared.bucketStarts[shared.buckets] = placed;
      for (int64_t piece = 0; piece < pieces_.count(); ++piece) {
        uint32_t* own = counts(memory, piece);
        const uint32_t size = std::accumulate(own + first, own + last, 0U);
        own[shared.buckets] = std::exchange(placed, placed + size);
      }
    }
    shared.bucketStarts[shared.buckets] = placed;
  }

  void sortBucket(const Memory& memory, std::byte* scratch, int64_t row, int64_t bucket) const {
    const uint32_t* starts = partition(memory).bucketStarts + bucket;
    const auto first = static_cast<Index>(starts[0]);
    const auto count = static_cast<Index>(starts[1] - starts[0]);
    if (count == 0 || first >= this->kept_) return;
    const auto [from, to] = wantedRun(partition(memory));
    if ((first < from || first >= to) && first + count < this->length_) return;
    const auto spare =
        count <= kPiece ? cachedSpare_.in(scratch) : rooms_[1].in(memory.workspace) + first;
    this->write(memory, row,
                Base::Sorter::sort(rooms_[0].in(memory.workspace) + first, spare, count), first,
                std::min(count, this->kept_ - first));
  }

  Pieces pieces_;
  int64_t countsOffset_;
  typename Base::Room rooms_[2];
  typename Base::Room cachedSpare_;
};

template <typename Key>
std::unique_ptr<Job> makeTyped(const Routine& routine) {
  const int64_t length = routine.inputs[0].layout.shape.back().value();
  const int64_t kept = routine.shape.back().value();
  // Selection sorts its candidates several times, which pays only if they are few.
  const bool selects = length > 64 && kept <= std::min(length / 12, kPiece / 2);
  if (length <= kPiece * (selects ? 2 : 1))
    return std::make_unique<ShortRows<Key>>(routine, selects);
  if (selects) return std::make_unique<LongSelection<Key>>(routine);
  return std::make_unique<LongSort<Key>>(routine);
}

}  // namespace

std::unique_ptr<Job> makeSortJob(const Routine& routine) {
  return bytesOf(routine.inputs[0].dtype) == 4 ? makeTyped<uint32_t>(routine)
                                               : makeTyped<uint64_t>(routine);
}

}  // namespace lazuli::cpu
