// The steps that decompositions are made of. All work in f64, on matrices whose columns are
// contiguous unless a step says otherwise.
#pragma once

#include "core/kernels/matmul/gemm.h"

namespace lazuli::kernels {

struct MatrixView {
  double* data;
  Index rows;
  Index columns;
  Index rowStep;
  Index columnStep;

  double& operator()(Index row, Index column) const {
    return data[row * rowStep + column * columnStep];
  }
  double* column(Index column) const { return data + column * columnStep; }
};

// One tile of a step. `a` is that tile, which starts at (`row`, `column`) of the step's matrix; `b`
// and `c` are whole.
struct LinalgCall {
  MatrixView a;
  MatrixView b;
  MatrixView c;
  Index row;
  Index column;
  int option;
  int64_t item;  // in the batch
  // What is negligible beside 1: the rounding unit of the input's dtype, or the cutoff of lstsq.
  double tolerance;
  const Matrix* inputs;
  std::byte* scratch;
};

using LinalgKernel = void (*)(const LinalgCall&);

// Copies and products (stages.cpp).

// a = an input, of any dtype and strides.
enum LoadOption : uint8_t { kLoadSecond = 1, kLoadTransposed = 2 };
void loadInput(const LinalgCall& call);
// a = b, with any strides.
void copyMatrix(const LinalgCall& call);
enum FillOption : uint8_t { kFillZero, kFillIdentity, kFillZeroAbove };
void fillMatrix(const LinalgCall& call);

// a = b c, a += b c or a -= b c, where `b` and `c` may be transposed. A tile to subtract from has
// sides of at most kProductTile. The last option may skip what is below the diagonal.
enum ProductOption : uint8_t { kProductSet, kProductAdd, kProductSubtract, kProductSubtractAbove };
inline constexpr Index kProductTile = 128;
inline constexpr Index kLinalgProductScratchBytes =
    kProductScratchBytes + (kProductTile * kProductTile + 16) * Index{sizeof(double)};
void multiplyMatrices(const LinalgCall& call);
// The same where packing would not pay. Either the columns of `b` are contiguous, or both its rows
// and the columns of `c` are.
void multiplyThin(const LinalgCall& call);

// Scaling by powers of two (scaling.cpp). A shift is an exponent, and a column holds them as
// consecutive i32.

// The columns of an elimination's notes, which have as many rows as its matrix.
enum NoteColumn : uint8_t {
  kPivots,
  // Only if the matrix was scaled, and otherwise 0: 2 more than the column that each row suits.
  kMatches,
  kRowShifts,
  kColumnShifts,
  kSumOfSquares,  // of the scaled matrix, in the first row
  kFirstWork,
  kNoteColumns = kFirstWork + 4
};
// Scales the rows and columns of the square `a` to a like size, and notes how in `b`.
void equilibrate(const LinalgCall& call);
// Scales each row and column of an upper triangle whose diagonal element is tiny, by shifts that
// `b` gets.
void raiseDiagonal(const LinalgCall& call);
// Shifts the rows of `a` by `b`, if there is one, and each column into a safe range by a shift that
// `c` gets. With kTogether, the columns share one, which fills `c`.
enum NormalizeOption : uint8_t { kEachColumn, kTogether };
void normalize(const LinalgCall& call);
// Shifts the rows of `a` by `b`, if there is one, and undoes the columns' shifts in `c`.
void restoreScale(const LinalgCall& call);

// Checks (matrix_checks.cpp).

// Reports a zero on the diagonal of the LU factors in `a`, in the words of the option. `b` has the
// notes. With kEstimatesCondition added to one of the first two, it also reports a matrix that is
// within the tolerance of a singular one.
enum PivotOption : uint8_t {
  kPivotsOfSolve,
  kPivotsOfInverse,
  kPivotsOfGradient,
  kEstimatesCondition
};
inline constexpr const char* kSingularInGradient =
    "grad: a matrix is singular, or too nearly so for an accurate gradient of qr, cholesky or "
    "solve, or a second one of det";
void checkPivots(const LinalgCall& call);
// Reports an `a`, of any strides, whose upper triangle neither mirrors the lower nor is zero.
enum SymmetryOption : uint8_t { kSymmetryOfCholesky, kSymmetryOfEigh };
void checkSymmetry(const LinalgCall& call);

// Reports a zero on the diagonal of `a`, or that only the triangle that the TriangleOption does not
// name is filled. If the diagonal is far from 1, it equilibrates the transpose. `b` has the notes.
void prepareTriangle(const LinalgCall& call);

// Elimination (elimination.cpp). The leaves of the recursive algorithms have at most this size.
inline constexpr Index kLuLeaf = 16;
inline constexpr Index kTriangleLeaf = 32;

// LU of a tall `a` with partial pivoting. `b` is its rows of the notes, and gets, as i32, how far
// below each row its pivot was. L is stored negated, since products add faster than they subtract.
// The option is twice the position of its first column. With kPerturbsZeros added, a column that
// has no pivot is filled with negligible noise, so that U has an inverse.
inline constexpr int kPerturbsZeros = 1;
void factorLuLeaf(const LinalgCall& call);
// Applies the pivots in `b`.
void swapRows(const LinalgCall& call);
// a *= the determinant, from the LU factors in `b` and the notes in `c`. With kOfInverse, `a` is
// the inverse of the scaled matrix, and that scaling is undone too. With kSplit, its two elements
// get the determinant's fraction and exponent.
enum DeterminantOption : uint8_t { kOfOne, kOfInverse, kSplit };
void scaleByDeterminant(const LinalgCall& call);
// a = U, where U'U = a. Only the upper triangle counts. The option is the position of its first
// row.
void factorCholeskyLeaf(const LinalgCall& call);
// a = inverse(b) a, for a triangular `b` with any strides. It may hold the negatives of what is off
// its diagonal.
enum TriangleOption : uint8_t { kLower = 0, kUpper = 1, kUnitDiagonal = 2, kNegated = 4 };
void solveTriangleLeaf(const LinalgCall& call);

// Reflections (householder.cpp). A reflector is I - v v', where v has length 0 or sqrt(2).

// Moves all but the last element of `b` out of the top of column `a`, leaving zeros. The rest of
// `a` becomes the reflector that clears it below its first element, whose new value ends `b`.
void makeReflector(const LinalgCall& call);
// Reflects the columns of `a` by `b`.
void applyReflector(const LinalgCall& call);

// Reduction to tridiagonal form takes two steps a column. Both have the trailing lower triangle in
// `a`, and columns of work in `b`: the last update's two vectors, the reflector, then one product
// for each tile. The option is the number of those that the last pass wrote.
inline constexpr Index kTridiagonalVectors = 3;
// Finishes the first column of `a`, and writes its diagonal and subdiagonal elements to `c`.
void reduceSymmetricColumn(const LinalgCall& call);
// Applies the last update, and multiplies by the new reflector. The option is the tile's width.
void updateSymmetric(const LinalgCall& call);

// QR iteration (rotations.cpp). `c` holds its state, which starts as zeros; then the band, as
// (diagonal, off-diagonal) pairs; then a log of rotations, for the columns of `a` and `b`.
inline constexpr Index kIterationState = 8;
// The room in the log for one sweep.
constexpr Index sweepLength(Index size) { return 4 * size + 4; }
inline constexpr Index kStripRows = 8;
// The band is tridiagonal unless an option says bidiagonal, and then `b` has the right vectors.
enum IterationOption : uint8_t { kBidiagonal = 1, kRightVectors = 2, kValuesOnly = 4 };
// Sweeps until the log is full or the band is diagonal.
void iterateBand(const LinalgCall& call);
// Applies the log to `a`. It needs scratch for kStripRows rows.
void applyRotations(const LinalgCall& call);
// Does both in turn until the band is diagonal. With kValuesOnly, it only sweeps.
void finishIteration(const LinalgCall& call);
// Copies the columns of `a` to `b` in the order of the values in `c`: ascending eigenvalues, or
// descending singular values.
void placeInOrder(const LinalgCall& call);
// Divides the rows of `a` by the values in `c`, but clears those whose value is within the
// tolerance of the largest. If the option is not 0, it reports a value that it clears which is over
// 2^-option times one that it keeps.
void divideBySingularValues(const LinalgCall& call);

// The eigenproblem of any square matrix (balancing.cpp and schur.cpp).

// The columns of its notes, which have as many rows as the matrix, and start as zeros.
enum EigenColumn : uint8_t {
  kRealParts,
  kImaginaryParts,
  // As i32: where each row of the balanced matrix came from, and its shift.
  kOrigins,
  kUnits,
  kSchurState,
  kEigenColumns
};
// Balances `a`, and notes how in `b`. If any element is not finite, all become NaN.
void balance(const LinalgCall& call);
// Rows of zeros that must lie below the Hessenberg matrix. It needs one column to its right, too.
inline constexpr Index kHessenbergPadding = 4;
// Sweeps the Hessenberg `a` at most `option` times, and notes the values that settle in `c`. `b`
// has the Schur vectors, and lies just above `a`. Without it, `a` is only kept fit to give values.
void iterateHessenberg(const LinalgCall& call);
// `a`, which holds zeros, gets the vectors of the Schur form `b`. A conjugate pair shares two
// columns.
void solveSchurVectors(const LinalgCall& call);
// a = the complex unit vectors of the original matrix, from those of the balanced one in `b`.
void finishEigenvectors(const LinalgCall& call);

// The exponential (exponential.cpp). `c` holds the number of squarings, and then a number for each
// row.
inline constexpr Index kSeriesPowers = 4;
// Scales `a`, which is the matrix, or later its first powers side by side.
void scaleForSeries(const LinalgCall& call);
// a = the powers in `b`, with the weights of the terms that follow the first `option`.
void sumSeriesTerms(const LinalgCall& call);
// These two are a round of squaring, whose number is the option. They do nothing past the last.
// a = the square of `b`.
void squareExponential(const LinalgCall& call);
// a = b
void adoptSquare(const LinalgCall& call);
// Does the rounds that are left, with `b` for work, and leaves the result in `a`.
void finishExponential(const LinalgCall& call);

}  // namespace lazuli::kernels
