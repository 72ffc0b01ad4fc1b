#include "core/kernels/linalg/fft.h"

#include <algorithm>
#include <numbers>

#include "core/kernels/simd/simd.h"

namespace lazuli::kernels {

[[gnu::cold]] UnitRoots::UnitRoots(int64_t order) : order_(order) {
  while (int64_t{1} << (2 * fineBits_) < order) ++fineBits_;
  const int64_t fine = int64_t{1} << fineBits_;
  table_ = std::vector<Complex>(fine + (order >> fineBits_) + 1);
  for (int64_t i = 0; i < std::ssize(table_); ++i) {
    const int64_t steps = i < fine ? i : (i - fine) << fineBits_;
    const double angle =
        std::numbers::pi / 2 * (static_cast<double>(steps) / static_cast<double>(order));
    table_[i] = {std::cos(angle), std::sin(angle)};
  }
}

[[gnu::cold, gnu::noinline]] UnitRoots::Complex UnitRoots::operator[](int64_t k) const {
  // The tables divide one quarter turn into `order` steps.
  int quarters = 0;
  for (k *= 4; k >= order_; k -= order_) ++quarters;
  const int64_t fine = int64_t{1} << fineBits_;
  const Complex& a = table_[k & (fine - 1)];
  const Complex& b = table_[fine + (k >> fineBits_)];
  Complex root{a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]};
  for (; quarters > 0; --quarters) root = {-root[1], root[0]};
  return root;
}

namespace {

template <typename T>
struct Fourier {
  using V = simd::Vec<T>;
  static constexpr int kRows = simd::kLanes<T> / 2;

  static LAZULI_INLINE V pair(T real, T imaginary) {
    if constexpr (kRows == 2) {
      return V{real, imaginary, real, imaginary};
    } else {
      return V{real, imaginary};
    }
  }

  static LAZULI_INLINE V swapParts(V x) {
    if constexpr (kRows == 2) {
      return __builtin_shufflevector(x, x, 1, 0, 3, 2);
    } else {
      return __builtin_shufflevector(x, x, 1, 0);
    }
  }

  // Multiplying by it conjugates, and after `swapParts` that multiplies by -i.
  static LAZULI_INLINE V conjugator() { return pair(1, simd::opaque<static_cast<T>(-1)>); }
  static LAZULI_INLINE V factorsOf(const FftCall& call) {
    return pair(static_cast<T>(call.stage.factors[0]), static_cast<T>(call.stage.factors[1]));
  }
  static LAZULI_INLINE V realPart(V x) { return simd::select(conjugator() > 0, x, V{}); }

  // Multiplies by the conjugate of an entry of a table.
  struct Twiddle {
    V real;
    V imaginary;

    static LAZULI_INLINE Twiddle of(const V* entry, V signs) {
      const auto* parts = reinterpret_cast<const T*>(entry);
      return {simd::splat<V>(parts[0]), simd::splat<V>(parts[1]) * signs};
    }
    LAZULI_INLINE V operator()(V x) const {
      return simd::multiplyAdd(x, real, swapParts(x) * imaginary);
    }
  };

  static V* target(const FftCall& call) { return reinterpret_cast<V*>(call.to); }
  static const V* source(const FftCall& call) { return reinterpret_cast<const V*>(call.from); }
  static const V* tableOf(const FftCall& call) { return reinterpret_cast<const V*>(call.table); }

  [[gnu::cold]] static void roots(const FftCall& call) {
    for (Index k = call.first; k < call.last; ++k) {
      const auto [real, imaginary] = (*call.stage.roots)[k];
      target(call)[k] = pair(static_cast<T>(real), static_cast<T>(imaginary));
    }
  }

