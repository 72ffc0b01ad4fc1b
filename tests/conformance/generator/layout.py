"""Views, joins and padding."""

import numpy as np

from .cases import case
from .dtypes import NUMBERS, TYPES
from .sampling import pick, rng, settings, shape, values


def layout():
    for name in TYPES:
        a = values(name, (2, 3, 4099) if settings.long and name in ("u8", "f32") else shape(3))
        order = rng.permutation(3).tolist()
        n = a.shape[1]
        for code, expected in [
            ("a.transpose()", a.T),
            (f"a.transpose({order})", a.transpose(order)),
            ("a.transpose().reshape([-1])", a.T.reshape(-1)),
            (f"a.asContiguous().view([{n}, -1])", a.reshape(n, -1)),
            ("a.slice(-1, null, [null, null, -2])", a[-1, :, ::-2]),
            ("a.slice('...', '-2:99999')", a[..., -2:99999]),
            ("a.flip(1).slice([0, 1]).squeeze(0).unsqueeze(-1)", a[0, ::-1, :, None]),
            (
                f"a.slice(0, [0, 1]).broadcast([2, 3, {a.shape[2]}])",
                np.broadcast_to(a[0, :1], (2, 3, a.shape[2])),
            ),
            ("lib.concat([a, a.flip(0)], -1)", np.concatenate([a, a[::-1]], -1)),
            ("lib.stack([a, a.flip(2)], 1)", np.stack([a, a[..., ::-1]], 1)),
            ("a.pad([[0, 1], [2, 0], [1, 1]])", np.pad(a, [[0, 1], [2, 0], [1, 1]])),
        ]:
            case("layout", code, [a], expected)


def windows_and_tiles():
    for name in TYPES:
        a = values(name, shape(2))
        axis = int(rng.integers(2))
        size, step = int(rng.integers(1, min(a.shape[axis], 4) + 1)), int(rng.integers(1, 4))
        every = np.lib.stride_tricks.sliding_window_view(a, size, axis)
        stepped = every.take(range(0, every.shape[axis], step), axis)
        case("layout", f"a.slidingWindow({size}, {{ axis: {axis}, step: {step} }})", [a], stepped)
        counts = pick([[2], [1, 3], [2, 1], [2, 1, 2], [0, 2], [1, 1]])
        case("layout", f"a.tile({counts})", [a], np.tile(a, counts))


def padding():
    for mode in ["constant", "edge", "reflect", "symmetric", "wrap"]:
        # Widths beyond the axis make the pattern repeat.
        for sizes in [shape(1), shape(2), (1, 2), (3,)]:
            a = values(pick(list(TYPES)), sizes)
            widths = rng.integers(0, 8, (a.ndim, 2)).tolist()
            case("layout", f"a.pad({widths}, {{ mode: '{mode}' }})", [a], np.pad(a, widths, mode))
    for name in NUMBERS:
        a = values(name, shape(2))
        expected = [np.pad(a, 1, constant_values=7), np.pad(a, (0, 2))]
        case("layout", "[a.pad(1, { value: 7 }), a.pad([0, 2])]", [a], expected)


def replaced_slices():
    for name in TYPES:
        a = values(name, (4, pick([5, 17]), 3))
        for ranges, where in [
            ("[1]", np.s_[1]),
            ("['::-2', [1, 4]]", np.s_[::-2, 1:4]),
            ("['...', -1]", np.s_[..., -1]),
        ]:
            b = values(name, a[where].shape[rng.integers(3) :])
            expected = a.copy()
            expected[where] = b
            case("layout", f"a.withSlice({ranges}, b)", [a, b], expected)


def mixed_joins():
    for left in TYPES:
        a, b = values(left, (2, 3)), values(pick(list(TYPES)), (2, 3))
        code = "[lib.concat([a, b, a], 1), lib.stack([b, a], -1)]"
        case("layout", code, [a, b], [np.concatenate([a, b, a], 1), np.stack([b, a], -1)])
    # Promoting these two at a time, from the left, would give a wider dtype.
    for names in [("u8", "i8", "f16"), ("u16", "i8", "f16"), ("u16", "i16", "f32")]:
        parts = [values(name, (3,)) for name in names]
        case("layout", "lib.concat([a, b, c])", parts, np.concatenate(parts))


WRITERS = [layout, windows_and_tiles, padding, replaced_slices, mixed_joins]
