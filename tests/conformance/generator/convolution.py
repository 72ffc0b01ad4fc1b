"""Convolution and pooling of NHWC images."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal

from .cases import case, js
from .dtypes import TYPES, sum_error, wide
from .sampling import pick, settings, values


def patches(x, size, stride, padding, dilation, outside):
    """Of shape [batch, height, width, channels, taps down, taps across]."""
    padded = np.pad(x, [(0, 0), *padding, (0, 0)], constant_values=outside)
    extents = [(taps - 1) * gap + 1 for taps, gap in zip(size, dilation)]
    every = sliding_window_view(padded, extents, (1, 2))
    return every[:, :: stride[0], :: stride[1], :, :: dilation[0], :: dilation[1]]


def correlate(x, kernel, stride, padding, dilation, groups):
    windows = patches(x, kernel.shape[:2], stride, padding, dilation, 0)
    pairs = zip(np.split(windows, groups, 3), np.split(kernel, groups, 3))
    return np.concatenate([np.einsum("nhwcij,ijco->nhwo", *pair) for pair in pairs], 3)


def pooled(x, combine, size, stride, padding):
    return combine(patches(x, size, stride, padding, (1, 1), np.nan), axis=(4, 5))


def sides(padding, lengths, extents, stride):
    if padding == "same":
        totals = [max((-(-n // s) - 1) * s + e - n, 0) for n, e, s in zip(lengths, extents, stride)]
        return [(total // 2, total - total // 2) for total in totals]
    if isinstance(padding, list):
        return [axis if isinstance(axis, list) else (axis, axis) for axis in padding]
    return [(0, 0) if padding == "valid" else (padding, padding)] * 2


def pair(options):
    return [pick(options), pick(options)]


def convolution_case(name, channels, outputs, groups, other=None):
    size, stride, dilation = pair([1, 2, 3]), pair([1, 1, 2, 3]), pair([1, 1, 2])
    extents = [(taps - 1) * gap + 1 for taps, gap in zip(size, dilation)]
    lengths = [extent + pick([0, 9, 70] if settings.long else [0, 1, 3]) for extent in extents]
    padding = pick(["valid", "same", "same", 1, [0, 2], [[4, 0], [1, 3]]])
    x = values(name, (pick([1, 2]), *lengths, channels * groups), edges=name[0] != "f")
    kernel = values(other or name, (*size, channels, outputs * groups), edges=False)
    geometry = (stride, sides(padding, lengths, extents, stride), dilation, groups)
    options = dict(stride=stride, padding=padding, dilation=dilation, groups=groups)
    code, dtype = f"a.conv2d(b, {js(options)})", np.result_type(x, kernel)
    if dtype.kind != "f":
        expected = correlate(x.astype(dtype), kernel.astype(dtype), *geometry)
        return case("convolution", code, [x, kernel], expected)
    bound = correlate(np.abs(wide(x)), np.abs(wide(kernel)), *geometry)
    slack = sum_error(bound, dtype, size[0] * size[1] * channels)
    expected = correlate(wide(x), wide(kernel), *geometry).astype(dtype)
    case("convolution", code, [x, kernel], expected, ulps=1, atol=slack)


def convolutions():
    for name in ("f32", "f64"):
        for channels, outputs, groups in [(1, 2, 1), (3, 9, 1), (8, 8, 1), (2, 3, 2), (1, 2, 3)]:
            convolution_case(name, channels, outputs, groups)
        for groups in (1, 1, 2, 3, 4, 6):
            convolution_case(name, 1, 1, groups)
    for name in ("f16", "bool", "u8", "i16", "i32", "u32", "i64"):
        convolution_case(name, 3, 5, 1)
        convolution_case(name, 1, 1, 2)
    convolution_case("u8", 1, 1, 3, "f32")
    convolution_case("f32", 3, 2, 1, "f64")


def against_scipy():
    image, kernel = values("f64", (7, 9), edges=False), values("f64", (3, 5), edges=False)
    slack = sum_error(signal.correlate2d(np.abs(image), np.abs(kernel)), image.dtype, 15)
    for mode, padding in [("valid", "valid"), ("same", "same"), ("full", [2, 4])]:
        case(
            "convolution",
            f"a.conv2d(b, {js(dict(padding=padding))})",
            [image[None, :, :, None], kernel[:, :, None, None]],
            signal.correlate2d(image, kernel, mode)[None, :, :, None],
            ulps=1,
            atol=slack,
        )


def pools():
    for name in ("f16", "f32", "f32", "f64", "f64", "i8", "u8", "i32"):
        for padding in ("valid", "same", 1):
            size, stride = pick([pair([2, 3])] * 5 + [[9, 8]]), pair([1, 2, 4])
            lengths = [taps + pick([0, 1, 4]) for taps in size]
            x = values(name, (2, *lengths, pick([1, 5])), edges=False)
            geometry = (size, stride, sides(padding, x.shape[1:3], size, stride))
            arguments = f"({js(size)}, {js(dict(stride=stride, padding=padding))})"
            largest = pooled(x.astype(float), np.nanmax, *geometry).astype(x.dtype)
            case("pooling", "a.maxPool2d" + arguments, [x], largest)
            dtype = x.dtype if name[0] == "f" else TYPES["f64"]
            mean = pooled(x.astype(float), np.nanmean, *geometry).astype(dtype)
            slack = sum_error(np.abs(x.astype(float)), dtype, size[0] * size[1])
            case("pooling", "a.avgPool2d" + arguments, [x], mean, ulps=1, atol=slack)


def without_output():
    a, b = np.ones((1, 4, 4, 2)), np.ones((3, 3, 2, 2))
    code = "[a.conv2d(b, { dilation: 2 }), a.maxPool2d(5), a.avgPool2d([2, 9])]"
    case("convolution", code, [a, b], [np.zeros((1, height, 0, 2)) for height in (0, 0, 2)])


def refusals():
    for code in [
        "a.conv2d(b, { groups: 2 })",
        "a.conv2d(b, { stride: 0 })",
        "a.conv2d(b, { padding: -1 })",
        "a.conv2d(b, { padding: 'full' })",
        "a.conv2d(b.slice(0))",
        "a.slice(0).conv2d(b)",
        "a.maxPool2d([1, 2, 3])",
        "a.avgPool2d(2, { padding: 2 })",
        "a.avgPool2d()",
    ]:
        inputs = [np.ones((1, 4, 4, 2)), np.ones((3, 3, 2, 2))]
        case("convolution", code, inputs, error="InvalidArgument")


WRITERS = [convolutions, against_scipy, pools, without_output, refusals]