  [[gnu::cold]] static void chirp(const FftCall& call) {
    const UnitRoots& roots = *call.stage.roots;
    for (Index k = call.first; k < call.last; ++k) {
      const int64_t distance = std::min(k, call.stage.length - k);
      // The square is reduced as an integer, since as an angle it would lose its precision.
      const auto [real, imaginary] = 2 * distance < roots.order()
                                         ? roots[distance * distance % roots.order()]
                                         : UnitRoots::Complex{};
      target(call)[k] = pair(static_cast<T>(real), static_cast<T>(imaginary));
    }
  }

  // For each row: 1, unless its sums could overflow or its products lose digits to underflow.
  [[gnu::cold, gnu::noinline]] static V scaleOf(const FftCall& call) {
    using Limits = std::numeric_limits<T>;
    V peak{};
    for (Index i = 0; i < call.stage.peaks; ++i) peak = simd::atLeast(peak, tableOf(call)[i]);
    peak = simd::atLeast(peak, swapParts(peak));
    const V raising =
        simd::select(peak < Limits::min() * T{0x1p64}, simd::splat<V>(0x1p64), simd::splat<V>(1));
    return simd::select(peak > Limits::max() * T{0x1p-40}, simd::splat<V>(0x1p-64), raising);
  }

  [[gnu::cold, gnu::noinline]] static void rescale(const FftCall& call) {
    const V scale = scaleOf(call);
    if (!simd::any(scale != 1)) return;
    V* const line = target(call);
    for (Index i = call.first, last = call.last; i < last; ++i) line[i] *= scale;
  }

  [[gnu::cold]] static void read(const FftCall& call) {
    const ComplexRow row = *call.stage.row;
    const V factors = factorsOf(call);
    V* const line = target(call);
    const T* a = reinterpret_cast<const T*>(call.rows[0]);
    const T* b = reinterpret_cast<const T*>(call.rows[kRows - 1]);
    Index i = call.first;
    V peak{};
    if (call.stage.isFirstReal && i == 0 && row.reals > 0) {
      peak[0] = a[0];
      peak[2 * kRows - 2] = b[0];
      line[i++] = peak;
      peak = simd::abs(peak);
    }
    const Index adjacent = row.imaginaryOffset == 1 ? std::min(call.last, row.imaginaries) : 0;
    for (; i < adjacent; ++i) {
      const Index at = i * row.stride;
      if constexpr (kRows == 2) {
        using Words = simd::Vec<uint64_t>;
        line[i] = factors *
                  simd::as<V>(Words{simd::load<uint64_t>(a + at), simd::load<uint64_t>(b + at)});
      } else {
        line[i] = factors * simd::load<V>(a + at);
      }
      peak = simd::atLeast(peak, simd::abs(line[i]));
    }
    for (const Index last = call.last; i < last; ++i) {
      V x{};
      if (i < row.reals) {
        x[0] = a[i * row.stride];
        x[2 * kRows - 2] = b[i * row.stride];
      }
      if (i < row.imaginaries) {
        x[1] = a[i * row.stride + row.imaginaryOffset];
        x[2 * kRows - 1] = b[i * row.stride + row.imaginaryOffset];
      }
      line[i] = factors * x;
      peak = simd::atLeast(peak, simd::abs(x));
    }
    for (Index piece = call.first / kFftPiece; piece * kFftPiece < call.last; ++piece)
      reinterpret_cast<V*>(call.table)[piece] = peak;
    if (call.stage.peaks == 1) rescale(call);
  }

