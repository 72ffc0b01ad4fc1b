// Products so small that reaching a matrix costs about as much as multiplying it.
#include <algorithm>

#include "core/kernels/matmul/gemm.h"
#include "core/kernels/matmul/multiply_add.h"

namespace lazuli::kernels {
namespace {

using simd::load;

template <typename Arithmetic>
void multiplyOneTiny(const MatrixProduct& product) {
  using Factor = typename Arithmetic::Factor;
  using Vector = typename Arithmetic::Vector;
  constexpr Index kLanes = Arithmetic::kLanes;
  const auto* a = reinterpret_cast<const Factor*>(product.a.data);
  const auto* b = reinterpret_cast<const Factor*>(product.b.data);
  const TileStrides left = product.a.strides;
  TileStrides right = product.b.strides;
  Factor dense[(kTinyVectors + 1) * 16 / sizeof(Factor)];
  if (right.column != 1) {
    copyTile(reinterpret_cast<std::byte*>(dense), {product.columns, 1}, product.b.data, right,
             product.depth, product.columns, sizeof(Factor));
    b = dense;
    right = {product.columns, 1};
  }
  for (Index row = 0; row < product.rows; ++row) {
    for (Index column = 0; column < product.columns; column += kLanes) {
      Vector sum{};
      for (Index k = 0; k < product.depth; ++k) {
        sum = Arithmetic::multiplyAdd(
            Arithmetic::spread(load<Factor>(a + row * left.row + k * left.column)),
            load<Vector>(b + k * right.row + column), sum);
      }
      Factor* target = reinterpret_cast<Factor*>(product.c) + row * product.cStride + column;
      if constexpr (kLanes == 1) {
        simd::store(target, sum);
      } else {
        simd::storeFirst(target, sum, std::min(kLanes, product.columns - column));
      }
    }
  }
}

// The transforms of geometry: `b` is at most 4 by 4, and stays in registers. Each row is stored as
// four elements, of which the next row overwrites the spare ones, so the last few rows of all are
// left undone. Returns how many were done.
template <typename T, int Depth>
Index multiplyTransforms(const MatrixProduct& product, TinyBatch batch) {
  using Row = simd::Vec<T, 4>;
  const auto [leftRow, leftColumn] = product.a.strides;
  const Index columns = product.columns;
  const Index safe = std::max<Index>(0, batch.count * product.rows - 3);
  const auto* a = reinterpret_cast<const T*>(product.a.data);
  const auto* b = reinterpret_cast<const T*>(product.b.data);
  auto* c = reinterpret_cast<T*>(product.c);
  const Index rightRow = product.b.strides.row;
  const Index matrixRows = product.rows;
  for (Index left = safe; left > 0; left -= matrixRows, a += batch.aStep, b += batch.bStep) {
    Row right[Depth];
#pragma GCC unroll 4
    for (int k = 0; k < Depth; ++k) right[k] = load<Row>(b + k * rightRow);
    const T* row = a;
    for (const T* end = c + std::min(left, matrixRows) * columns; c < end;
         c += columns, row += leftRow) {
      Row sum{};
#pragma GCC unroll 4
      for (int k = 0; k < Depth; ++k)
        sum = simd::multiplyAdd(simd::splat<Row>(load<T>(row + k * leftColumn)), right[k], sum);
      simd::store(c, sum);
    }
  }
  return safe;
}

template <typename T>
Index tryTransforms(const MatrixProduct& product, TinyBatch batch) {
  if (product.columns > 4 || product.cStride != product.columns || product.b.strides.column != 1)
    return 0;
  if (product.depth == 2) return multiplyTransforms<T, 2>(product, batch);
  if (product.depth == 3) return multiplyTransforms<T, 3>(product, batch);
  return product.depth == 4 ? multiplyTransforms<T, 4>(product, batch) : 0;
}

}  // namespace

void multiplyTiny(const MatrixProduct& product, TinyBatch batch) {
  const DType element = product.format.element;
  Index done = 0;
  if (element == DType::F32) done = tryTransforms<float>(product, batch);
  if (element == DType::F64) done = tryTransforms<double>(product, batch);
  const auto multiply = withArithmetic(element, []<typename Arithmetic>(Arithmetic) {
    return &multiplyOneTiny<std::conditional_t<std::is_same_v<Arithmetic, PairArithmetic>,
                                               VectorArithmetic<uint32_t>, Arithmetic>>;
  });
  const int64_t width = bytesOf(element);
  MatrixProduct rest = product;
  for (Index matrix = done / product.rows, row = done % product.rows; matrix < batch.count;
       ++matrix, row = 0) {
    rest.rows = product.rows - row;
    rest.a.data =
        offsetBy(product.a.data, (matrix * batch.aStep + row * product.a.strides.row) * width);
    rest.b.data = offsetBy(product.b.data, matrix * batch.bStep * width);
    rest.c = offsetBy(product.c, (matrix * product.rows + row) * product.cStride * width);
    multiply(rest);
  }
}

}  // namespace lazuli::kernels
