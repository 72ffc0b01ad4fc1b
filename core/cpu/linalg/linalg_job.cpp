// Each solver and decomposition as a program of dense steps, run on each matrix of a batch.
#include "core/cpu/linalg/elimination.h"
#include "core/cpu/linalg/orthogonal.h"
#include "core/cpu/linalg/staged_job.h"
#include "core/kernels/layout/walk.h"

namespace lazuli::cpu {
namespace {

using Method = prim::Solver::Method;
using Refusal = prim::Solver::Refusal;

class LinalgWriter {
 public:
  // The first input is `m` by `n`, and the second has `sides` columns.
  LinalgWriter(LinalgProgram& program, Index m, Index n, Index sides, bool needsScaling)
      : program_(program), m_(m), n_(n), sides_(sides), needsScaling_(needsScaling) {}

  // `digits` is the number of bits after the point in the first input's dtype.
  void write(const prim::Solver& solver, int digits) {
    switch (solver.method) {
      case Method::Solve:
      case Method::Inverse:
      case Method::Determinant:
      case Method::SplitDeterminant:
      case Method::Cofactors:
        return eliminate(solver.method, solver.refusal);
      case Method::Cholesky:
        return cholesky();
      case Method::Exponential:
        return exponential();
      case Method::SolveLower:
      case Method::SolveUpper:
        return substitute(solver.method == Method::SolveUpper);
      case Method::LeastSquares:
        OrthogonalSteps steps(program_, std::max(sides_, rank()));
        leastSquares(steps, solver.refusal == Refusal::Gradient ? digits / 2 : 0);
    }
  }

  void write(prim::Decomposition::Method method) {
    const bool isComplement = method == prim::Decomposition::Method::Complement;
    OrthogonalSteps steps(program_, isComplement ? m_ : n_);
    switch (method) {
      case prim::Decomposition::Method::Complement:
        return complement(steps);
      case prim::Decomposition::Method::Eig:
      case prim::Decomposition::Method::EigValues:
        return eig(steps, method == prim::Decomposition::Method::Eig);
      case prim::Decomposition::Method::EighValues:
        return eigh(steps, false);
      case prim::Decomposition::Method::SvdValues:
        return svd(steps, false);
      case prim::Decomposition::Method::Qr:
        return qr(steps);
      case prim::Decomposition::Method::Eigh:
        return eigh(steps, true);
      case prim::Decomposition::Method::Svd:
        return svd(steps, true);
    }
  }

 private:
  using Cut = LinalgProgram::Cut;

  Index rank() const { return std::min(m_, n_); }

  Region loaded(Index rows, Index columns, int option = 0) {
    const Region a = program_.allocate(rows, columns);
    program_.load(a, option);
    return a;
  }

  // Keeps what is computed from `a` in range. Returns the shifts that it took, of which there are
  // `count`: one for each column, or copies of the one that all share.
  Region normalize(const Region& a, kernels::NormalizeOption option, Index count,
                   const Region& rowShifts = LinalgProgram::kNone) {
    const Region shifts = program_.allocate(count, 1);
    if (needsScaling_) {
      program_.add(kernels::normalize, option == kernels::kTogether ? Cut::Whole : Cut::Columns,
                   option, a, rowShifts, shifts);
    }
    return shifts;
  }

  void restore(const Region& a, const Region& shifts,
               const Region& rowShifts = LinalgProgram::kNone) {
    if (needsScaling_) program_.add(kernels::restoreScale, Cut::Columns, 0, a, rowShifts, shifts);
  }

  void place(const Region& to, const Region& from, const Region& band, int option) {
    program_.addTiled(kernels::placeInOrder, from.rows, 16, option, from, to, band);
  }

