"""Quantiles, sums that skip NaN, searches, counts, and selections whose shape depends on the data."""

import warnings

import numpy as np

from .cases import case, js
from .dtypes import FLOATS, INTS, NUMBERS, TYPES, float_type, sum_error, sum_type, wide
from .sampling import axes_of, pick, rng, shape, values

INF, NAN = np.inf, np.nan


def over(a):
    """Random axes, as NumPy's keywords and as our arguments."""
    axis, keep = axes_of(a), bool(rng.integers(2))
    how = dict(axis=tuple(axis) if isinstance(axis, list) else axis, keepdims=keep)
    return how, f"{js(axis)}, {{ keepDims: {js(keep)} }}"


def quietly(function, *args, **keywords):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return function(*args, **keywords)


def quantile(a, q, **how):
    """NumPy's, but for where its difference of two neighbours overflows or is infinite."""
    low, high, linear = (
        quietly(np.quantile, a, q, method=method, **how) for method in ("lower", "higher", "linear")
    )
    count = a.size // quietly(np.max, a, **how).size
    weight = np.asarray(q) * (count - 1) % 1
    weight = weight.reshape(weight.shape + (1,) * (low.ndim - weight.ndim))
    blend = low * (1 - weight) + high * weight
    return np.where(low == high, low, np.where(np.isfinite(high - low), linear, blend))


def quantiles():
    # Both interpolate in f64 and round once. NumPy's own narrow integers would overflow.
    for name in TYPES:
        for edges in (False, True):
            a = values(name, shape(), edges=edges, ties=bool(rng.integers(2)))
            how, call = over(a)
            q = pick([rng.random(), [0, 0.25, rng.random(), 0.5, 1]])
            expected = quantile(a.astype("f8"), q, **how)
            case("statistics", f"a.quantile({js(q)}, {call})", [a], expected.astype(float_type(a)))
            middle = np.asarray(quietly(np.median, wide(a.astype("f8")), **how))
            case("statistics", f"a.median({call})", [a], middle.astype("f8").astype(float_type(a)))
    a = np.array([[1, 2, INF], [-INF, 0, INF], [1, NAN, 3], [INF, INF, INF], [5e-324] * 3])
    q = np.array([[0, 0.3], [0.5, 1]])
    expected = [quantile(a, q, axis=1), quietly(np.median, a, 1)]
    case("statistics", "[a.quantile(b, 1), a.median(1)]", [a, q], expected)
    a = np.zeros((0, 3), "f4")
    expected = [quietly(np.median, a, 0), np.zeros(0, "f4"), np.zeros((0, 0), "f4")]
    case("statistics", "[a.median(0), a.quantile(0.5, 1), a.quantile([], 1)]", [a], expected)
    case("statistics", "[a.median(), a.quantile(0.3)]", [np.int8(7)], [np.float64(7)] * 2)


def skipping_nan():
    for name in TYPES:
        for share in (0.3, 0.9):
            a = values(name, shape(), edges=name not in FLOATS)
            how, call = over(a)
            if name in FLOATS:
                a[rng.random(a.shape) < share] = NAN
            slack = sum_error(np.nansum(np.abs(wide(a)), **how), float_type(a), a.size)
            total = np.nansum(wide(a) if name in FLOATS else a, **how).astype(sum_type(a))
            case("statistics", f"a.nanSum({call})", [a], total, ulps=1, atol=slack)
            mean = np.asarray(quietly(np.nanmean, wide(a), **how)).astype(float_type(a))
            fewest = max(1, np.min(np.sum(a == a, **how)))
            case("statistics", f"a.nanMean({call})", [a], mean, ulps=2, atol=slack / fewest)
    for a in np.array([[INF, NAN, 1], [INF, NAN, -INF], [NAN] * 3]), np.zeros((2, 0)):
        expected = [np.nansum(a, 1), quietly(np.nanmean, a, 1)]
        case("statistics", "[a.nanSum(1), a.nanMean(1)]", [a], expected)


def searches():
    def both_sides(code, inputs, sought):
        calls = f"[a.searchSorted({code}), a.searchSorted({code}, {{ side: 'right' }})]"
        found = [np.searchsorted(inputs[0], sought, side) for side in ("left", "right")]
        case("statistics", calls, inputs, [np.int32(each) for each in found])

    for name in TYPES:
        for other in (name, name, pick(NUMBERS)):
            ties = bool(rng.integers(2))
            a, b = np.sort(values(name, shape(1), ties=ties)), values(other, shape(), ties=ties)
            both_sides("b", [a, b], b)
    for length in range(6):
        b = np.arange(-1, length + 1, 0.5)
        both_sides("b", [np.arange(length, dtype="f8"), b], b)
    b = np.array([NAN, INF, -0.0, -INF, 0.0])
    both_sides("b", [np.array([-INF, 0.0, -0.0, INF, NAN, NAN]), b], b)
    a = np.array([2**63 - 3, 2**63 - 2, 2**63 - 1], "i8")
    both_sides(f"{2**63 - 2}n", [a], 2**63 - 2)
    both_sides("2 ** 63", [a], INF)
    for number in (-1, 1.5, 2, 300, [[2.5], [0]]):
        both_sides(js(number), [np.array([0, 2, 2, 255], "u1")], number)