  [[gnu::cold]] static void write(const FftCall& call) {
    const ComplexRow row = *call.stage.row;
    const V factors = factorsOf(call) / scaleOf(call);
    V* const line = target(call);
    const Index length = call.stage.length;
    if (call.stage.isFirstReal && call.first == 0) line[0] = realPart(line[0]);
    if (call.stage.isLastReal && call.first < length && length <= call.last)
      line[length - 1] = realPart(line[length - 1]);
    T* a = reinterpret_cast<T*>(call.rows[0]);
    T* b = reinterpret_cast<T*>(call.rows[kRows - 1]);
    // Adding 0 keeps -0 out of results.
    const V zero = simd::constant<V, 0>();
    Index i = call.first;
    const Index adjacent =
        row.imaginaryOffset == 1 ? std::min(call.last, std::min(length, row.imaginaries)) : 0;
    for (; i < adjacent; ++i) {
      const V x = simd::multiplyAdd(line[i], factors, zero);
      if constexpr (kRows == 2) {
        const auto words = simd::as<simd::Vec<uint64_t>>(x);
        simd::store<uint64_t>(a + i * row.stride, words[0]);
        simd::store<uint64_t>(b + i * row.stride, words[1]);
      } else {
        simd::store(a + i * row.stride, x);
      }
    }
    for (const Index last = call.last; i < last; ++i) {
      const V x = i < length ? simd::multiplyAdd(line[i], factors, zero) : zero;
      a[i * row.stride] = x[0];
      b[i * row.stride] = x[2 * kRows - 2];
      if (i >= row.imaginaries) continue;
      a[i * row.stride + row.imaginaryOffset] = x[1];
      b[i * row.stride + row.imaginaryOffset] = x[2 * kRows - 1];
    }
  }

  static LAZULI_INLINE void butterfly4(V& a, V& b, V& c, V& d, V signs) {
    const V even = a + c;
    const V odd = b + d;
    const V across = a - c;
    const V turned = swapParts(b - d) * signs;
    a = even + odd;
    b = across + turned;
    c = even - odd;
    d = across - turned;
  }

  // A transform of `x` in place. `roots` are those of the radix.
  template <int Radix>
  static LAZULI_INLINE void butterfly(V* x, const V* roots, Index gap, V signs) {
    if constexpr (Radix == 2) {
      const V difference = x[0] - x[1];
      x[0] += x[1];
      x[1] = difference;
    } else if constexpr (Radix == 4) {
      butterfly4(x[0], x[1], x[2], x[3], signs);
    } else if constexpr (Radix == 8) {
      V even[] = {x[0], x[2], x[4], x[6]};
      V odd[] = {x[1], x[3], x[5], x[7]};
      butterfly4(even[0], even[1], even[2], even[3], signs);
      butterfly4(odd[0], odd[1], odd[2], odd[3], signs);
      const V rootHalf = simd::splat<V>(simd::load<T>(roots + gap));
      odd[1] = (swapParts(odd[1]) * signs + odd[1]) * rootHalf;
      odd[2] = swapParts(odd[2]) * signs;
      odd[3] = (swapParts(odd[3]) * signs - odd[3]) * rootHalf;
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) {
        x[k] = even[k] + odd[k];
        x[k + 4] = even[k] - odd[k];
      }
    } else {
      oddButterfly<Radix>(x, Radix, roots, gap, signs);
    }
  }

  // Values that mirror each other share their products.
  template <int Capacity>
  static LAZULI_INLINE void oddButterfly(V* x, Index radix, const V* roots, Index gap, V signs) {
    V sums[Capacity / 2];
    V differences[Capacity / 2];
    const V first = x[0];
    for (Index j = 0; j < radix / 2; ++j) {
      sums[j] = x[j + 1] + x[radix - 1 - j];
      differences[j] = swapParts(x[j + 1] - x[radix - 1 - j]) * signs;
      x[0] += sums[j];
    }
    for (Index k = 1; k <= radix / 2; ++k) {
      V even = first;
      V odd{};
      Index turn = 0;
      for (Index j = 0; j < radix / 2; ++j) {
        turn += turn + k < radix ? k : k - radix;
        const auto* root = reinterpret_cast<const T*>(roots + turn * gap);
        even = simd::multiplyAdd(sums[j], simd::splat<V>(root[0]), even);
        odd = simd::multiplyAdd(differences[j], simd::splat<V>(root[1]), odd);
      }
      x[k] = even + odd;
      x[radix - k] = even - odd;
    }
  }

