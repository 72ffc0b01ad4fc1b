// Scaling by powers of two, which is exact. It keeps a decomposition's intermediates in range, and
// lets elimination compare rows and columns whose units differ.
#include <algorithm>

#include "core/kernels/linalg/loops.h"

namespace lazuli::kernels {
namespace {

// Far enough below any other that no sum of shifts makes up for it.
constexpr int kExponentOfZero = -(1 << 20);

[[gnu::noinline]] int unusualExponentOf(double x) {
  if (x == 0) return kExponentOfZero;
  // What is not finite stays so at any scale.
  return std::isfinite(x) ? static_cast<int>(simd::as<uint64_t>(std::abs(x) * 0x1p64) >> 52) - 1087
                          : 0;
}

LAZULI_INLINE int exponentOf(double x) {
  const auto field = static_cast<uint32_t>(simd::as<uint64_t>(x) >> 52) & 0x7ff;
  return field - 1 < 0x7fe ? static_cast<int>(field) - 1023 : unusualExponentOf(x);
}

// Of the values that are not zero. Zeros alone count as too small to be represented.
struct ExponentRange {
  int lowest = 4096;
  int highest = -4096;

  // `shifts` may be null.
  [[gnu::noinline]] void include(const double* x, Index count, Index step, const int32_t* shifts) {
    int low = lowest;
    int high = highest;
    for (Index i = 0; i < count; ++i, x += step) {
      if (*x == 0) continue;
      const int exponent = exponentOf(*x) + (shifts != nullptr ? shifts[i] : 0);
      low = std::min(low, exponent);
      high = std::max(high, exponent);
    }
    *this = {low, high};
  }

  // The least that makes the largest value's square safe. It stops short if the smallest would
  // underflow, as long as the largest is under the ceiling.
  int shiftToSafety(int ceiling) const {
    if (lowest > highest) return 0;
    const int wanted = std::clamp(highest, -400, 400) - highest;
    return std::min(std::max(wanted, -1022 - lowest), ceiling - highest);
  }
};

// x[i] *= 2^(shift + shifts[i]), where `shifts` may be null.
[[gnu::noinline]] void shiftColumn(double* x, Index count, int shift, const int32_t* shifts) {
  for (Index i = 0; i < count; ++i) {
    const int total = shift + (shifts != nullptr ? shifts[i] : 0);
    x[i] = std::abs(total) < 1023 ? x[i] * simd::as<double>(int64_t{total + 1023} << 52)
                                  : std::ldexp(x[i], total);
  }
}

// The shifts in `x`, or null if they do nothing.
LAZULI_INLINE const int32_t* shiftsIn(const MatrixView& x) {
  for (Index i = 0; i < x.rows; ++i) {
    if (integersOf(x)[i] != 0) return integersOf(x);
  }
  return nullptr;
}

[[gnu::noinline]] double sumOfSquares(const MatrixView& a) {
  if (a.columnStep == a.rows) return dotProduct(a.data, a.data, a.rows * a.columns);
  double sum = 0;
  for (Index j = 0; j < a.columns; ++j) sum += dotProduct(a.column(j), a.column(j), a.rows);
  return sum;
}

// Gives each column a row of its own in which its element is large, by the Hungarian method on
// exponents. Its dual variables are shifts that make those elements large, and no other larger.
// Scaling each row and column by its peak does not always do that, if the matrix has zeros.
class Matching {
 public:
  // An element is large if its exponent, once shifted, is at least `large`.
  Matching(const MatrixView& a, const MatrixView& notes, int large)
      : a_(a), notes_(notes), large_(large) {}

  // Whether every column got a row. Unless it `mayShift`, it stops at the first that does not.
  [[gnu::noinline]] bool run(bool mayShift) {
    const Index size = a_.rows;
    int32_t* const owners = integersOf(notes_, kOwners);
    for (Index i = 0; i < size; ++i) owners[i] = -1;
    // Keeps it quadratic. What is left then has the shifts that it came with.
    visitsLeft_ = 8 * size + 2048;
    for (Index j = 0; j < size; ++j) {
      Index i = j;
      Index left = size;
      for (; left > 0 && (owners[i] >= 0 || shortfall(i, j) > 0); --left) {
        if (++i == size) i = 0;
      }
      if (left > 0) {
        owners[i] = j;
      } else if (!augment(j, mayShift ? -kExponentOfZero / 2 : 0) && !mayShift) {
        return false;
      }
    }
    for (Index i = 0; i < size; ++i) notes_(i, kMatches) = mayShift ? owners[i] + 2 : 0;
    return true;
  }

 private:
  // Shifts that are further apart would push part of a right side out of range.
  static constexpr int kLowestShift = -1800;
  enum Work : uint8_t { kOwners = kFirstWork, kDistances, kPrevious, kVisited };
  static_assert(int{kVisited} < int{kNoteColumns});

  LAZULI_INLINE int shortfall(Index i, Index j) const {
    return std::max(0, large_ - exponentOf(a_.column(j)[i]) - integersOf(notes_, kRowShifts)[i] -
                           integersOf(notes_, kColumnShifts)[j]);
  }

