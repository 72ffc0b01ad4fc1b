// Sorts and top-k along contiguous rows. Short rows are a thread's own; threads share a long one.
#include <algorithm>

#include "core/cpu/job.h"
#include "core/graph/primitives.h"
#include "core/kernels/sort.h"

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
        : keys(layout.add(count * int64_t{sizeof(Key)})), positions(tracksPositions ? layout.add(count * 4) : -1) {}

    Items in(std::byte* memory) const {
      return {reinterpret_cast<Key*>(offsetBy(memory, keys)),
              positions < 0 ? nullptr : reinterpret_cast<int32_t*>(offsetBy(memory, positions))};
    }
  };

  explicit Ordering(const Routine& routine)
      : options_(SortOptions::decode(routine.attributes)),
        sorter_{infoOf(routine.inputs[0].dtype).kind, options_.descending},
        length_(static_cast<Index>(routine.inputs[0].layout.shape.back().value())),
        kept_(static_cast<Index>(routine.shape.back().value())),
        rows_(countOf(routine.shape) / kept_),
        input_(routine.inputs[0].buffer),
        inputOffset_(routine.inputs[0].layout.offset.value()),
        output_(routine.output) {
    cost = 8 * static_cast<double>(rows_) * length_;
  }

  const Key* valuesOf(const Memory& memory, int64_t row) const {
    return reinterpret_cast<const Key*>(memory.buffers[input_]) + inputOffset_ + row * length_;
  }

  template <typename T>
  T* resultsOf(const Memory& memory, int64_t row) const {
    return reinterpret_cast<T*>(memory.buffers[output_]) + row * kept_;
  }

  // Writes the results from `first` up to `last`, given the row's sorted items.
  void write(const Memory& memory, int64_t row, Items sorted, Index first, Index last) const {
    if (options_.indices) {
      std::copy(sorted.positions + first, sorted.positions + last, resultsOf<int32_t>(memory, row) + first);
    } else if (sorted.positions == nullptr) {
      sorter_.decode(resultsOf<Key>(memory, row) + first, sorted.keys + first, last - first);
    } else {
      for (Index at = first; at < last; ++at) resultsOf<Key>(memory, row)[at] = valuesOf(memory, row)[sorted.positions[at]];
    }
  }

  void restoreZeros(const Memory& memory, int64_t row) const {
    if (!options_.indices) sorter_.restoreZeros(resultsOf<Key>(memory, row), kept_, valuesOf(memory, row), length_);
  }

  SortOptions options_;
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
      : Base(routine), selects_(selects), units_{this->rows_, ceilDiv(kUnitElements / (selects ? 1 : 8), this->length_)} {
    ScratchLayout scratch;
    for (auto& room : rooms_) {
      room = {scratch, selects ? Base::Sorter::selectionRoom(this->kept_) : this->length_, selects || this->options_.indices};
    }
    this->scratchBytes = scratch.bytes();
  }

  int64_t begin(int64_t /*phase*/, const Memory& /*memory*/) const override { return units_.count(); }

  void run(int64_t /*phase*/, int64_t unit, const Memory& memory, std::byte* scratch) const override {
    const auto items = rooms_[0].in(scratch);
    const auto spare = rooms_[1].in(scratch);
    const auto& sorter = this->sorter_;
    const Index length = this->length_;
    for (int64_t row = units_.first(unit); row < units_.last(unit); ++row) {
      const Key* values = this->valuesOf(memory, row);
      const auto sorted = selects_ ? sorter.select(items, spare, this->kept_, values, length, 0)
                                   : sorter.sort(items, spare, length, sorter.encode(items, values, length, 0));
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
  explicit LongSelection(const Routine& routine) : Base(routine), pieces_{this->length_, std::max<int64_t>(2 * kPiece, int64_t{64} * this->kept_)} {
    ScratchLayout scratch;
    ScratchLayout workspace;
    for (auto& room : rooms_) room = {scratch, Base::Sorter::selectionRoom(this->kept_), true};
    for (auto& room : offers_) room = {workspace, pieces_.count() * this->kept_, true};
    this->scratchBytes = scratch.bytes();
    this->workspaceBytes = workspace.bytes();
    this->phases = 2 * this->rows_;
  }

  int64_t begin(int64_t phase, const Memory& /*memory*/) const override { return phase % 2 == 0 ? pieces_.count() : 1; }

  void run(int64_t phase, int64_t unit, const Memory& memory, std::byte* scratch) const override {
    const int64_t row = phase / 2;
    const Index kept = this->kept_;
    const auto offers = offers_[0].in(memory.workspace);
    if (phase % 2 == 0) {
      const auto first = static_cast<Index>(pieces_.first(unit));
      const auto best = this->sorter_.select(rooms_[0].in(scratch), rooms_[1].in(scratch), kept,
                                             this->valuesOf(memory, row) + first, pieces_.length(unit), first);
      const Index count = std::min(kept, pieces_.length(unit));
      std::copy_n(best.keys, count, offers.keys + unit * kept);
      std::copy_n(best.positions, count, offers.positions + unit * kept);
      return;
    }
    const int64_t lastPiece = pieces_.count() - 1;
    const auto count = static_cast<Index>(lastPiece * kept + std::min(kept, pieces_.length(lastPiece)));
    const auto sorted = Base::Sorter::sort(offers, offers_[1].in(memory.workspace), count, Base::Sorter::spreadOf(offers.keys, count));
    this->write(memory, row, sorted, 0, kept);
  }

 private:
  Pieces pieces_;
  typename Base::Room rooms_[2];
  typename Base::Room offers_[2];
};

// A radix sort, least digit first. A row's phases are: make the keys; count and distribute for each
// digit; write the results; restore the zeros.
template <typename Key>
class LongSort final : public Ordering<Key> {
  using Base = Ordering<Key>;
  using Sorter = typename Base::Sorter;
  static constexpr int kMaxPasses = static_cast<int>(ceilDiv(8 * sizeof(Key), Sorter::kMaxDigitBits));
  static constexpr int kWrite = 1 + 2 * kMaxPasses;
  static constexpr int kRowPhases = kWrite + 2;
  static constexpr int64_t kBuckets = 1 << Sorter::kMaxDigitBits;

 public:
  explicit LongSort(const Routine& routine) : Base(routine), pieces_{this->length_, kPiece}, results_{this->kept_, kPiece} {
    ScratchLayout workspace;
    workspace.add(sizeof(typename Sorter::Digits));
    spreadsOffset_ = workspace.add(pieces_.count() * int64_t{sizeof(typename Sorter::Spread)});
    countsOffset_ = workspace.add(pieces_.count() * kBuckets * 4);
    for (auto& room : rooms_) room = {workspace, this->length_, this->options_.indices};
    this->workspaceBytes = workspace.bytes();
    this->phases = kRowPhases * this->rows_;
  }

  int64_t begin(int64_t phase, const Memory& memory) const override {
    const int64_t stage = phase % kRowPhases;
    if (stage == 0) return pieces_.count();
    if (stage >= kWrite) return stage == kWrite ? results_.count() : 1;
    if (stage == 1) {
      typename Sorter::Spread spread;
      for (int64_t piece = 0; piece < pieces_.count(); ++piece) spread.include(spreads(memory)[piece]);
      digits(memory) = {spread, this->length_};
    }
    if ((stage - 1) / 2 >= digits(memory).passes) return 0;
    // Within a digit, earlier pieces go first, which keeps the sort stable.
    uint32_t next = 0;
    for (Index bucket = 0; stage % 2 == 0 && bucket < digits(memory).buckets(); ++bucket) {
      for (int64_t piece = 0; piece < pieces_.count(); ++piece) next += std::exchange(counts(memory, piece)[bucket], next);
    }
    return pieces_.count();
  }

  void run(int64_t phase, int64_t unit, const Memory& memory, std::byte* /*scratch*/) const override {
    const int64_t row = phase / kRowPhases;
    const int stage = static_cast<int>(phase % kRowPhases);
    const int pass = (stage - 1) / 2;
    const auto first = static_cast<Index>(pieces_.first(unit));
    const auto items = [&](int passesDone) { return rooms_[passesDone % 2].in(memory.workspace); };
    if (stage == 0) {
      spreads(memory)[unit] = this->sorter_.encode(items(0) + first, this->valuesOf(memory, row) + first, pieces_.length(unit), first);
    } else if (stage == kWrite) {
      this->write(memory, row, items(digits(memory).passes), first, first + results_.length(unit));
    } else if (stage > kWrite) {
      this->restoreZeros(memory, row);
    } else if (stage % 2 == 1) {
      Sorter::countDigits(counts(memory, unit), items(pass).keys + first, pieces_.length(unit), digits(memory), pass);
    } else {
      Sorter::distribute(items(pass + 1), counts(memory, unit), items(pass) + first, pieces_.length(unit), digits(memory), pass);
    }
  }

 private:
  static auto& digits(const Memory& memory) { return *reinterpret_cast<typename Sorter::Digits*>(memory.workspace); }
  auto* spreads(const Memory& memory) const { return reinterpret_cast<typename Sorter::Spread*>(memory.workspace + spreadsOffset_); }
  uint32_t* counts(const Memory& memory, int64_t piece) const {
    return reinterpret_cast<uint32_t*>(memory.workspace + countsOffset_) + piece * kBuckets;
  }

  Pieces pieces_;
  Pieces results_;
  int64_t spreadsOffset_;
  int64_t countsOffset_;
  typename Base::Room rooms_[2];
};

template <typename Key>
std::unique_ptr<Job> makeTyped(const Routine& routine) {
  const int64_t length = routine.inputs[0].layout.shape.back().value();
  const int64_t kept = routine.shape.back().value();
  // Selection sorts its candidates several times, which pays only if they are few.
  const bool selects = length > 64 && kept <= std::min(length / 12, kPiece / 2);
  if (length <= kPiece * (selects ? 2 : 1)) return std::make_unique<ShortRows<Key>>(routine, selects);
  if (selects) return std::make_unique<LongSelection<Key>>(routine);
  return std::make_unique<LongSort<Key>>(routine);
}

}  // namespace

std::unique_ptr<Job> makeSortJob(const Routine& routine) {
  return bytesOf(routine.inputs[0].dtype) == 4 ? makeTyped<uint32_t>(routine) : makeTyped<uint64_t>(routine);
}

}  // namespace lazuli::cpu