  template <int Radix>
  static void pass(const FftCall& call) {
    const Index stride = call.stage.stride;
    const Index gap = call.stage.length / Radix;
    const Index last = call.last;
    const V* const roots = tableOf(call);
    const V* const from = source(call);
    V* const to = target(call);
    const V signs = conjugator();
    Index i = call.first;
    // The butterflies of a group share their twiddles, which for the first group are all 1.
    for (Index group = i - i % stride; i < last; group += stride) {
      Twiddle twiddles[Radix];
#pragma GCC unroll 8
      for (int k = 1; k < Radix; ++k) twiddles[k] = Twiddle::of(roots + k * group, signs);
      V* const out = to + (Radix - 1) * group;
      const Index end = std::min(last, group + stride);
#pragma GCC unroll 1
      for (; i < end; ++i) {
        V x[Radix];
#pragma GCC unroll 8
        for (int k = 0; k < Radix; ++k) x[k] = from[i + k * gap];
        butterfly<Radix>(x, roots, gap, signs);
        if (group != 0) {
#pragma GCC unroll 8
          for (int k = 1; k < Radix; ++k) x[k] = twiddles[k](x[k]);
        }
#pragma GCC unroll 8
        for (int k = 0; k < Radix; ++k) out[i + k * stride] = x[k];
      }
    }
  }

  [[gnu::cold]] static void primePass(const FftCall& call) {
    const Index radix = call.stage.radix;
    const Index stride = call.stage.stride;
    const Index gap = call.stage.length / radix;
    const V* const roots = tableOf(call);
    const V signs = conjugator();
    for (Index i = call.first; i < call.last; ++i) {
      const Index group = i - i % stride;
      V x[kLargestRadix];
      for (Index k = 0; k < radix; ++k) x[k] = source(call)[i + k * gap];
      oddButterfly<kLargestRadix>(x, radix, roots, gap, signs);
      V* const out = target(call) + (radix - 1) * group + i;
      for (Index k = 0; k < radix; ++k)
        out[k * stride] = group == 0 ? x[k] : Twiddle::of(roots + k * group, signs)(x[k]);
    }
  }

  static FftKernel passFor(Index radix) {
    static constexpr FftKernel kPasses[] = {pass<2>, pass<3>, pass<4>, pass<5>};
    if (radix == 8) return pass<8>;
    return radix <= 5 ? kPasses[radix - 2] : primePass;
  }

  [[gnu::cold]] static void modulate(const FftCall& call) {
    const V factors = factorsOf(call);
    const V signs = conjugator();
    const V* const table = tableOf(call);
    const Index length = call.stage.length;
    V* const line = target(call);
    for (Index i = call.first, last = call.last; i < last; ++i)
      line[i] = i < length ? Twiddle::of(table + i, signs)(line[i] * factors) : V{};
  }

  [[gnu::cold]] static void untangle(const FftCall& call) {
    const Index half = call.stage.length;
    const V signs = conjugator();
    const V* const roots = tableOf(call);
    V* const line = target(call);
    if (call.first == 0 && call.stage.stride == 0) line[half] = line[0];
    for (Index k = call.first, last = call.last; k < last; ++k) {
      const V mirrored = line[half - k] * signs;
      const V even = line[k] + mirrored;
      const V odd = Twiddle::of(roots + k, signs)(swapParts(line[k] - mirrored) * signs);
      line[k] = even + odd;
      line[half - k] = (even - odd) * signs;
    }
  }

  [[gnu::cold]] static void mirror(const FftCall& call) {
    V* const line = target(call);
    for (Index k = std::max<Index>(call.first, 1); k < call.last; ++k)
      line[call.stage.length - k] = line[k] * conjugator();
  }

  static constexpr FftKernels kKernels{roots,   chirp,    read,     rescale, write,
                                       passFor, modulate, untangle, mirror};
};

}  // namespace

const FftKernels& fftKernelsFor(DType dtype) {
  return dtype == DType::F32 ? Fourier<float>::kKernels : Fourier<double>::kKernels;
}

}  // namespace lazuli::kernels