  void eliminate(Method method, Refusal refusal) {
    const Region lu = loaded(n_, n_);
    const Region notes = program_.allocate(n_, kernels::kNoteColumns);
    const bool isCofactors = method == Method::Cofactors;
    program_.add(kernels::equilibrate, Cut::Whole, 0, lu, notes);
    factorLu(program_, lu, notes, isCofactors ? kernels::kPerturbsZeros : 0);
    if (method == Method::SplitDeterminant) {
      const Region parts = Region::output(0, 2, 1);
      if (n_ == 0) return program_.fill(parts, kernels::kFillIdentity);
      return program_.add(kernels::scaleByDeterminant, Cut::Whole, kernels::kSplit, parts, lu,
                          notes);
    }
    if (isCofactors || method == Method::Determinant) {
      // The determinant times the inverse of a nearby matrix is accurate however singular this one
      // is (Stewart, 1998). Its columns are the rows of the cofactors.
      const Index size = isCofactors ? n_ : 1;
      const Region result = Region::output(0, size, size);
      program_.fill(result, kernels::kFillIdentity);
      if (isCofactors) solveWithLu(program_, lu, notes, result);
      if (n_ == 0) return;
      return program_.add(kernels::scaleByDeterminant, Cut::Tiles,
                          isCofactors ? kernels::kOfInverse : kernels::kOfOne, result, lu, notes);
    }
    const bool inverts = method == Method::Inverse;
    int option = inverts ? kernels::kPivotsOfInverse : kernels::kPivotsOfSolve;
    if (refusal == Refusal::Condition) option += kernels::kEstimatesCondition;
    if (refusal == Refusal::Gradient) option = kernels::kPivotsOfGradient;
    program_.add(kernels::checkPivots, Cut::Whole, option, lu, notes);
    const Region x = program_.allocate(n_, inverts ? n_ : sides_);
    inverts ? program_.fill(x, kernels::kFillIdentity) : program_.load(x, kernels::kLoadSecond);
    // In any dtype, since the matrix may have been scaled.
    needsScaling_ = true;
    const Region shifts =
        normalize(x, kernels::kEachColumn, x.columns, notes.columnRange(kernels::kRowShifts, 1));
    solveWithLu(program_, lu, notes, x);
    restore(x, shifts, notes.columnRange(kernels::kColumnShifts, 1));
    program_.copy(Region::output(0, x.columns, n_), x.transposed());
  }

  // It holds the transpose, which a row-major input needs no turning to give. So the notes' rows
  // and columns are exchanged too.
  void substitute(bool isUpper) {
    const Region turned = loaded(n_, n_, kernels::kLoadTransposed);
    const Region notes = program_.allocate(n_, kernels::kNoteColumns);
    program_.add(kernels::prepareTriangle, Cut::Whole, isUpper ? kernels::kLower : kernels::kUpper,
                 turned, notes);
    const Region x = loaded(n_, sides_, kernels::kLoadSecond);
    needsScaling_ = true;
    const Region shifts =
        normalize(x, kernels::kEachColumn, sides_, notes.columnRange(kernels::kRowShifts, 1));
    solveTriangle(program_, turned.transposed(), isUpper ? kernels::kUpper : kernels::kLower, x);
    restore(x, shifts, notes.columnRange(kernels::kColumnShifts, 1));
    program_.copy(Region::output(0, sides_, n_), x.transposed());
  }

  // Of the transpose, whose result in column-major order is the one wanted in row-major order.
  void exponential() {
    constexpr Index kPowers = kernels::kSeriesPowers;
    // Large matrices get this many rounds of squaring that threads can share.
    constexpr int kSharedRounds = 16;
    const Region powers = program_.allocate(n_, kPowers * n_);
    const auto power = [&](Index k) { return powers.columnRange((k - 1) * n_, n_); };
    const Region state = program_.allocate(n_ + 1, 1);
    program_.load(power(1), kernels::kLoadTransposed);
    program_.add(kernels::scaleForSeries, Cut::Whole, 0, power(1), state, state);
    for (Index k = 2; k <= kPowers; ++k)
      program_.multiply(power(k), kernels::kProductSet, power(k - 1), power(1));
    program_.add(kernels::scaleForSeries, Cut::Whole, 0, powers, state, state);
    // Sixteen terms, by Horner's rule in the fourth power (Paterson and Stockmeyer).
    const Region sums[] = {Region::output(0, n_, n_), program_.allocate(n_, n_)};
    for (int block = 3; block >= 0; --block) {
      program_.add(kernels::sumSeriesTerms, Cut::Columns, block * static_cast<int>(kPowers),
                   sums[block % 2], powers);
      if (block < 3)
        program_.multiply(sums[block % 2], kernels::kProductAdd, power(kPowers),
                          sums[1 - block % 2]);
    }
    const auto& [result, square] = sums;
    int round = 0;
    for (; n_ > kernels::kProductTile && round < kSharedRounds; ++round) {
      program_.addTiled(kernels::squareExponential, kernels::kProductTile,
                        2 * kernels::kProductTile, round, square, result, state);
      program_.add(kernels::adoptSquare, Cut::Whole, round, result, square, state);
    }
    program_.add(kernels::finishExponential, Cut::Whole, round, result, square, state);
  }

