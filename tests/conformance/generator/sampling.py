"""Seeded random shapes and values."""

from types import SimpleNamespace

import numpy as np

from .dtypes import COMPLEX, FLOATS, TYPES

rng = np.random.default_rng(0)
settings = SimpleNamespace(long=False)


def configure(seed, long):
    rng.bit_generator.state = np.random.default_rng(seed).bit_generator.state
    settings.long = long


def pick(options):
    return options[rng.integers(len(options))]


def shape(rank=None):
    rank = rng.integers(1, 4) if rank is None else rank
    sizes = [pick([1, 2, 3, 4, 5]) for _ in range(rank)]
    if rank:
        sizes[rng.integers(rank)] = pick(
            [1031, 4099, 20011] if settings.long and rng.random() < 0.15 else [3, 8, 17, 35]
        )
    return tuple(sizes)


def values(name, sizes, edges=True, ties=False):
    """Random values, with the dtype's extremes mixed in when `edges`, and few distinct ones when `ties`."""
    if name in COMPLEX:
        z = np.empty(sizes, COMPLEX[name])
        z.real, z.imag = (values("f32" if name == "c64" else "f64", sizes, edges, ties) for _ in "ri")
        return z
    dtype = TYPES[name]
    if name == "bool":
        return np.asarray(rng.random(sizes) < 0.5)
    if name in FLOATS:
        info = np.finfo(dtype)
        x = rng.integers(-3, 4, sizes) if ties else rng.normal(0, 3, sizes)
        extremes = [
            np.nan,
            np.inf,
            -np.inf,
            0.0,
            -0.0,
            1.0,
            -1.0,
            info.max,
            info.min,
            info.smallest_subnormal,
        ]
    else:
        info = np.iinfo(dtype)
        bound = 4 if ties else 100
        x = rng.integers(max(info.min, -bound), bound, sizes)
        extremes = [info.min, info.max, info.max - 1, 0, 1]
    x = np.array(x).astype(dtype)
    if edges and x.size:
        for _ in range(min(6, 1 + x.size // 6)):
            x.flat[rng.integers(x.size)] = pick(extremes)
    return x


def axes_of(a):
    return pick([None, -1, 0, int(rng.integers(a.ndim)), sorted({0, a.ndim - 1})])
