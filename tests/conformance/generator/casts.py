"""Conversions by value and by bytes."""

import math

import numpy as np

from .cases import case
from .dtypes import FLOATS, INTS, NUMBERS, TYPES
from .sampling import values


def casts():
    for source in TYPES:
        for target, dtype in TYPES.items():
            a = values(source, (21,))
            expected = a.astype(dtype)
            if source in FLOATS and target in INTS:
                low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
                saturate = lambda v: 0 if math.isnan(v) else int(min(max(v, low), high))
                expected = np.array([saturate(v) for v in a.tolist()], dtype)
            case("cast", f"a.cast('{target}')", [a], expected)


def bitcasts():
    for source in TYPES:
        for target in NUMBERS:
            a = values(source, (2, 8))
            case("cast", f"a.bitcast('{target}')", [a], a.view(TYPES[target]))


WRITERS = [casts, bitcasts]
