// The matrix exponential: a Taylor series of the matrix over a power of two, squared back up.
//
// What is squared is F + D, where D is diagonal and holds ones or zeros. Keeping a 1 apart while
// its element is near it saves the slow parts of a stiff matrix, which adding it would round away.
#include <algorithm>

#include "core/kernels/linalg/loops.h"

namespace lazuli::kernels {
namespace {

double& squaringsOf(const LinalgCall& call) { return call.c.data[0]; }
double* onesOf(const LinalgCall& call) { return call.c.data + 1; }

// The 1-norm of one of the powers, which lie side by side.
double normOfPower(const MatrixView& powers, Index power) {
  double norm = 0;
  for (Index j = (power - 1) * powers.rows; j < power * powers.rows; ++j) {
    double sum = 0;
    for (Index i = 0; i < powers.rows; ++i) sum += std::abs(powers.column(j)[i]);
    norm = std::max(norm, sum);
  }
  return std::min(norm, std::numeric_limits<double>::max());
}

}  // namespace

void scaleForSeries(const LinalgCall& call) {
  // Up to this norm, the terms that the series leaves out are below the rounding unit.
  constexpr double kReach = 0.75;
  const MatrixView& powers = call.a;
  const Index size = powers.rows;
  const bool hasPowers = powers.columns > size;
  // Powers can be far smaller than the norm suggests, and each needless squaring costs a bit
  // (Al-Mohy and Higham, 2009). Before they exist, the aim is only that they do not overflow.
  double third = hasPowers ? normOfPower(powers, 3) / (kReach * kReach * kReach) : 0;
  double fourth = hasPowers ? normOfPower(powers, 4) / (kReach * kReach * kReach * kReach) : 0;
  double first = hasPowers ? 0 : normOfPower(powers, 1) * 0x1p-240;
  int halvings = 0;
  for (; halvings < 1000 && (first > 1 || third > 1 || fourth > 1); ++halvings) {
    first /= 2;
    third /= 8;
    fourth /= 16;
  }
  squaringsOf(call) = halvings + (hasPowers ? squaringsOf(call) : 0);
  const double factor = std::ldexp(1.0, -halvings);
  double scale = 1;
  for (Index j = 0; j < powers.columns; ++j) {
    if (j % size == 0) scale *= factor;
    setMultiple(powers.column(j), powers.column(j), scale, size);
    onesOf(call)[j % size] = 1;
  }
}

void sumSeriesTerms(const LinalgCall& call) {
  const Index size = call.a.rows;
  double weights[kSeriesPowers];
  double factorial = 1;
  for (Index term = 0; term < call.option + kSeriesPowers; ++term) {
    factorial *= term + 1;
    if (term >= call.option) weights[term - call.option] = 1 / factorial;
  }
  for (Index j = 0; j < call.a.columns; ++j) {
    clearDoubles(call.a.column(j), size);
    for (Index power = kSeriesPowers - 1; power >= 0; --power)
      addMultiple(call.a.column(j), call.b.column(power * size + call.column + j), weights[power],
                  size);
  }
}

// (F + D)^2 = F^2 + D F + F D + D.
void squareExponential(const LinalgCall& call) {
  if (call.option >= squaringsOf(call)) return;
  const double* const ones = onesOf(call);
  for (Index j = call.column; j < call.column + call.a.columns; ++j) {
    double* const column = call.a.column(j - call.column);
    for (Index i = call.row; i < call.row + call.a.rows; ++i) {
      const double count = ones[i] + ones[j];
      column[i - call.row] = count == 0 ? 0 : count * call.b.column(j)[i];
    }
  }
  LinalgCall product = call;
  product.c = call.b;
  product.option = kProductAdd;
  call.b.rows <= 6 ? multiplyThin(product) : multiplyMatrices(product);
}

void adoptSquare(const LinalgCall& call) {
  if (call.option >= squaringsOf(call)) return;
  copyMatrix(call);
  for (Index i = 0; i < call.a.rows; ++i) {
    if (double& element = call.a(i, i); std::abs(element) > 0.5)
      element += std::exchange(onesOf(call)[i], 0);
  }
}

void finishExponential(const LinalgCall& call) {
  const Index size = call.a.rows;
  for (LinalgCall round = call; round.option < squaringsOf(call); ++round.option) {
    LinalgCall tile = round;
    tile.b = call.a;
    for (tile.column = 0; tile.column < size; tile.column += kProductTile) {
      for (tile.row = 0; tile.row < size; tile.row += kProductTile) {
        tile.a = {&call.b(tile.row, tile.column), std::min(kProductTile, size - tile.row),
                  std::min(kProductTile, size - tile.column), 1, call.b.columnStep};
        squareExponential(tile);
      }
    }
    adoptSquare(round);
  }
  for (Index i = 0; i < size; ++i) call.a(i, i) += onesOf(call)[i];
}

}  // namespace lazuli::kernels
