#include "core/ops/convolution.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/base/error.h"
#include "core/base/panel_format.h"
#include "core/graph/node.h"
#include "core/ops/derived_views.h"
#include "core/ops/elementwise.h"
#include "core/ops/join.h"
#include "core/ops/layout.h"
#include "core/ops/reduce.h"

namespace lazuli::ops {
namespace {

// Where the windows lie on a batch of images.
struct Sweep {
  Value images;  // guarded, if its sizes are symbolic
  Dims padding;  // as `pad` takes it
  Dims outputs;
  prim::Convolution geometry;
};

void checkAtLeast(const char* what, const Integers& values, int64_t least) {
  const auto fits = [&](int64_t value) { return value >= least && value <= kMaxElements; };
  if (std::ranges::all_of(values, fits)) return;
  fail(ErrorCode::InvalidArgument, "{} must be from {} to 2^31 - 1, got {}", what, least, values);
}

void checkWindows(const Integers& size, const WindowOptions& options) {
  checkAtLeast("the window's size", size, 1);
  checkAtLeast("stride", options.stride, 1);
  checkAtLeast("dilation", options.dilation, 1);
  if (options.padding) checkAtLeast("padding", *options.padding, 0);
}

// The padding before and after an axis that gives ceil(size / stride) outputs.
Dims samePadding(Dim size, int64_t extent, int64_t stride) {
  const Dim total = (size.ceilDiv(stride) - 1) * stride + extent - size;
  if (total.isKnownBelow(0)) return {0, 0};
  if (!total.isSymbolic() || extent >= stride)
    return {total.floorDiv(2), total - total.floorDiv(2)};
  if (extent <= 2) return {0, extent - 1};
  fail(ErrorCode::InvalidArgument,
       "on the symbolic size {}, 'same' needs a stride of at most the window's {}, got {}", size,
       extent, stride);
}

Sweep sweep(const Value& x, const Integers& size, const WindowOptions& options) {
  checkWindows(size, options);
  Sweep result{x, {0, 0}, {}, {}};
  for (int axis = 0; axis < 2; ++axis) {
    const Dim length = x.shape()[1 + axis];
    const int64_t extent = (size[axis] - 1) * options.dilation[axis] + 1;
    const Dims padding = options.padding
                             ? Dims{(*options.padding)[2 * axis], (*options.padding)[2 * axis + 1]}
                             : samePadding(length, extent, options.stride[axis]);
    const Dim room = length + padding[0] + padding[1] - extent;
    const Dim outputs = room.floorDiv(options.stride[axis]) + 1;
    result.images = guarded(result.images, outputs, Guard::Reason::Window);
    result.padding.append(padding);
    result.geometry.axes[axis] = {options.stride[axis], options.dilation[axis], padding[0]};
    result.outputs.push_back(outputs.isKnownBelow(0) ? 0 : outputs);
  }
  result.padding.append({0, 0});
  return result;
}

void checkImages(const Value& x) {
  if (x.rank() == 4) return;
  fail(ErrorCode::InvalidArgument,
       "the images must have shape [batch, height, width, channels], got {}", x.shape());
}

void checkKernel(const Value& x, const Value& kernel, int64_t groups) {
  checkImages(x);
  const Shape& shape = kernel.shape();
  if (kernel.rank() != 4 || anySymbolic(shape)) {
    fail(ErrorCode::InvalidArgument,
         "the kernel must have the plain sizes [height, width, channels, outputs], got {}", shape);
  }
  checkAtLeast("groups", {groups}, 1);
  if (shape[2] * groups != x.shape()[3] || shape[3].mod(groups) != 0) {
    fail(ErrorCode::InvalidArgument,
         "images of shape {} do not match a kernel of shape {}: its channels times {} groups must "
         "be theirs, and its outputs a multiple of that many groups",
         x.shape(), shape, groups);
  }
}

Sweep poolSweep(const Value& x, const Integers& size, const WindowOptions& options) {
  checkImages(x);
  Sweep windows = sweep(x, size, options);
  for (int side = 0; side < 4 && options.padding; ++side) {
    if ((*options.padding)[side] < size[side / 2]) continue;
    fail(ErrorCode::InvalidArgument, "padding {} must be less than the window's size {}",
         *options.padding, size);
  }
  return windows;
}

// Each window's taps are on axes 2 and 4, which keeps the order that the elements have in memory.
Value poolWindows(const Sweep& windows, const Integers& size, const Operand& outside) {
  const Value padded = windows.padding == Dims(8, 0)
                           ? windows.images
                           : pad(windows.images, windows.padding, outside, "constant");
  const auto& [down, across] = windows.geometry.axes;
  const Value rows = windowsAlong(padded, 1, windows.outputs[0], size[0], down.stride);
  const Value taps = windowsAlong(rows, 2, windows.outputs[1], size[1], across.stride);
  return permuteAxes(taps, {0, 1, 4, 2, 5, 3});
}

// `x` holds floats that are not narrow.
Value poolSums(const Value& x, const Integers& size, const WindowOptions& options) {
  Sweep windows = poolSweep(x, size, options);
  const Dim channels = x.shape()[3];
  const int64_t taps = size[0] * size[1];
  // A sum of a few long rows is one pass. Otherwise a convolution is quicker, but a sum is
  // more accurate in a large window.
  const bool isOnePass = taps <= 16 && !channels.isKnownBelow(32) && windows.padding == Dims(8, 0);
  if (isOnePass || channels.isKnownBelow(1) || channels.isSymbolic() || taps > 64)
    return sum(poolWindows(windows, size, 0.0), {Integers{2, 4}});
  windows.geometry.groups = channels.value();
  const Value ones = broadcast(Operand(1.0).as(x.dtype()), {size[0], size[1], 1, channels});
  return convolve(windows.images, ones, windows.geometry, windows.outputs[0], windows.outputs[1]);
}

Scalar lowestOf(DType dtype) {
  if (isFloat(dtype)) return -std::numeric_limits<double>::infinity();
  return isSigned(dtype) ? Scalar::bigint(true, uint128_t{1} << (8 * bytesOf(dtype) - 1)) : 0.0;
}

}  // namespace

Value convolve(const Value& x, const Value& kernel, const prim::Convolution& geometry, Dim height,
               Dim width) {
  const DType dtype = lanesOf(promote(x.dtype(), kernel.dtype()));
  const Value images = asContiguous(convert(x, dtype));
  const Shape& shape = kernel.shape();
  const int64_t groups = geometry.groups;
  Value prepared;
  if (isFloat(dtype) && shape[2] == 1 && shape[3] == groups) {
    const int64_t lanes = 16 / bytesOf(dtype);
    prepared = tile(convert(kernel, dtype), {lanes / std::gcd(lanes, groups)});
  } else if (Node* panels = panelsOf(*kernel); panels != nullptr && panels->shape.size() == 1 &&
                                               panels->dtype == dtype && groups == 1) {
    prepared = unsqueeze(Value(panels), 0);
  } else {
    const Value matrices =
        reshape(kernel, {sizeOf(shape.slice(0, 3)), groups, shape[3].floorDiv(groups)});
    prepared = makePack(PanelFormat::of(dtype, dtype, dtype).element, swapAxes(matrices, 0, 1));
  }
  return makeConvolution(geometry, images, kernel, prepared, height, width);
}

// A convolution with the kernel reversed. With a stride, the result's pixels fall into phases that
// each see only some of the taps, and each phase is a convolution of its own.
Value convolveTransposed(const Value& x, const Value& kernel, const prim::Convolution& geometry,
                         const Shape& shape) {
  const Value images = asContiguous(convert(x, lanesOf(promote(x.dtype(), kernel.dtype()))));
  std::array<int64_t, 2> periods{};
  std::array<int64_t, 2> phases{};
  for (int axis = 0; axis < 2; ++axis) {
    const auto& along = geometry.axes[axis];
    const Dim taps = kernel.shape()[axis];
    periods[axis] = along.stride / std::gcd(along.stride, along.dilation);
    phases[axis] = taps.isKnownBelow(periods[axis]) ? taps.value() : periods[axis];
  }
  const Layout whole = Layout::rowMajor(shape);
  std::vector<Part> parts{{broadcast(Operand(0.0).as(images.dtype()), shape), whole}};
  for (int64_t phase = 0; phase < phases[0] * phases[1]; ++phase) {
    Value taps = kernel;
    Layout place = whole;
    prim::Convolution backwards = geometry;
    for (int axis = 0; axis < 2; ++axis) {
      const auto& [stride, dilation, before] = geometry.axes[axis];
      const int64_t firstTap = axis == 0 ? phase / phases[1] : phase % phases[1];
      const Dim count = (kernel.shape()[axis] - firstTap).ceilDiv(periods[axis]);
      const Dim lastTap = (count - 1) * periods[axis] + firstTap;
      taps = selectRun(taps, axis, lastTap, count, -periods[axis]);
      const Dim reach = lastTap * dilation - before;
      const Dim firstPixel = reach.mod(stride);
      backwards.axes[axis] = {1, periods[axis] * dilation / stride, reach.floorDiv(stride)};
      place.offset = place.offset + firstPixel * place.strides[1 + axis];
      place.shape[1 + axis] = (shape[1 + axis] - firstPixel).ceilDiv(stride);
      place.strides[1 + axis] = place.strides[1 + axis] * stride;
    }
    parts.push_back({convolve(images, taps, backwards, place.shape[1], place.shape[2]), place});
  }
  return parts.size() == 2 && parts[1].place == whole ? parts[1].value : makeAssemble(shape, parts);
}

Value conv2d(const Value& x, const Value& kernel, const WindowOptions& options, int64_t groups) {
  checkKernel(x, kernel, groups);
  const Shape& shape = kernel.shape();
  Sweep windows = sweep(x, {shape[0].value(), shape[1].value()}, options);
  windows.geometry.groups = groups;
  const DType dtype = promote(x.dtype(), kernel.dtype());
  // A few filters for each channel, as in edge detection, are too few for a matrix product. With
  // the channel repeated for each of them, the convolution is depthwise.
  const int64_t filters = shape[3].value() / groups;
  if (isFloat(dtype) && shape[2] == 1 && filters > 1 && filters < 8) {
    Shape repeated = x.shape();
    repeated.push_back(filters);
    const Value wide = convert(broadcast(unsqueeze(windows.images, -1), repeated), lanesOf(dtype));
    windows.images = reshape(wide, {repeated[0], repeated[1], repeated[2], shape[3]});
    windows.geometry.groups = shape[3].value();
  }
  return convert(
      convolve(windows.images, kernel, windows.geometry, windows.outputs[0], windows.outputs[1]),
      dtype);
}

Value convTranspose2d(const Value& x, const Value& kernel, const WindowOptions& options,
                      int64_t groups, const Integers& outputPadding) {
  checkKernel(x, kernel, groups);
  const Integers size{kernel.shape()[0].value(), kernel.shape()[1].value()};
  checkWindows(size, options);
  checkAtLeast("outputPadding", outputPadding, 0);
  prim::Convolution geometry{{}, groups};
  Shape shape = x.shape();
  shape[3] = kernel.shape()[3];
  for (int axis = 0; axis < 2; ++axis) {
    const int64_t stride = options.stride[axis];
    const int64_t overlap = (size[axis] - 1) * options.dilation[axis] + 1 - stride;
    const int64_t before =
        options.padding ? (*options.padding)[2 * axis] : std::max<int64_t>(overlap, 0) / 2;
    const int64_t trimmed = options.padding ? before + (*options.padding)[2 * axis + 1] : overlap;
    shape[1 + axis] = shape[1 + axis] * stride + (overlap - trimmed + outputPadding[axis]);
    geometry.axes[axis] = {stride, options.dilation[axis], before};
  }
  checkShape(shape);
  return convert(convolveTransposed(x, kernel, geometry, shape),
                 promote(x.dtype(), kernel.dtype()));
}

Value maxPool2d(const Value& x, const Integers& size, const WindowOptions& options) {
  Sweep windows = poolSweep(x, size, options);
  const auto& [down, across] = windows.geometry.axes;
  Derivation pooled{Derivation::Form::Pooled};
  pooled.strides = {down.stride, across.stride, down.before, across.before};
  windows.images = deriveView(windows.images, layoutOf(windows.images), pooled);
  return max(poolWindows(windows, size, lowestOf(x.dtype())), {Integers{2, 4}});
}

Value avgPool2d(const Value& x, const Integers& size, const WindowOptions& options) {
  const DType dtype = floatDType(x.dtype());
  const Value sums = poolSums(convert(x, lanesOf(dtype)), size, options);
  if (options.padding == Integers(4, 0)) return convert(div(sums, Dim(size[0] * size[1])), dtype);
  // Padding does not count towards a mean.
  const Value ones = broadcast(Operand(1.0).as(sums.dtype()), {1, x.shape()[1], x.shape()[2], 1});
  return convert(div(sums, poolSums(ones, size, options)), dtype);
}

}  // namespace lazuli::ops
