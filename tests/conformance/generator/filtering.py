"""Convolution and pooling in one and three dimensions, transposed convolution, and resizing."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from .cases import case, js
from .convolution import sides
from .dtypes import float_type, sum_error
from .everyday import exact, ordinary
from .gradients import gradient_case
from .sampling import pick

GROUP = "filtering"
# Sums of whole numbers are exact, but for the sign of a zero.
EXACTLY = dict(atol=1e-300)


def geometry(size, dilation, lengths, stride, padding):
    extents = [(taps - 1) * gap + 1 for taps, gap in zip(size, dilation)]
    if padding in ("valid", 1):
        return extents, [(0, 0) if padding == "valid" else (1, 1)] * len(size)
    return extents, sides(padding, lengths, extents, stride)


def patches(x, size, stride, padding, dilation, outside):
    """Of shape [batch, ...positions, channels, taps]."""
    extents, widths = geometry(size, dilation, x.shape[1:-1], stride, padding)
    padded = np.pad(x, [(0, 0), *widths, (0, 0)], constant_values=outside)
    every = sliding_window_view(padded, extents, range(1, x.ndim - 1))
    taken = every[tuple(slice(None, None, step) for step in (1, *stride, 1, *dilation))]
    return taken.reshape(*taken.shape[: x.ndim], -1)


def correlate(x, kernel, stride, padding, dilation, groups):
    windows = patches(x, kernel.shape[:-2], stride, padding, dilation, 0)
    taps = kernel.reshape(-1, *kernel.shape[-2:])
    pairs = zip(np.split(windows, groups, -2), np.split(taps, groups, -1))
    return np.concatenate([np.einsum("...ct,tco->...o", *pair) for pair in pairs], -1)


def spread(x, kernel, stride, padding, dilation, groups, outputPadding):
    """A transposed convolution, by its definition."""
    full = [
        (n - 1) * s + (taps - 1) * gap + 1
        for n, s, taps, gap in zip(x.shape[1:3], stride, kernel.shape, dilation)
    ]
    y = np.zeros((len(x), full[0] + 9, full[1] + 9, kernel.shape[3]), np.result_type(x, kernel))
    for i, j, u, v in np.ndindex(*x.shape[1:3], *kernel.shape[:2]):
        pairs = zip(np.split(x[:, i, j], groups, 1), np.split(kernel[u, v], groups, 1))
        place = np.s_[:, i * stride[0] + u * dilation[0], j * stride[1] + v * dilation[1]]
        y[place] += np.concatenate([pixel @ weights for pixel, weights in pairs], 1)
    kept = []
    for axis, length in enumerate(full):
        wanted = x.shape[1 + axis] * stride[axis]
        before = max(length - wanted, 0) // 2 if padding == "same" else padding[axis][0]
        stop = before + wanted if padding == "same" else length - padding[axis][1]
        kept.append(slice(before, stop + outputPadding[axis]))
    return y[:, kept[0], kept[1]]


def other_ranks():
    for rank in (1, 3):
        draw = lambda options: [pick(options) for _ in range(rank)]
        for name in ("f32", "f64", "f16", "i8"):
            for padding in ("valid", "same", 1, [[0, 1], 0, 1][:rank]):
                size, stride, dilation, groups = draw([2, 3]), draw([1, 2]), draw([1, 2]), pick([1, 2])
                x = exact(name, (2, *draw([5, 6]), 2 * groups))
                kernel = exact(name, (*size, 2, 2 * groups))
                how = dict(stride=stride, padding=padding, dilation=dilation, groups=groups)
                widened = dict(dtype="i32") if name == "i8" else {}
                expected = correlate(x.astype("f8"), kernel, **how).astype("i4" if widened else x.dtype)
                case(GROUP, f"a.conv{rank}d(b, {js(how | widened)})", [x, kernel], expected, **EXACTLY)
                windows = patches(x.astype("f8"), size, stride, padding, [1] * rank, np.nan)
                call = f"Pool{rank}d({js(size)}, {js(dict(stride=stride, padding=padding))})"
                case("everyday", f"a.max{call}", [x], np.nanmax(windows, -1).astype(x.dtype), **EXACTLY)
                mean = np.nanmean(windows, -1).astype(float_type(x))
                case("everyday", f"a.avg{call}", [x], mean, ulps=1, atol=sum_error(3, mean.dtype, 27))
    x, kernel = np.full((1, 2, 2, 1), 200, "u1"), np.full((2, 2, 1, 1), -100, "i1")
    case(GROUP, "a.conv2d(b, { dtype: 'i32' })", [x, kernel], np.full((1, 1, 1, 1), -80000, "i4"))


def transposed():
    for name in ("f32", "f64", "f16", "i32", "i8"):
        for padding in ("same", [[0, 0], [0, 0]], [[1, 0], [1, 1]]):
            draw = lambda options: [pick(options), pick(options)]
            groups, channels = pick([1, 2]), pick([1, 3])
            x = exact(name, (2, 3, 4, channels * groups))
            kernel = exact(name, (*draw([1, 2, 3, 4]), channels, pick([1, 2]) * groups))
            how = dict(stride=draw([1, 2, 3]), padding=padding, dilation=draw([1, 2]), groups=groups)
            how.update(outputPadding=draw([0, 1]))
            expected = spread(x, kernel, **how)
            case(GROUP, f"a.convTranspose2d(b, {js(how)})", [x, kernel], expected, **EXACTLY)


def vectors():
    for lengths in [(9, 4), (4, 9), (9, 3), (3, 8), (4, 4), (1, 1), (300, 70)]:
        name = pick(["f32", "f64", "i32"])
        a, v = (exact(name, (length,)) for length in lengths)
        for function in ("convolve", "correlate"):
            modes = [{}, *(dict(mode=mode) for mode in ("full", "same", "valid"))]
            expected = [getattr(np, function)(a, v, **mode) for mode in modes]
            # Against a plain length, the longer may be symbolic.
            plain = f"lib.tensor({js(v.tolist())}, {{ dtype: '{name}' }})"
            for group, other in (GROUP, "b"), ("everyday" if len(a) >= len(v) else GROUP, plain):
                case(group, f"{js(modes)}.map((how) => a.{function}({other}, how))", [a, v], expected, **EXACTLY)
    # The ends are not padded with zeros, which would make NaN of an infinite tap.
    a, v = np.array([1.0, 2, 3]), np.array([np.inf, 1])
    case(GROUP, "a.convolve(b)", [a, v], np.convolve(a, v))


def resizing():
    # No centre lies on a boundary between cells, where the last bit of SciPy's coordinate decides.
    for name, lengths, size in [("f32", (3, 5), [6, 7]), ("u8", (9, 7), [3, 5]), ("f64", (3,), [8])]:
        x = ordinary(name, (2, *lengths, 3))
        factors = [1, *(to / length for to, length in zip(size, lengths)), 1]
        zoom = lambda x, order: ndimage.zoom(x, factors, order=order, mode="nearest", grid_mode=True)
        case("everyday", f"a.resize({js(size)}, {{ mode: 'nearest' }})", [x], zoom(x, 0))
        expected = zoom(x.astype("f8"), 1).astype(float_type(x))
        slack = sum_error(2 * np.abs(x.astype("f8")), expected.dtype, 4)
        case("everyday", f"a.resize({js(size)})", [x], expected, atol=slack)
    x = np.array([1, np.inf, 2, np.nan]).reshape(1, 4, 1)
    case("everyday", "a.resize(4)", [x], x)


def gradients():
    how = dict(stride=[2, 1, 1], padding=1, dilation=[1, 1, 2], groups=2)
    shapes = (1, 3, 2, 3, 2), (2, 2, 2, 1, 2)
    gradient_case(f"a.conv3d(b, {js(how)})", lambda x, k: correlate(x, k, **how), *shapes, group=GROUP)
    how = dict(stride=[2, 3], padding=[[1, 0], [0, 1]], dilation=[1, 2], groups=2, outputPadding=[1, 0])
    shapes = (1, 2, 3, 4), (3, 2, 2, 2)
    gradient_case(f"a.convTranspose2d(b, {js(how)})", lambda x, k: spread(x, k, **how), *shapes, group=GROUP)


def refusals():
    a, b = np.ones((1, 4, 2)), np.ones((3, 2, 2))
    for code, error in [
        ("a.conv3d(b)", "InvalidArgument"),
        ("a.conv1d(b, { groups: 2 })", "CannotBroadcast"),
        ("a.conv1d(b, { stride: [1, 1] })", "InvalidArgument"),
        ("a.conv1d(b, { dtype: 'f32' })", "UnsupportedDType"),
        ("a.maxPool1d()", "InvalidArgument"),
        ("a.unsqueeze([0, 1]).conv3d(b.unsqueeze([0, 1]), { padding: 'full' })", "InvalidArgument"),
        ("a.unsqueeze(0).convTranspose2d(b.unsqueeze(0), { padding: 9 })", "InvalidArgument"),
        ("a.convolve([1])", "InvalidArgument"),
        ("a.reshape(8).convolve([])", "InvalidArgument"),
        ("a.reshape(8).correlate([1], { mode: 'wrap' })", "InvalidArgument"),
        ("a.resize([2, 2])", "InvalidArgument"),
        ("a.resize(2, { mode: 'area' })", "InvalidArgument"),
    ]:
        case("errors", code, [a, b], error=error)


WRITERS = [other_ranks, transposed, vectors, resizing, gradients, refusals]
