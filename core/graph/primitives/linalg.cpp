#include "core/graph/node.h"

namespace lazuli {

bool isWide(const Shape& shape) {
  const Dim excess = rowsOf(shape) - shape.back();
  return excess.isSymbolic() ? !rowsOf(shape).isSymbolic() : excess.value() < 0;
}

Value makeSolver(const prim::Solver& solver, const Value& a, const Value& b) {
  Shape shape = a.shape();
  NodeList inputs{a.get()};
  if (b) {
    inputs.push_back(b.get());
    shape[a.rank() - 2] = shape.back();
    shape.back() = b.shape().back();
  } else if (solver.method == prim::Solver::Method::Determinant) {
    shape = shape.slice(0, a.rank() - 2);
  } else if (solver.method == prim::Solver::Method::SplitDeterminant) {
    shape[a.rank() - 2] = 1;
    shape.back() = 2;
  }
  return makeNode(solver, isComplex(a.dtype()) ? DType::C128 : DType::F64, shape, inputs);
}

Value makeDecomposition(prim::Decomposition::Method method, const Value& a) {
  prim::Decomposition decomposition{method, {}};
  const bool isGeneral = method == prim::Decomposition::Method::Eig ||
                         method == prim::Decomposition::Method::EigValues;
  const auto give = [&](Dim rows, Dim columns) {
    Shape transposed = a.shape();
    transposed[a.rank() - 2] = columns;
    transposed.back() = rows;
    decomposition.results.push_back({isGeneral ? DType::C128 : DType::F64, transposed});
  };
  const Dim m = rowsOf(a.shape());
  const Dim n = a.shape().back();
  const Dim k = isWide(a.shape()) ? m : n;
  switch (method) {
    case prim::Decomposition::Method::Qr:
      give(m, k);
      give(k, n);
      break;
    case prim::Decomposition::Method::EigValues:
    case prim::Decomposition::Method::EighValues:
    case prim::Decomposition::Method::SvdValues:
      give(1, n);
      break;
    case prim::Decomposition::Method::Complement:
      give(m, m - n);
      break;
    case prim::Decomposition::Method::Svd:
      give(m, n);
      [[fallthrough]];
    case prim::Decomposition::Method::Eig:
    case prim::Decomposition::Method::Eigh:
      give(1, n);
      give(n, n);
  }
  return makeNode(std::move(decomposition), DType::F64, {}, {a.get()});
}

}  // namespace lazuli
