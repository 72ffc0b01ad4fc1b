"""Operations that take their positions from a tensor."""

import numpy as np

from . import windows
from .cases import case, js
from .dtypes import INTS, NAME_OF, NUMBERS, TYPES
from .sampling import pick, rng, shape, values


def indexing():
    for name in TYPES:
        a = values(name, shape())
        axis = int(rng.integers(a.ndim))
        n = a.shape[axis]
        index = rng.integers(-n, n, pick([(), (4,), (2, 3), (0,)])).astype(pick(["i4", "i8"]))
        case("index", f"a.take(b, {axis})", [a, index], np.take(a, index, axis))
        index = rng.integers(-n, n, a.shape[:axis] + (3,) + a.shape[axis + 1 :]).astype("i4")
        case("index", f"a.takeAlong(b, {axis})", [a, index], np.take_along_axis(a, index, axis))
    for _ in range(100):
        a = values(pick(list(TYPES)), tuple(rng.integers(1, 6, rng.integers(1, 4))))
        index, spec = windows.random_gather(rng, a.shape)
        case("index", f"a.gather(b, {js(spec)})", [a, index], windows.gather(a, index, spec))
    for _ in range(100):
        a = values(
            pick(NUMBERS), tuple(rng.integers(1, 6, rng.integers(1, 4))), edges=False, ties=True
        )
        index, spec = windows.random_gather(rng, a.shape)
        updates = values(
            NAME_OF[a.dtype], windows.gather(a, index, spec).shape, edges=False, ties=True
        )
        spec, combine = windows.as_scatter(spec), pick(list(windows.COMBINE))
        code = f"a.scatter(b, c, {js(spec)}, {{ combine: '{combine}' }})"
        case("index", code, [a, index, updates], windows.scatter(a, index, updates, spec, combine))


def index_dtypes():
    for name in INTS:
        depth, target = int(rng.integers(1, 9)), pick(list(TYPES))
        index = rng.integers(
            -depth if name[0] == "i" else 0, depth, pick([(), (5,), (2, 3)])
        ).astype(TYPES[name])
        case(
            "index",
            f"a.oneHot({depth}, {{ dtype: '{target}' }})",
            [index],
            np.eye(depth, dtype=TYPES[target])[index],
        )
        a = values("f32", (depth, 3))
        case("index", "a.take(b)", [a, index], a[index])


def extreme_indices():
    """An index must be clamped or dropped in 64 bits, before it is narrowed."""
    a = np.arange(12, dtype="i4").reshape(4, 3)
    spec = dict(
        offsetDims=[1],
        collapsedSliceDims=[0],
        startIndexMap=[0],
        indexVectorDim=1,
        sliceSizes=[1, 3],
    )
    for index in [
        np.array([2**32 + 1, -(2**32) + 1, 2**63 - 1, -(2**63), 2], "i8"),
        np.array([2**32 + 1, 2**64 - 1, 2**63, 2], "u8"),
        np.array([2**32 - 1, 2**31, 2], "u4"),
    ]:
        case(
            "index",
            f"a.gather(b, {js(spec)})",
            [a, index],
            a[[min(max(i, 0), 3) for i in index.tolist()]],
        )
        expected = a.copy()
        expected[2] = -1
        case(
            "index",
            f"a.scatter(b, c, {js(windows.as_scatter(spec))})",
            [a, index, np.full((index.size, 3), -1, "i4")],
            expected,
        )
        for outside in index[:-1]:
            case("index", "a.take(b)", [a, outside], error="IndexOutOfBounds", when="run")


WRITERS = [indexing, index_dtypes, extreme_indices]
