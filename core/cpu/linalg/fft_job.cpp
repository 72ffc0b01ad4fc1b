// Fourier transforms of any length: Stockham passes where its prime factors are small, and
// otherwise Bluestein's convolution. An inverse is the conjugate of the transform of the conjugate,
// and a real signal of even length is transformed as half as many complex values.
#include "core/base/error.h"
#include "core/cpu/linalg/staged_job.h"
#include "core/kernels/layout/walk.h"
#include "core/kernels/linalg/fft.h"

namespace lazuli::cpu {
namespace {

using kernels::kFftElementBytes;

// The radix of the next pass, or 0 if there is none. A lone 2 goes last, where it needs no
// twiddles.
Index nextRadix(Index rest) {
  if (rest % 8 == 0 && rest % 32 != 16) return 8;
  if (rest % 4 == 0) return 4;
  for (Index radix = 3; radix <= kernels::kLargestRadix && radix <= rest; radix += 2) {
    if (rest % radix == 0) return radix;
  }
  return rest == 2 ? 2 : 0;
}

// The length itself if passes can do it, and otherwise one that has room for the convolution.
int64_t workingLength(Index length) {
  Index rest = length;
  while (nextRadix(rest) != 0) rest /= nextRadix(rest);
  if (rest == 1) return length;
  int64_t best = std::numeric_limits<int64_t>::max();
  for (int64_t candidate : {1, 3, 5, 9}) {
    while (candidate < 2 * int64_t{length} - 1) candidate *= 2;
    best = std::min(best, candidate);
  }
  return best;
}

class FftJob final : public StagedJob {
 public:
  explicit FftJob(const Routine& routine)
      : kernels_(kernels::fftKernelsFor(partDType(routine.dtype))),
        width_(bytesOf(partDType(routine.dtype))) {
    const auto transform = routine.as<prim::Fft>();
    const auto n = static_cast<Index>(transform.n.value());
    const bool isHalved = transform.isReal && n % 2 == 0;
    length_ = isHalved ? n / 2 : n;
    const int64_t working = workingLength(length_);
    if (working >= 1 << 26)
      fail(ErrorCode::OutOfMemory, "fft: a length of {} needs over 3 GB of work space",
           transform.n);
    working_ = static_cast<Index>(working);
    input_.describe(routine.inputs[0].buffer, routine.inputs[0].layout, transform.axis,
                    transform.takesReal(), isHalved, n);
    output_.describe(routine.output, Layout::rowMajor(routine.shape), transform.axis,
                     transform.givesReal(), isHalved, kMaxElements);

    prepareTables(isHalved);
    const int64_t sharedStages = std::ssize(stages_);
    const double sign = transform.isInverse ? -1 : 1;
    const Index bins = n / 2 + 1;
    line_ = {0, false};
    spare_ = {working_ + kGap, false};
    const Index given = transform.givesReal() ? bins : length_;
    // The last bin of a real signal of even length has no imaginary part, whatever was given.
    if (transform.givesReal())
      input_.row.imaginaries = std::min(input_.row.imaginaries, (n + 1) / 2);
    const auto pieces = static_cast<Index>(ceilDiv(given, kernels::kFftPiece));
    const Place peaks{2 * (working_ + kGap), false};
    const kernels::FftParameters reading{0,       0,           0,      {1, sign},
                                         nullptr, &input_.row, pieces, transform.givesReal()};
    add(kernels_.read, given, reading, peaks);
    if (pieces > 1) add(kernels_.rescale, given, reading, peaks);
    const auto convertSpectrum = [&] {
      add(isHalved ? kernels_.untangle : kernels_.mirror, length_ / 2 + 1,
          {length_, 0, transform.isInverse ? 1 : 0, {}, nullptr, nullptr}, halfRoots_);
    };
    if (transform.givesReal()) convertSpectrum();
    addTransform();
    double scale = transform.rootDivisions == 0 ? 1 : 1 / static_cast<double>(n);
    if (transform.rootDivisions == 1) scale = std::sqrt(scale);
    if (transform.takesReal() && isHalved) {
      convertSpectrum();
      scale /= 2;
    }
    add(kernels_.write, output_.row.reals,
        {transform.takesReal() ? bins : length_,
         0,
         0,
         {scale, sign * scale},
         nullptr,
         &output_.row,
         pieces,
         transform.takesReal(),
         transform.takesReal() && isHalved},
        peaks);

    const int64_t stages = std::ssize(stages_);
    arrange({ceilDiv(output_.rows, rowsPerLine()), stages, sharedStages,
             sharedElements_ * int64_t{kFftElementBytes},
             int64_t{peaks.offset + pieces} * kFftElementBytes, 0,
             static_cast<double>((stages - sharedStages) * (working + 32) + output_.row.reals)});
  }

 private:
  // After each line. It holds a real spectrum's last bin, and keeps lines out of the same cache
  // sets.
  static constexpr Index kGap = 20;

  // A line in the item's area, or a table that all items share.
  struct Place {
    Index offset;
    bool isShared;
  };

  struct Stage {
    kernels::FftKernel kernel;
    Pieces positions;
    kernels::FftParameters parameters;
    Place to;
    Place from;
    Place table;
  };

  struct Side {
    BufferId buffer;
    kernels::Walk starts;
    int64_t rows;
    kernels::ComplexRow row;

