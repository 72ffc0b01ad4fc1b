"""Comparisons, sorts, top-k and scans."""

import numpy as np

from .cases import case
from .dtypes import FLOATS, INTS, NUMBERS, TYPES, sum_type, wide
from .sampling import pick, rng, shape, values


def ordered():
    compare = dict(
        equal=np.equal,
        notEqual=np.not_equal,
        greater=np.greater,
        greaterEqual=np.greater_equal,
        less=np.less,
        lessEqual=np.less_equal,
    )
    a, b = np.array([2**63 - 1, -1], "i8"), np.array([2**63, 2**64 - 1], "u8")
    case("ordered", "a.less(b)", [a, b], a < b)
    for name in NUMBERS:
        for ties in (True, False, True):
            a = values(name, shape(), ties=ties)
            b, op = values(name, a.shape, ties=ties), pick(list(compare))
            axis = int(rng.integers(-a.ndim, a.ndim))
            at = lambda index: [np.take_along_axis(a, index, axis), index.astype("i4")]
            up = np.argsort(a, axis, kind="stable")
            down = (
                a.shape[axis] - 1 - np.flip(np.argsort(np.flip(a, axis), axis, kind="stable"), axis)
            )
            k = int(rng.integers(1, a.shape[axis] + 1))
            top = np.take(down, range(k), axis)
            for code, expected in [
                (
                    f"[a.{op}(b), a.{op}(2), a.{op}(1.5), a.{op}(-1)]",
                    [compare[op](a, other) for other in (b, 2, 1.5, -1)],
                ),
                (f"[a.sort({axis}), a.argsort({axis})]", at(up)),
                (f"a.sortWithIndices({axis}, {{ descending: true }})", at(down)),
                (f"[a.topk({k}, {axis}), a.argtopk({k}, {axis})]", at(top)),
                (
                    f"a.maxWithIndices({axis}, {{ keepDims: true }})",
                    at(a.argmax(axis, keepdims=True)),
                ),
                (
                    f"a.minWithIndices({axis}, {{ keepDims: true }})",
                    at(a.argmin(axis, keepdims=True)),
                ),
                (
                    f"[a.argmax(), a.argmin({axis})]",
                    [np.int32(a.argmax()), a.argmin(axis).astype("i4")],
                ),
                (
                    f"[a.cummax({axis}), a.cummin({axis})]",
                    [np.maximum.accumulate(a, axis), np.minimum.accumulate(a, axis)],
                ),
                (
                    "[a.clamp(1, 2), a.clampMin(1), a.clampMax(1), a.clamp(4, 4)]",
                    [a.clip(1, 2), a.clip(1, None), a.clip(None, 1), a.clip(4, 4)],
                ),
            ]:
                case("ordered", code, [a, b] if "(b)" in code else [a], expected)
            # The least integer's magnitude does not fit, and NumPy wraps it.
            error = "LimitExceeded" if (np.abs(a) < 0).any() else None
            case("ordered", f"a.maxAbs({axis})", [a], np.abs(a).max(axis), error=error, when="run")
            if name in INTS:
                case("ordered", f"a.cumsum({axis})", [a], a.cumsum(axis))


def running_totals():
    for name in INTS + ["bool"]:
        a = values(name, shape()) | TYPES[name].type(name != "bool")
        axis = int(rng.integers(a.ndim))
        expected = [a.cumprod(axis), a.cumsum(axis, sum_type(a))]
        case("ordered", f"[a.cumprod({axis}), a.cumsum({axis})]", [a], expected)
    for name in FLOATS:
        for _ in range(3):
            a = values(name, shape(), edges=False)
            axis = int(rng.integers(a.ndim))
            totals = wide(a).cumsum(axis)
            # In order, each addition rounds by half an ulp of the total so far.
            eps = np.finfo("f8" if name == "f64" else "f4").eps
            slack = eps / 2 * np.abs(totals).sum(axis).max()
            case("ordered", f"a.cumsum({axis})", [a], totals.astype(a.dtype), ulps=1, atol=slack)
        a = rng.uniform(0.9, 1.1, (17, 3)).astype(TYPES[name])
        case(
            "ordered",
            "a.cumprod(0)",
            [a],
            wide(a).cumprod(0).astype(a.dtype),
            ulps=1 if name == "f16" else 9,
        )


WRITERS = [ordered, running_totals]
