"""Fourier transforms, their frequencies and their shifts."""

import math

import numpy as np

from .cases import case, js
from .dtypes import wide
from .sampling import pick, rng, settings, values

NAMES = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
TAKING_REAL = ["rfft", "ihfft", "rfftn"]
NORMS = ["backward", "ortho", "forward"]


def length():
    long = [1009, 1024, 2 * 1031, 4410, 20011]
    return pick(long if settings.long else [2, 3, 4, 5, 7, 8, 12, 15, 22, 32, 67, 134])


def transform_case(name, a, **options):
    parts = np.dtype("f4" if a.dtype in (np.float16, np.float32, np.complex64) else "f8")
    y = getattr(np.fft, name)(wide(a), **options)
    # The error of any one value is bounded by that of all that is transformed with it, in the
    # Euclidean norm.
    axis = None if name.endswith("n") else options.get("axis", -1)
    peak = np.max(np.sqrt((abs(y) ** 2).sum(axis)), initial=0)
    slack = 2 * math.log2(4 * (y.size if axis is None else y.shape[axis])) * np.finfo(parts).eps * peak
    dtype = np.result_type(parts, np.complex64) if y.dtype.kind == "c" else parts
    case("fft", f"lib.fft.{name}(a, {js(options)})", [a], y.astype(dtype), atol=slack)


def signal(name, dtype, sizes):
    kept = dtype if name in TAKING_REAL else dict(f32="c64", f64="c128")[dtype]
    return values(kept, sizes, edges=False)


def transforms():
    for name in NAMES:
        for dtype in ("f32", "f64"):
            for before, after in [((), ()), ((3,), ()), ((), (3,)), ((2,), (1, 2))]:
                n = length()
                a = signal(name, dtype, (*before, n, *after))
                axis = pick([len(before), -1 - len(after)])
                transform_case(name, a, axis=axis)
                transform_case(name, a, axis=axis, n=int(rng.integers(1, 2 * n + 3)))
            for norm in NORMS:
                transform_case(name, signal(name, dtype, (2, 7)), norm=norm)
        for dtype in ("f16", "f32", "i16", "bool"):
            transform_case(name, values(dtype, (6,), edges=False))
        transform_case(name, signal(name, "f32", (0, 4)))
        transform_case(name, signal(name, "f64", (3, 1)), n=1)


def several_axes():
    for name in ("fftn", "ifftn", "rfftn", "irfftn"):
        for dtype in ("f32", "f64"):
            a = signal(name, dtype, (3, 4, 5))
            transform_case(name, a)
            transform_case(name, a, axes=[2, 0], norm=pick(NORMS))
            transform_case(name, a, axes=[-2])
            transform_case(name, a, axes=[0, 1], s=[5, 3])
            transform_case(name, a, axes=[1, 2], s=[-1, 7], norm="ortho")
            transform_case(name, a, axes=[1, 2], s=[2, -1])


def frequencies_and_shifts():
    for n in (1, 2, 5, 8):
        for name in ("fftfreq", "rfftfreq"):
            function = getattr(np.fft, name)
            case("fft", f"lib.fft.{name}({n})", [], function(n), ulps=1)
            code = f"lib.fft.{name}({n}, {{ d: 0.1, dtype: 'f32' }})"
            case("fft", code, [], function(n, 0.1).astype("f4"), ulps=1)
            case("symbolic", f"lib.fft.{name}(a.shape[0])", [np.ones(n)], function(n), ulps=1)
    for name in ("fftshift", "ifftshift"):
        for dtype, sizes in [("c64", (5, 4)), ("i32", (3, 1, 6)), ("f64", (0, 3))]:
            a = values(dtype, sizes)
            for axes in (None, -1, [0], [0, -1]):
                code = f"lib.fft.{name}(a, {js({} if axes is None else dict(axes=axes))})"
                case("symbolic", code, [a], getattr(np.fft, name)(a, axes))


def errors():
    a = np.ones((4, 2))
    for name in NAMES:
        case("fft", f"lib.fft.{name}(a, {{ axis: 2 }})", [a], error="AxesOutOfBounds")
        for options in ("n: 0", "n: -1", "n: 1.5", "length: 4", "norm: 'unit'"):
            case("fft", f"lib.fft.{name}(a, {{ {options} }})", [a], error="InvalidArgument")
        case("fft", f"lib.fft.{name}(a, {{ axis: 0 }})", [a[:0]], error="InvalidArgument")
    for name in TAKING_REAL:
        case("fft", f"lib.fft.{name}(a)", [a + 0j], error="UnsupportedDType")
    case("fft", "lib.fft.irfft(a)", [a[:, :1]], error="InvalidArgument")
    for code in ("fftn(a, { axes: [2] })", "fftshift(a, { axes: 2 })"):
        case("fft", f"lib.fft.{code}", [a], error="AxesOutOfBounds")
    for code in (
        "fftn(a, { axes: 0 })",
        "fftn(a, { axes: [0], s: [2, 2] })",
        "fftn(a, { s: 2 })",
        "fftshift(a, 0)",
        "fftfreq(0)",
        "fftfreq(2.5)",
        "fftfreq('4')",
        "rfftfreq(4, 0.1)",
        "rfftfreq(4, { d: 0 })",
    ):
        case("fft", f"lib.fft.{code}", [a], error="InvalidArgument")
    case("fft", "lib.fft.fftfreq(4, { dtype: 'i32' })", [a], error="UnsupportedDType")


WRITERS = [transforms, several_axes, frequencies_and_shifts, errors]
