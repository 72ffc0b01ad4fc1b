// Running totals along one axis of a contiguous input, seen as [outer, length, inner].
#include "core/cpu/job.h"
#include "core/kernels/elementwise/elementwise.h"
#include "core/kernels/layout/tile.h"
#include "core/kernels/reduce/scan.h"
#include "core/kernels/reduce/totals.h"

namespace lazuli::cpu {
namespace {

class Scan : public Job {
 protected:
  explicit Scan(const Routine& routine)
      : scanner_(kernels::scannerFor(routine.as<prim::Scan>().combiner, routine.dtype)),
        combine_(kernels::loopFor(routine.as<prim::Scan>().combiner, routine.dtype)),
        width_(bytesOf(routine.dtype)),
        input_(routine.inputs[0].buffer),
        inputOffset_(routine.inputs[0].layout.offset.value()),
        output_(routine.output) {
    cost = static_cast<double>(countOf(routine.shape));
  }

  const std::byte* input(const Memory& memory, int64_t position) const {
    return offsetBy(memory.buffers[input_], (inputOffset_ + position) * width_);
  }
  std::byte* output(const Memory& memory, int64_t position) const {
    return offsetBy(memory.buffers[output_], position * width_);
  }

  kernels::Scanner scanner_;
  kernels::Loop combine_;
  int width_;

 private:
  BufferId input_;
  int64_t inputOffset_;
  BufferId output_;
};

// Each line is scanned in order, and threads take different lines.
class LineScan final : public Scan {
 public:
  LineScan(const Routine& routine, int64_t outer, int64_t length, int64_t inner)
      : Scan(routine),
        columns_{inner, std::min<int64_t>(inner, 1024)},
        stretches_{length, 16 * kUnitElements / columns_.size},
        planes_{outer, ceilDiv(kUnitElements, length * inner)} {
    phases = stretches_.count();
    if (routine.as<prim::Scan>().combiner == Opcode::Add && routine.dtype == DType::F32 &&
        length > kernels::kLongestF32Chain)
      scratchBytes = roundUp(columns_.size * int64_t{sizeof(double)}, 64);
  }

  int64_t begin(int64_t /*phase*/, const Memory& /*memory*/) const override {
    return planes_.count() * columns_.count();
  }

  void run(int64_t phase, int64_t unit, const Memory& memory, std::byte* scratch) const override {
    const int64_t planes = unit / columns_.count();
    const int64_t piece = unit % columns_.count();
    const auto inner = static_cast<Index>(columns_.total);
    const Index count = columns_.length(piece);
    if (inner < 8) {
      // A unit has several planes only if they are whole, and so follow each other.
      const int64_t at =
          (planes_.first(planes) * stretches_.total + stretches_.first(phase)) * inner;
      for (Index i = 0; i < inner; ++i) {
        scanner_.scan(output(memory, at + i), input(memory, at + i), planes_.length(planes),
                      stretches_.length(phase), inner, phase > 0);
      }
      return;
    }
    for (int64_t plane = planes_.first(planes); plane < planes_.last(planes); ++plane) {
      int64_t at =
          (plane * stretches_.total + stretches_.first(phase)) * inner + columns_.first(piece);
      const auto addInF64 = [&](int64_t to, const std::byte* terms, bool isFirst) {
        kernels::addToTotals(reinterpret_cast<float*>(output(memory, to)),
                             reinterpret_cast<double*>(scratch),
                             reinterpret_cast<const float*>(terms), count, isFirst);
      };
      if (scratchBytes > 0 && phase > 0) addInF64(at - inner, output(memory, at - inner), true);
      for (int64_t row = stretches_.first(phase); row < stretches_.last(phase);
           ++row, at += inner) {
        const std::byte* values = input(memory, at);
        if (scratchBytes > 0) {
          addInF64(at, values, row == 0);
        } else if (row == 0) {
          kernels::copyTile(output(memory, at), {0, 1}, values, {0, 1}, 1, count, width_);
        } else {
          combine_(output(memory, at), output(memory, at - inner), values, values, count);
        }
      }
    }
  }

 private:
  Pieces columns_;
  Pieces stretches_;
  Pieces planes_;
};

// Long contiguous lines: pieces of a fixed size are scanned apart, and then each takes in the total
// of those before it.
class PiecewiseScan final : public Scan {
 public:
  PiecewiseScan(const Routine& routine, int64_t lines, int64_t length)
      : Scan(routine), lines_(lines), pieces_{length, kUnitElements} {
    phases = 2;
  }

  int64_t begin(int64_t phase, const Memory& memory) const override {
    // The last element of each piece holds its total, and a scan of those finishes them.
    const auto whole = static_cast<Index>(pieces_.total / pieces_.size);
    for (int64_t line = 0; phase == 1 && line < lines_; ++line) {
      const int64_t first = line * pieces_.total;
      std::byte* const totals = output(memory, first + pieces_.size - 1);
      scanner_.scan(totals, totals, 1, whole, static_cast<Index>(pieces_.size), false);
      if (whole == pieces_.count()) continue;
      scanner_.applyCarry(output(memory, first + pieces_.total - 1),
                          output(memory, first + pieces_.first(whole) - 1), 1);
    }
    return lines_ * pieces_.count();
  }

  void run(int64_t phase, int64_t unit, const Memory& memory,
           std::byte* /*scratch*/) const override {
    const int64_t first = firstOf(unit);
    if (phase == 0) {
      scanner_.scan(output(memory, first), input(memory, first), 1, lengthOf(unit), 1, false);
    } else if (unit % pieces_.count() > 0) {
      scanner_.applyCarry(output(memory, first), output(memory, first - 1), lengthOf(unit) - 1);
    }
  }

 private:
  int64_t firstOf(int64_t unit) const {
    return unit / pieces_.count() * pieces_.total + pieces_.first(unit % pieces_.count());
  }
  Index lengthOf(int64_t unit) const { return pieces_.length(unit % pieces_.count()); }

  int64_t lines_;
  Pieces pieces_;
};

}  // namespace

std::unique_ptr<Job> makeScanJob(const Routine& routine) {
  const Shape& shape = routine.shape;
  const int axis = routine.as<prim::Scan>().axis;
  const int64_t outer = countOf(shape.slice(0, axis));
  const int64_t length = shape[axis].value();
  const int64_t inner = countOf(shape.slice(axis + 1, shape.size()));
  // A piece's own float product can overflow or vanish where the running product would not.
  const bool needsOrder =
      routine.as<prim::Scan>().combiner == Opcode::Mul && isFloat(routine.dtype);
  if (inner == 1 && length > 2 * kUnitElements && !needsOrder)
    return std::make_unique<PiecewiseScan>(routine, outer, length);
  return std::make_unique<LineScan>(routine, outer, length, inner);
}

}  // namespace lazuli::cpu
