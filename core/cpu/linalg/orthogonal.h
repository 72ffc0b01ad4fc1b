// QR, the symmetric eigenproblem and the SVD, by reflections and rotations.
#pragma once

#include "core/cpu/linalg/linalg_program.h"

namespace lazuli::cpu {

class OrthogonalSteps {
 public:
  // No matrix that it reflects may have more than `columns`.
  OrthogonalSteps(LinalgProgram& program, Index columns);

  // The first columns of `a` become reflectors, with zeros above them, whose product is Q.
  void factorQr(const Region& a, const Region& r);
  // x = Q x
  void applyQ(const Region& reflectors, const Region& x, bool isIdentity = false);
  // x = Q' x
  void applyTransposedQ(const Region& reflectors, const Region& x);
  // The first columns of Q.
  void formQ(const Region& reflectors, const Region& q);

  // These two destroy the square `a`, and return the band, whose values are not yet in order.
  // `a` has zeros above its diagonal.
  Region decomposeSymmetric(const Region& a, const Region& vectors);
  Region decomposeSingular(const Region& a, const Region& u, const Region& v);
  // h = Q' h Q, with zeros below its subdiagonal. `q` may be empty. `work` is as large as `h`.
  void reduceToHessenberg(const Region& h, const Region& q, const Region& work);
  // From now on, the two decompositions use the vectors' regions only for work.
  void skipVectors() { skipsVectors_ = true; }

 private:
  void factorPanel(const Region& a, const Region& r, Index first, Index last, Index width);
  void reflect(const Region& reflectors, const Region& x, bool inOrder);
  // For reflectors that leave the first row and column alone.
  void formBorderedQ(const Region& reflectors, const Region& q);
  Region allocateBand(Index size);
  void diagonalize(const Region& band, const Region& u, const Region& v, int option);

  LinalgProgram& program_;
  Region overlaps_;
  Region weights_;
  bool skipsVectors_ = false;
};

}  // namespace lazuli::cpu