    void describe(BufferId id, Layout layout, int axis, bool isReal, bool isHalved, int64_t most) {
      if (!isReal) {
        // The kernels count in parts.
        layout.offset = layout.offset * 2;
        for (Dim& stride : layout.strides) stride = stride * 2;
      }
      const auto count = static_cast<Index>(std::min(layout.shape[axis].value(), most));
      const auto stride = static_cast<Index>(layout.strides[axis].value());
      if (!isReal) {
        row = {stride, 1, count, count};
      } else if (isHalved) {
        row = {count > 2 ? 2 * stride : 0, stride, count - count / 2, count / 2};
      } else {
        row = {stride, 0, count, 0};
      }
      layout.shape[axis] = 1;
      buffer = id;
      rows = countOf(layout.shape);
      starts = kernels::Walk(layout);
    }
  };

  int rowsPerLine() const { return kFftElementBytes / 2 / width_; }

  // A stage that works on the current line.
  void add(kernels::FftKernel kernel, Index positions, const kernels::FftParameters& parameters,
           Place table = {}) {
    const Pieces pieces{positions, kernels::kFftPiece / std::max<Index>(parameters.radix, 1)};
    stages_.push_back({kernel, pieces, parameters, line_, line_, table});
  }

  Place allocateTable(Index elements) {
    return {std::exchange(sharedElements_, sharedElements_ + elements + kGap), true};
  }

  Place addTable(kernels::FftKernel kernel, Index elements, const kernels::UnitRoots& roots) {
    line_ = allocateTable(elements);
    add(kernel, elements, {elements, 0, 0, {}, &roots, nullptr});
    return line_;
  }

  // They are written at each run, so that a cached plan holds no memory that grows as they do.
  void prepareTables(bool isHalved) {
    workingUnits_ = kernels::UnitRoots(working_);
    doubledUnits_ = kernels::UnitRoots(2 * int64_t{length_});
    roots_ = addTable(kernels_.roots, working_, workingUnits_);
    if (isHalved) halfRoots_ = addTable(kernels_.roots, length_ / 2 + 1, doubledUnits_);
    if (working_ == length_) return;
    chirp_ = addTable(kernels_.chirp, working_, doubledUnits_);
    addTable(kernels_.chirp, working_, doubledUnits_);
    spare_ = allocateTable(working_);
    addPasses();
    chirpSpectrum_ = line_;
  }

  void addPasses() {
    for (Index stride = 1; stride < working_;) {
      const Index radix = nextRadix(working_ / stride);
      add(kernels_.pass(radix), working_ / radix, {working_, radix, stride, {}, nullptr, nullptr},
          roots_);
      std::swap(line_, spare_);
      stages_.back().to = line_;
      stride *= radix;
    }
  }

  void modulate(Place table, Index length, Index padded, double real, double imaginary) {
    add(kernels_.modulate, padded, {length, 0, 0, {real, imaginary}, nullptr, nullptr}, table);
  }

  void addTransform() {
    if (working_ == length_) return addPasses();
    const double scale = 1 / static_cast<double>(working_);
    modulate(chirp_, length_, working_, 1, 1);
    addPasses();
    modulate(chirpSpectrum_, working_, working_, scale, -scale);
    addPasses();
    modulate(chirp_, length_, length_, 1, -1);
  }

  int64_t piecesOf(int64_t stage) const override { return stages_[stage].positions.count(); }

  void runStages(const Stretch& stretch, const Memory& memory) const override {
    const auto locate = [&](Place place) {
      return offsetBy(place.isShared ? memory.workspace : stretch.area,
                      int64_t{place.offset} * kFftElementBytes);
    };
    const bool isWhole = stretch.piece == kEveryPiece;
    for (int64_t index = stretch.first; index < stretch.last; ++index) {
      const Stage& stage = stages_[index];
      const Pieces& positions = stage.positions;
      kernels::FftCall call{
          stage.parameters,
          locate(stage.to),
          locate(stage.from),
          locate(stage.table),
          {},
          static_cast<Index>(isWhole ? 0 : positions.first(stretch.piece)),
          static_cast<Index>(isWhole ? positions.total : positions.last(stretch.piece))};
      const Side& side = stage.parameters.row == &input_.row ? input_ : output_;
      for (int i = 0; stage.parameters.row != nullptr && i < rowsPerLine(); ++i) {
        // A last row that has no partner is paired with itself.
        const int64_t row = std::min(stretch.item * rowsPerLine() + i, side.rows - 1);
        call.rows[i] =
            offsetBy(memory.buffers[side.buffer], int64_t{side.starts.locate(row).offset} * width_);
      }
      stage.kernel(call);
    }
  }

  const kernels::FftKernels& kernels_;
  int width_;
  // Of the complex transform, and of the passes that compute it.
  Index length_ = 0;
  Index working_ = 0;
  Side input_{};
  Side output_{};
  kernels::UnitRoots workingUnits_;
  kernels::UnitRoots doubledUnits_;
  Index sharedElements_ = 0;
  Place roots_{};
  Place halfRoots_{};
  Place chirp_{};
  Place chirpSpectrum_{};
  // While stages are being added: where the values are, and where the next pass will put them.
  Place line_{};
  Place spare_{};
  std::vector<Stage> stages_;
};

}  // namespace

std::unique_ptr<Job> makeFftJob(const Routine& routine) {
  return std::make_unique<FftJob>(routine);
}

}  // namespace lazuli::cpu
