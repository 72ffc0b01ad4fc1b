"""Fourier transforms. A complex value is a last axis of size 2."""

import math

import numpy as np

from .cases import case
from .dtypes import TYPES, wide
from .sampling import pick, rng, settings, values

NAMES = ["fft", "ifft", "rfft", "irfft"]


def length():
    long = [1009, 1024, 2 * 1031, 4410, 20011]
    return pick(long if settings.long else [2, 3, 4, 5, 7, 8, 12, 15, 22, 32, 67, 134])


def transform_case(name, a, **options):
    dtype = TYPES["f32" if a.dtype in (np.float16, np.float32) else "f64"]
    x = wide(a) if name == "rfft" else wide(a[..., 0]) + 1j * wide(a[..., 1])
    y = getattr(np.fft, name)(x, **options)
    axis = options.get("axis", -1)
    # The error of any one value is bounded by that of its whole row, in the Euclidean norm.
    peak = np.max(np.linalg.norm(y, axis=axis), initial=0)
    slack = 2 * math.log2(4 * y.shape[axis]) * np.finfo(dtype).eps * peak
    expected = y if name == "irfft" else np.stack([y.real, y.imag], -1)
    spelled = ", ".join(f"{key}: {value}" for key, value in options.items())
    case("fft", f"lib.fft.{name}(a, {{ {spelled} }})", [a], expected.astype(dtype), atol=slack)


def signal(name, dtype, sizes):
    return values(dtype, sizes if name == "rfft" else (*sizes, 2), edges=False)


def transforms():
    for name in NAMES:
        for dtype in ("f32", "f64"):
            for before, after in [((), ()), ((3,), ()), ((), (3,)), ((2,), (1, 2))]:
                n = length()
                a = signal(name, dtype, (*before, n, *after))
                axis = pick([len(before), -1 - len(after)])
                transform_case(name, a, axis=axis)
                transform_case(name, a, axis=axis, n=int(rng.integers(1, 2 * n + 3)))
        for dtype in ("f16", "i16", "bool"):
            transform_case(name, signal(name, dtype, (6,)))
        transform_case(name, signal(name, "f32", (0, 4)))
        transform_case(name, signal(name, "f64", (3, 1)), n=1)


def errors():
    pairs = np.ones((4, 2))
    for name in NAMES:
        case("fft", f"lib.fft.{name}(a, {{ axis: 2 }})", [pairs], error="AxesOutOfBounds")
        for options in ("n: 0", "n: -1", "n: 1.5", "length: 4"):
            case("fft", f"lib.fft.{name}(a, {{ {options} }})", [pairs], error="InvalidArgument")
        case("fft", f"lib.fft.{name}(a, {{ axis: 0 }})", [pairs[:0]], error="InvalidArgument")
        if name != "rfft":
            for real in (np.ones(2), np.ones((4, 3))):
                case("fft", f"lib.fft.{name}(a)", [real], error="InvalidArgument")
    case("fft", "lib.fft.irfft(a)", [pairs[:1]], error="InvalidArgument")


WRITERS = [transforms, errors]