  // U in column-major order is L in row-major order.
  void cholesky() {
    const Region u = Region::output(0, n_, n_);
    const Region shifts = program_.allocate(n_, 1);
    program_.load(u, kernels::kLoadTransposed);
    program_.add(kernels::checkSymmetry, Cut::Whole, kernels::kSymmetryOfCholesky, u.transposed());
    if (needsScaling_) program_.add(kernels::raiseDiagonal, Cut::Whole, 0, u, shifts);
    factorCholesky(program_, u);
    program_.fill(u.transposed(), kernels::kFillZeroAbove);
    restore(u, shifts);
  }

  void qr(OrthogonalSteps& steps) {
    const Region a = loaded(m_, n_);
    const Region shifts = normalize(a, kernels::kEachColumn, n_);
    const Region r = Region::output(1, rank(), n_);
    steps.factorQr(a, r);
    restore(r, shifts);
    steps.formQ(a.columnRange(0, rank()), Region::output(0, m_, rank()));
  }

  void complement(OrthogonalSteps& steps) {
    const Region a = loaded(m_, n_);
    normalize(a, kernels::kEachColumn, n_);
    steps.factorQr(a, program_.allocate(n_, n_));
    const Region rest = Region::output(0, m_, m_ - n_);
    program_.fill(rest.rowRange(0, n_), kernels::kFillZero);
    program_.fill(rest.from(n_, 0), kernels::kFillIdentity);
    steps.applyQ(a, rest);
  }

  void eigh(OrthogonalSteps& steps, bool givesVectors) {
    if (!givesVectors) steps.skipVectors();
    const Region a = loaded(n_, n_);
    program_.add(kernels::checkSymmetry, Cut::Whole, kernels::kSymmetryOfEigh, a);
    program_.fill(a, kernels::kFillZeroAbove);
    const Region shift = normalize(a, kernels::kTogether, 1);
    const Region vectors = givesVectors ? program_.allocate(n_, n_) : a;
    const Region band = steps.decomposeSymmetric(a, vectors);
    place(Region::output(0, 1, n_), vectors, band, kernels::kValuesOnly);
    restore(Region::output(0, n_, 1), shift);
    if (givesVectors) place(Region::output(1, n_, n_), vectors, band, 0);
  }

  void eig(OrthogonalSteps& steps, bool givesVectors) {
    // Twice the usual number of sweeps are in rounds, between which a run can pause.
    constexpr int kSweepsOfRound = 4;
    const Index above = givesVectors ? n_ : 0;
    const Region stack = program_.allocate(above + n_ + kernels::kHessenbergPadding, n_ + 1);
    const Region z = stack.part(0, 0, above, n_);
    const Region h = stack.part(above, 0, n_, n_);
    const Region notes = program_.allocate(n_, kernels::kEigenColumns);
    const Region work = program_.allocate(n_, n_);
    program_.fill(stack, kernels::kFillZero);
    program_.fill(notes, kernels::kFillZero);
    program_.load(h, 0);
    program_.add(kernels::balance, Cut::Whole, 0, h, notes);
    const Region shift = normalize(h, kernels::kTogether, 1);
    steps.reduceToHessenberg(h, z, work);
    for (Index round = n_ < 48 ? 0 : n_; round >= 0; --round) {
      program_.add(kernels::iterateHessenberg, Cut::Whole,
                   round > 0 ? kSweepsOfRound : std::numeric_limits<int>::max(), h, z, notes);
    }
    program_.copy(Region::output(0, 2, n_), notes.columnRange(kernels::kRealParts, 2).transposed());
    restore(Region::output(0, 2 * n_, 1), shift);
    if (!givesVectors) return;
    program_.fill(work, kernels::kFillZero);
    program_.addTiled(kernels::solveSchurVectors, n_, 8, 0, work, h, notes);
    program_.multiply(h, kernels::kProductSet, z, work);
    program_.add(kernels::finishEigenvectors, Cut::Columns, 0, Region::output(1, 2 * n_, n_), h,
                 notes);
  }

  struct Singular {
    Region u;
    Region v;
    Region band;
  };