  // Moves columns along the shortest path from `first` to a free row, if that is within `limit`.
  [[gnu::noinline]] bool augment(Index first, int limit) {
    const Index size = a_.rows;
    int32_t* const owners = integersOf(notes_, kOwners);
    int32_t* const distances = integersOf(notes_, kDistances);
    int32_t* const previous = integersOf(notes_, kPrevious);
    int32_t* const visited = integersOf(notes_, kVisited);
    Index row = -1;
    int reached = 0;
    for (Index column = first; column >= 0; column = owners[row]) {
      if (--visitsLeft_ < 0) return false;
      Index nearest = -1;
      int least = std::numeric_limits<int>::max();
      for (Index i = 0; i < size; ++i) {
        visited[i] = static_cast<int32_t>(row >= 0 && (i == row || visited[i] != 0));
        if (visited[i] != 0) continue;
        const int distance = reached + shortfall(i, column);
        if (row < 0 || distance < distances[i]) {
          distances[i] = distance;
          previous[i] = row;
        }
        // A free row wins a tie, and ends the search.
        const int rank = 2 * distances[i] + static_cast<int>(owners[i] >= 0);
        if (rank >= least) continue;
        least = rank;
        nearest = i;
      }
      row = nearest;
      reached = distances[row];
      if (reached > limit) return false;
    }
    int32_t* const rowShifts = integersOf(notes_, kRowShifts);
    int32_t* const columnShifts = integersOf(notes_, kColumnShifts);
    columnShifts[first] += reached;
    for (Index i = 0; i < size; ++i) {
      if (visited[i] == 0) continue;
      rowShifts[i] -= reached - distances[i];
      columnShifts[owners[i]] += reached - distances[i];
      if (rowShifts[i] < kLowestShift) visitsLeft_ = 0;
    }
    for (; previous[row] >= 0; row = previous[row]) owners[row] = owners[previous[row]];
    owners[row] = first;
    return true;
  }

  const MatrixView& a_;
  const MatrixView& notes_;
  int large_;
  Index visitsLeft_ = 0;
};

}  // namespace

void equilibrate(const LinalgCall& call) {
  const MatrixView& a = call.a;
  const Index size = a.rows;
  int32_t* const rowShifts = integersOf(call.b, kRowShifts);
  int32_t* const columnShifts = integersOf(call.b, kColumnShifts);
  for (Index i = 0; i < size; ++i) rowShifts[i] = columnShifts[i] = 0;
  double& squares = call.b(0, kSumOfSquares);
  squares = sumOfSquares(a);
  // Most matrices have an element of typical size for each row and column, and are left alone.
  if (squares > 0x1p-200 && squares < 0x1p200 &&
      Matching(a, call.b, exponentOf(squares / (size * size)) / 2 - 3).run(false)) {
    return;
  }
  for (Index i = 0; i < size; ++i) {
    ExponentRange row;
    row.include(a.data + i, size, a.columnStep, nullptr);
    // Its peak becomes 1, unless part of it would then underflow before the columns are scaled.
    rowShifts[i] = row.highest - row.lowest > 1200 ? -(row.highest + row.lowest) / 2 : -row.highest;
  }
  for (Index j = 0; j < size; ++j) {
    ExponentRange column;
    column.include(a.column(j), size, 1, rowShifts);
    columnShifts[j] = -column.highest;
  }
  Matching(a, call.b, 0).run(true);
  for (Index j = 0; j < size; ++j) shiftColumn(a.column(j), size, columnShifts[j], rowShifts);
  squares = sumOfSquares(a);
}

void raiseDiagonal(const LinalgCall& call) {
  const MatrixView& a = call.a;
  for (Index i = 0; i < a.rows; ++i)
    integersOf(call.b)[i] = a(i, i) > 0 && a(i, i) < 0x1p-64 ? -exponentOf(a(i, i)) / 2 : 0;
  const int32_t* const shifts = shiftsIn(call.b);
  for (Index j = 0; shifts != nullptr && j < a.columns; ++j)
    shiftColumn(a.column(j), j + 1, shifts[j], shifts);
}

void normalize(const LinalgCall& call) {
  const int32_t* const rowShifts = shiftsIn(call.b);
  const bool isTogether = call.option == kTogether;
  MatrixView group = call.a;
  if (!isTogether) group.columns = 1;
  for (Index first = 0; first < call.a.columns; first += group.columns) {
    group.data = call.a.column(first);
    const double squares = sumOfSquares(group);
    int shift = 0;
    if (rowShifts != nullptr || !(squares > 0x1p-800 && squares < 0x1p800)) {
      ExponentRange range;
      for (Index j = 0; j < group.columns; ++j)
        range.include(group.column(j), group.rows, 1, rowShifts);
      shift = range.shiftToSafety(isTogether ? 1000 : 1016);
      for (Index j = 0; j < group.columns; ++j)
        shiftColumn(group.column(j), group.rows, shift, rowShifts);
    }
    for (Index i = 0; i < (isTogether ? call.c.rows : 1); ++i)
      integersOf(call.c)[call.column + first + i] = shift;
  }
}

void restoreScale(const LinalgCall& call) {
  const int32_t* const rowShifts = shiftsIn(call.b);
  for (Index j = 0; j < call.a.columns; ++j) {
    const int shift = integersOf(call.c)[call.column + j];
    if (shift != 0 || rowShifts != nullptr)
      shiftColumn(call.a.column(j), call.a.rows, -shift, rowShifts);
  }
}

}  // namespace lazuli::kernels
