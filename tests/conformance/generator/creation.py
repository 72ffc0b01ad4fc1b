"""Tensors made from a rule."""

import numpy as np

from .cases import case, js
from .dtypes import FLOATS, NUMBERS, TYPES
from .sampling import pick, rng, settings, shape


def ranges():
    for name in NUMBERS:
        dtype, option = TYPES[name], f"{{ dtype: '{name}' }}"
        for bounds in [(9,), (0,), (3, 20), (100, 1, -7), (5, 2), (2, 120, 13)]:
            code = f"lib.arange({js(bounds)[1:-1]}, {option})"
            case("creation", code, [], np.arange(*bounds).astype(dtype))
        for start, stop, count in [(0, 100, 7), (90, 3, 30), (4, 9, 1), (4, 9, 0), (5, 5, 3)]:
            code = f"lib.linspace({start}, {stop}, {count}, {option})"
            case("creation", code, [], np.linspace(start, stop, count, dtype=dtype))
    for _ in range(12):
        start, stop = rng.normal(0, 5, 2).tolist()
        count = int(rng.integers(2, 20011 if settings.long else 40))
        step = (stop - start) / (count + 0.5)
        case("creation", f"lib.arange({start}, {stop}, {step})", [], np.arange(start, stop, step))
        case(
            "creation",
            f"lib.linspace({start}, {stop}, {count})",
            [],
            np.linspace(start, stop, count),
        )
    case("creation", "lib.arange(1, 1.3, 0.1)", [], np.arange(1, 1.3, 0.1))
    case(
        "creation", "lib.linspace(-3, 3, 5, { dtype: 'i8' })", [], np.linspace(-3, 3, 5, dtype="i1")
    )
    case(
        "creation",
        "lib.arange(2n ** 62n, 2n ** 62n + 5n, 2n, { dtype: 'i64' })",
        [],
        np.arange(2**62, 2**62 + 5, 2),
    )


def constants():
    for name, dtype in TYPES.items():
        option, sizes, side = (
            f"{{ dtype: '{name}' }}",
            pick([(), (0, 2), shape()]),
            pick([0, 1, 5, 18]),
        )
        value = True if name == "bool" else 0.1 if name in FLOATS else 77
        case("creation", f"lib.zeros({js(sizes)}, {option})", [], np.zeros(sizes, dtype))
        case("creation", f"lib.ones({js(sizes)}, {option})", [], np.ones(sizes, dtype))
        case(
            "creation",
            f"lib.full({js(sizes)}, {js(value)}, {option})",
            [],
            np.full(sizes, value, dtype),
        )
        case("creation", f"lib.eye({side}, {option})", [], np.eye(side, dtype=dtype))


WRITERS = [ranges, constants]