  // A tall matrix keeps the reflectors of its QR, and the vectors are those of R.
  Singular decompose(OrthogonalSteps& steps, const Region& a) {
    const Index k = rank();
    const Region square = m_ == n_ ? a : program_.allocate(k, k);
    if (m_ != n_) steps.factorQr(a, square);
    const Region u = program_.allocate(k, k);
    const Region v = program_.allocate(k, k);
    return {u, v, steps.decomposeSingular(square, u, v)};
  }

  void svd(OrthogonalSteps& steps, bool givesVectors) {
    if (!givesVectors) steps.skipVectors();
    const Region a = loaded(m_, n_);
    const Region shift = normalize(a, kernels::kTogether, 1);
    const auto [u, v, band] = decompose(steps, a);
    const Region values = Region::output(givesVectors ? 1 : 0, n_, 1);
    place(values.transposed(), u, band, kernels::kBidiagonal | kernels::kValuesOnly);
    restore(values, shift);
    if (!givesVectors) return;
    const Region left = Region::output(0, m_, n_);
    place(left, u, band, kernels::kBidiagonal);
    program_.fill(left.from(n_, 0), kernels::kFillZero);
    if (m_ > n_) steps.applyQ(a, left);
    place(Region::output(2, n_, n_), v, band, kernels::kBidiagonal | kernels::kRightVectors);
  }

  // A wide matrix is decomposed as its transpose, so there the factors apply in the other order.
  void leastSquares(OrthogonalSteps& steps, int gapBits) {
    const bool isWide = m_ < n_;
    const Index k = rank();
    const Index longer = std::max(m_, n_);
    const Region a = loaded(longer, k, isWide ? kernels::kLoadTransposed : 0);
    const Region work = program_.allocate(longer, sides_);
    const Region b = work.rowRange(0, m_);
    const Region x = work.rowRange(0, n_);
    program_.load(b, kernels::kLoadSecond);
    program_.fill(work.from(m_, 0), kernels::kFillZero);
    const Region shiftsOfA = normalize(a, kernels::kTogether, n_);
    const Region shiftsOfB = normalize(b, kernels::kEachColumn, sides_);
    const auto [u, v, band] = decompose(steps, a);
    if (m_ > n_) steps.applyTransposedQ(a, b);
    const Region top = work.rowRange(0, k);
    const Region weights = program_.allocate(k, sides_);
    program_.multiply(weights, kernels::kProductSet, (isWide ? v : u).transposed(), top);
    program_.add(kernels::divideBySingularValues, Cut::Columns, gapBits, weights, weights, band);
    program_.multiply(top, kernels::kProductSet, isWide ? u : v, weights);
    if (isWide) steps.applyQ(a, x);
    if (m_ > 0) restore(x, shiftsOfB, shiftsOfA);
    program_.copy(Region::output(0, sides_, n_), x.transposed());
  }

  LinalgProgram& program_;
  Index m_;
  Index n_;
  Index sides_;
  bool needsScaling_;
};

class LinalgJob final : public StagedJob {
 public:
  explicit LinalgJob(const Routine& routine)
      : inputCount_(static_cast<int>(routine.inputs.size())) {
    const Shape& shape = routine.inputs[0].layout.shape;
    const int batchRank = shape.size() - 2;
    bool hasF64 = false;
    for (int i = 0; i < inputCount_; ++i) {
      const auto& [buffer, dtype, layout, offsetArgument] = routine.inputs[i];
      inputs_[i] = {buffer,
                    kernels::Walk(layout.axes(0, batchRank)),
                    {static_cast<Index>(layout.strides[batchRank].value()),
                     static_cast<Index>(layout.strides.back().value())},
                    kernels::Conversion(dtype, DType::F64)};
      hasF64 |= dtype == DType::F64;
    }
    const auto m = static_cast<Index>(shape[batchRank].value());
    const auto n = static_cast<Index>(shape.back().value());
    const auto sides = static_cast<Index>(inputCount_ > 1 ? routine.shape.back().value() : 0);
    // An integer is taken to have been rounded as an f64 is.
    const DType given = routine.inputs[0].dtype;
    const int digits = infoOf(isFloat(given) ? given : DType::F64).fractionBits;
    tolerance_ = std::ldexp(1.0, -digits);
    const int64_t items = countOf(shape.slice(0, batchRank));
    const int parts = isComplex(routine.dtype) ? 2 : 1;
    outputs_.push_back({routine.output, parts * countOf(routine.shape) / items});
    // No other dtype has the range to overflow an f64.
    LinalgWriter writer(program_, m, n, sides, hasF64);
    if (routine.kind() == Kind::Solver) {
      const auto& solver = routine.as<prim::Solver>();
      // The rounding of the input, or that of the decomposition, which grows with the matrix.
      if (solver.method == Method::LeastSquares)
        tolerance_ =
            solver.rcond < 0 ? std::max(tolerance_, 0x1p-52 * std::max(m, n)) : solver.rcond;
      writer.write(solver, digits);
    } else {
      const auto& [method, results] = routine.as<prim::Decomposition>();
      for (const BufferId output : routine.laterOutputs)
        outputs_.push_back({output, parts * countOf(results[outputs_.size()].shape) / items});
      writer.write(method);
    }
    const int64_t stages = std::ssize(program_.steps);
    const double work = static_cast<double>(m) * static_cast<double>(n) * (std::min(m, n) + sides);
    arrange({items, stages, 0, 0, program_.areaElements * 8, program_.scratchBytes,
             work + static_cast<double>(32 * stages + outputs_[0].elements)});
  }