def counts():
    for name in INTS + ["bool"]:
        length = 2 if name == "bool" else int(rng.integers(1, 100))
        a = rng.integers(0, length, shape(1)).astype(TYPES[name])
        b = values(pick(NUMBERS), a.shape)
        code = f"[a.bincount({length + 1}), a.bincount({length + 1}, {{ weights: b }})]"
        tally = lambda weights: np.bincount(a.astype("i8"), weights, length + 1)
        case("statistics", code, [a, b], [tally(None).astype("i4"), tally(b.astype("f8"))])
    expected = [np.zeros(3, "i4"), np.zeros(0, "i4")]
    case("counts", "[a.bincount(3), a.bincount(0)]", [np.zeros(0, "i4")], expected)
    for name in NUMBERS:
        for other in (name, "f64"):
            ties = bool(rng.integers(2))
            a = values(name, shape(), ties=ties)
            b = np.sort(values(other, (int(rng.integers(2, 12)),), edges=False, ties=ties))
            c = rng.integers(-9, 9, a.shape) / 4
            expected = [np.histogram(a, b)[0].astype("i4"), np.histogram(a, b, weights=c)[0]]
            code = "[a.histogram(b), a.histogram(b, { weights: c })]"
            case("statistics", code, [a, b, c], expected)
    for a, b in [
        ([0, 1, 1, 2, 2, 2, NAN, INF, -INF], [0, 1, 2, 2]),
        ([0, 1, 1, 2, NAN, INF, -INF], [-INF, 1, 1, INF]),
        ([], [0, 1]),
        (np.array([2**64 - 3, 2**64 - 2, 2**64 - 1], "u8"),) * 2,
    ]:
        a, b = np.array(a), np.array(b)
        case("statistics", "a.histogram(b)", [a, b], np.histogram(a, b)[0].astype("i4"))


def selections():
    def select(a, mask):
        expected = [np.argwhere(a).astype("i4"), a[mask], np.unique(a)]
        case("selection", "[a.nonzero(), a.filter(b), a.unique()]", [a, mask], expected)

    for name in TYPES:
        for share in (0.5, pick([0, 0.05, 1])):
            a = values(name, shape(), ties=True)
            select(a, np.asarray(rng.random(a.shape[: rng.integers(a.ndim + 1)]) < share))
    select(np.array([NAN, -0.0, INF, NAN, 0.0, -NAN]), np.ones(6, "?"))
    select(np.zeros((0, 3), "f4"), np.zeros(0, "?"))
    select(np.zeros((2, 0), "i8"), np.array([True, False]))
    select(np.array(5, "u1"), np.array(True))
    select(np.array(0.0), np.array(False))


def refusals():
    a = np.array([3, 1, -2], "i4")
    for code, error, when in [
        ("a.quantile(1.5)", "InvalidArgument", "build"),
        ("a.quantile([0.5, NaN])", "InvalidArgument", "build"),
        ("a.quantile(0.5, 1)", "AxesOutOfBounds", "build"),
        ("lib.zeros([0]).quantile(0.5)", "EmptyReduction", "build"),
        ("a.quantile(a)", "InvalidArgument", "run"),
        ("a.cast('u128').median()", "UnsupportedDType", "build"),
        ("a.cast('u128').searchSorted(1)", "UnsupportedDType", "build"),
        ("a.unsqueeze(0).searchSorted(1)", "InvalidArgument", "build"),
        ("a.searchSorted(1, { side: 'up' })", "InvalidArgument", "build"),
        ("a.bincount(4)", "IndexOutOfBounds", "run"),
        ("a.abs().bincount(3)", "IndexOutOfBounds", "run"),
        ("a.bincount(0)", "IndexOutOfBounds", "build"),
        ("a.bincount(-1)", "InvalidArgument", "build"),
        ("a.cast('f32').bincount(4)", "UnsupportedDType", "build"),
        ("a.bincount(4, { weights: [1, 2] })", "CannotBroadcast", "build"),
        ("a.histogram('auto')", "InvalidArgument", "build"),
        ("a.histogram([1])", "InvalidArgument", "build"),
        ("a.histogram([0, 2, 1])", "InvalidArgument", "build"),
        ("a.histogram(a)", "InvalidArgument", "run"),
        ("a.histogram(a.sort().sqrt())", "InvalidArgument", "run"),
        ("a.filter(a)", "UnsupportedDType", "build"),
        ("a.filter([true])", "CannotBroadcast", "build"),
    ]:
        case("errors", code, [a], error=error, when=when)


WRITERS = [quantiles, skipping_nan, searches, counts, selections, refusals]