 private:
  static constexpr int kMostOutputs = 3;

  struct Output {
    BufferId buffer;
    int64_t elements;  // f64s of each item
  };

  struct Input {
    BufferId buffer;
    kernels::Walk batch;
    kernels::TileStrides strides;
    kernels::Conversion conversion;
  };

  int64_t piecesOf(int64_t stage) const override { return program_.steps[stage].tiles(); }

  void runStages(const Stretch& stretch, const Memory& memory) const override {
    kernels::Matrix inputs[2];
    for (int i = 0; i < inputCount_; ++i) {
      const Input& input = inputs_[i];
      const int64_t offset = input.batch.locate(stretch.item).offset;
      inputs[i] = {offsetBy(memory.buffers[input.buffer], offset * input.conversion.fromWidth()),
                   input.strides, &input.conversion};
    }
    // The work area, then each output.
    std::byte* homes[1 + kMostOutputs] = {stretch.area};
    for (int i = 0; i < outputs_.size(); ++i)
      homes[1 + i] =
          offsetBy(memory.buffers[outputs_[i].buffer], stretch.item * outputs_[i].elements * 8);
    // Field by field, since clearing or copying a struct costs as much as a small matrix's step.
    const auto locate = [&](const Region& x,
                            kernels::MatrixView& to) __attribute__((always_inline)) {
      std::byte* const data = offsetBy(homes[1 + x.outputIndex], int64_t{x.offset} * 8);
      to.data = reinterpret_cast<double*>(data);
      to.rows = x.rows;
      to.columns = x.columns;
      to.rowStep = x.rowStep;
      to.columnStep = x.columnStep;
    };
    kernels::LinalgCall call;
    call.item = stretch.item;
    call.tolerance = tolerance_;
    call.inputs = inputs;
    call.scratch = stretch.scratch;
    for (int64_t stage = stretch.first; stage < stretch.last; ++stage) {
      const LinalgStage& step = program_.steps[stage];
      locate(step.a, call.a);
      locate(step.b, call.b);
      locate(step.c, call.c);
      call.option = step.option;
      call.row = call.column = 0;
      if (step.a.rows <= step.tileRows && step.a.columns <= step.tileColumns) {
        step.kernel(call);
        continue;
      }
      const kernels::MatrixView a = call.a;
      if (stretch.piece != kEveryPiece) {
        call.row = static_cast<Index>(stretch.piece % step.tilesDown()) * step.tileRows;
        call.column = static_cast<Index>(stretch.piece / step.tilesDown()) * step.tileColumns;
      }
      do {
        call.a.data = &a(call.row, call.column);
        call.a.rows = std::min(step.tileRows, a.rows - call.row);
        call.a.columns = std::min(step.tileColumns, a.columns - call.column);
        step.kernel(call);
        call.row += call.a.rows;
        if (call.row < a.rows) continue;
        call.row = 0;
        call.column += call.a.columns;
      } while (stretch.piece == kEveryPiece && call.column < a.columns);
    }
  }

  LinalgProgram program_;
  Input inputs_[2];
  int inputCount_;
  SmallVector<Output, kMostOutputs> outputs_;
  double tolerance_ = 0;
};

}  // namespace

std::unique_ptr<Job> makeLinalgJob(const Routine& routine) {
  return std::make_unique<LinalgJob>(routine);
}

}  // namespace lazuli::cpu
