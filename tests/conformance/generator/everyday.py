"""Composed operations on whole tensors: creation, layout, products, sets, numerics and statistics."""

import numpy as np

from .cases import case, js
from .dtypes import FLOATS, NUMBERS, TYPES, float_type, sum_error, sum_type, wide
from .gradients import gradient_case
from .sampling import pick, rng, shape, values
from .statistics import over, quietly

INF, NAN = np.inf, np.nan
# The code of the first works on symbolic sizes too.
ANY, PLAIN = "everyday", "everydayPlain"


def ordinary(name, sizes, **how):
    return values(name, sizes, edges=False, **how)


def exact(name, sizes):
    """Small whole numbers, whose float sums and products are exact in any order."""
    return ordinary(name, sizes, ties=True)


def each(group, inputs, rows, **tolerance):
    for code, expected in rows:
        case(group, code, inputs, list(expected) if isinstance(expected, tuple) else expected, **tolerance)


def creation():
    a, b = values("i16", (3, 4)), values("f32", (5,))
    each(ANY, [a, b], [
        ("[lib.zerosLike(a), lib.onesLike(b)]", (np.zeros_like(a), np.ones_like(b))),
        ("lib.fullLike(a, 2.5, { dtype: 'f16' })", np.full_like(a, 2.5, "f2")),
        ("lib.zeros(b.size)", np.zeros(5)),
        ("lib.meshgrid([a, b])", np.meshgrid(a, b)),
        ("lib.meshgrid([b, a, [1, 2]], { indexing: 'ij' })", np.meshgrid(b, a, [1.0, 2], indexing="ij")),
        ("lib.meshgrid([b, a, b])", np.meshgrid(b, a, b)),
        ("lib.broadcastAll([a.unsqueeze(-1), b])", np.broadcast_arrays(a[..., None], b)),
        ("lib.ones(lib.broadcastShapes([3, 1], b.shape, 1))", np.ones((3, 5))),
        *((f"lib.eye(a.shape[0], {{ columns: b.size, k: {k} }})", np.eye(3, 5, k)) for k in (0, 2, -1, 9)),
        ("lib.linspace(0, 1, b.size, { endpoint: false })", np.linspace(0, 1, 5, False)),
        ("lib.linspace(0, 256, 4, { endpoint: false, dtype: 'u8' })", np.linspace(0, 256, 4, False, dtype="u1")),
        ("lib.logspace(0, 4, b.size, { dtype: 'i32' })", np.array([1, 10, 100, 1000, 10000], "i4")),
        ("lib.geomspace(3, 7, b.size).slice('::4')", np.array([3.0, 7])),
    ])  # fmt: skip
    for count in (0, 1, 2, 9, 16):
        a = np.zeros(count)
        # An exponent of up to 5 has an error of its own size, which the power multiplies by log(10).
        each(ANY, [a], [
            ("lib.logspace(-2, 5, a.size)", np.logspace(-2, 5, count)),
            ("lib.logspace(1, 5, a.size, { base: 2, endpoint: false })", np.logspace(1, 5, count, False, 2)),
            ("lib.geomspace(-3, -7000, a.size)", np.geomspace(-3, -7000, count)),
            ("lib.geomspace(8, 0.1, a.size, { endpoint: false })", np.geomspace(8, 0.1, count, False)),
        ], ulps=16)  # fmt: skip
        for name in ("hanning", "hamming", "blackman"):
            case(ANY, f"lib.{name}(a.size)", [a], getattr(np, name)(count), atol=4 * 2.0**-52)


def layout():
    for name in ("f32", "i64", "bool", "u8"):
        a = values(name, (3, 5, 4))
        each(ANY, [a], [
            ("a.moveAxis(0, -1)", np.moveaxis(a, 0, -1)),
            ("a.moveAxis([2, 0], [0, 1])", np.moveaxis(a, [2, 0], [0, 1])),
            ("a.swapAxes(-1, 0)", a.swapaxes(-1, 0)),
            ("a.unsqueeze([-1, 1])", np.expand_dims(a, (-1, 1))),
            ("[a.roll(7), a.roll(-6, 1), a.roll(4, 2)]", (np.roll(a, 7), np.roll(a, -6, 1), a)),
            ("a.roll([1, -2], [0, 2])", np.roll(a, (1, -2), (0, 2))),
            ("[a.roll(1, [0, 1]), a.roll([1, 2], 1)]", (np.roll(a, 1, (0, 1)), np.roll(a, (1, 2), 1))),
            ("[a.repeat(2), a.repeat(3, 1), a.repeat(0, -1)]", (a.repeat(2), a.repeat(3, 1), a.repeat(0, -1))),
            ("a.repeat(a.shape[0], 2)", a.repeat(3, 2)),
            ("a.split(2, -1)", np.split(a, 2, -1)),
            ("a.split([1, -1], 1)", np.split(a, [1, -1], 1)),
            ("lib.concat([a, a.slice(0)], null)", np.concatenate([a, a[0]], None)),
            *((f"[a.tril({{ k: {k} }}), a.triu({{ k: {k} }})]", (np.tril(a, k), np.triu(a, k))) for k in (0, 2, -1)),
            ("a.slice(0, 0).tril()", np.tril(a[0, 0])),
            *((f"[a.slice(0).diag({{ k: {k} }}), a.slice(0, 0).diag({{ k: {k} }})]",
               (np.diag(a[0], k), np.diag(a[0, 0], k))) for k in (0, 1, -2)),
            ("a.diagonal()", a.diagonal()),
            ("a.diagonal({ offset: -1, axis1: 2, axis2: 1 })", a.diagonal(-1, 2, 1)),
        ])  # fmt: skip
        each(PLAIN, [a], [
            ("a.unstack(1)", np.unstack(a, axis=1)),
            ("[a.repeat([0, 3, 1], 0), a.repeat([2], 1)]", (a.repeat([0, 3, 1], 0), a.repeat([2], 1))),
            ("a.split([1, -1, 2, 9], 1)", np.split(a, [1, -1, 2, 9], 1)),
            ("a.slice(0).diag({ k: 7 })", np.diag(a[0], 7)),
            ("a.reshape(60)", a.reshape(60)),
        ])  # fmt: skip
        a = exact(name, (4, 3, 2))
        expected = [a.trace().astype(sum_type(a)), a.trace(1, 2, 1, "f8")]
        code = "[a.trace(), a.trace({ offset: 1, axis1: 2, axis2: 1, dtype: 'f64' })]"
        case(ANY, code, [a], expected, atol=1e-300)
    a = np.zeros((0, 2))
    code = "[a.roll(1), a.roll(1, 0), a.repeat([], 0), a.diag(), a.tril(), ...a.split(2)]"
    case(PLAIN, code, [a], [a, a, a, np.zeros(0), a, a, a])


def products():
    for name, other in [("f32", "f32"), ("f16", "f16"), ("i8", "u8"), ("i32", "f64"), ("bool", "bool")]:
        a, b = exact(name, (2, 3, 4)), exact(other, (3, 4, 5))
        each(ANY, [a, b], [
            ("a.outer(b.slice(0, 0))", np.outer(a, b[0, 0])),
            ("a.tensordot(b)", np.tensordot(a, b)),
            ("a.slice(0).tensordot(b.slice(0), 0)", np.tensordot(a[0], b[0], 0)),
            ("a.tensordot(b, [[-1, 1], [1, 0]])", np.tensordot(a, b, [[-1, 1], [1, 0]])),
            ("a.tensordot(b, [1, 0])", np.tensordot(a, b, [1, 0])),
            ("a.vecdot(b.slice('...', 0))", np.vecdot(a, b[..., 0])),
            ("a.vecdot(b.slice('...', 0), -2)", np.vecdot(a, b[..., 0], axis=-2)),
            ("[a.kron(b.slice(0)), b.slice(0, 0).kron(a)]", (np.kron(a, b[0]), np.kron(b[0, 0], a))),
        ], atol=1e-300)  # fmt: skip
        if name != "bool":
            expected = np.linalg.cross(a, b[..., 0], axis=-2)
            case(PLAIN, "a.cross(b.slice('...', 0), -2)", [a, b], expected, atol=1e-300)


def sets():
    for name in TYPES:
        a, b = values(name, shape(), ties=True), values(pick([name, *NUMBERS]), (3,), ties=True)
        # NumPy compares u64 with a signed dtype in f64.
        among = np.isin(a.astype(object), b.astype(object)) if "f" not in a.dtype.kind + b.dtype.kind else np.isin(a, b)
        case(ANY, "[a.isIn(b), a.isIn(b, { invert: true })]", [a, b], [among, ~among])
        case(ANY, "[a.isIn([1, -2, 0.5]), a.isIn([]), a.isIn(0)]", [a], [np.isin(a, v) for v in ([1, -2, 0.5], [], 0)])
        how, call = over(a)
        case(ANY, f"a.countNonzero({call})", [a], np.int32(np.count_nonzero(a, **how)))
        # Unlike `unique_all`, this promises an order.
        found, *places = np.unique(a, True, True, True, equal_nan=False)
        case("selection", "Object.values(a.uniqueAll())", [a], [found, *map(np.int32, places)])
        a, b = values(name, (2, 17), ties=True), values("i8", (2, 17), ties=True)
        expected = [np.int32(np.lexsort([a, b], axis)) for axis in (-1, 0)]
        case(ANY, "[lib.lexsort([a, b]), lib.lexsort([a, b], 0)]", [a, b], expected)
    for a in np.zeros((0, 2)), np.array(3.0):
        found, *places = np.unique(a, True, True, True)
        case("selection", "Object.values(a.uniqueAll())", [a], [found, *map(np.int32, places)])
    case(PLAIN, "lib.lexsort(a)", [b], np.int32(np.lexsort(b)))


def options_of_others():
    for name in ("f32", "f64", "i8", "u32"):
        a = values(name, (3, 300), ties=True)
        order = np.argsort(a, kind="stable")[:, :4]
        least = np.take_along_axis(a, order, 1)
        each(ANY, [a], [
            ("a.topkWithIndices(4, -1, { smallest: true })", (least, np.int32(order))),
            ("[a.topk(4, 1, { smallest: true }), a.argtopk(4, 1, { smallest: true })]", (least, np.int32(order))),
        ])  # fmt: skip
        a = exact(name, (3, 5))
        backwards = lambda scan: scan(a[:, ::-1], axis=1)[:, ::-1]
        each(ANY, [a], [
            ("a.cumsum(1, { reverse: true })", backwards(np.cumsum)),
            ("a.cumprod(-1, { reverse: true })", backwards(np.cumprod)),
            ("a.cummax(1, { reverse: true })", backwards(np.maximum.accumulate)),
            ("a.cummin(1, { reverse: true })", backwards(np.minimum.accumulate)),
            ("a.cumsum(0, { includeInitial: true })", np.cumulative_sum(a, axis=0, include_initial=True)),
            ("a.cumprod(1, { includeInitial: true, dtype: 'i8' })",
             np.cumulative_prod(a, axis=1, include_initial=True, dtype="i1")),
            ("[a.sum(0, { dtype: 'f64' }), a.prod(1, { dtype: 'i8' })]", (a.sum(0, "f8"), a.prod(1, "i1"))),
            ("a.slice(0).searchSorted(a, { sorter: a.slice(0).argsort() })",
             np.int32(np.searchsorted(a[0], a, sorter=a[0].argsort()))),
        ], atol=1e-300)  # fmt: skip


def differences():
    for name in TYPES:
        a = values(name, (4, 7))
        zero = a.dtype.type(0)
        each(ANY, [a], [
            ("[a.diff(), a.diff(0, { n: 2 }), a.diff(0, { n: 0 })]", (np.diff(a), np.diff(a, 2, 0), a)),
            ("a.diff(1, { prepend: false, append: a })", np.diff(a, prepend=zero, append=a)),
        ])  # fmt: skip
    case(PLAIN, "a.diff(0, { n: 9 })", [a], np.diff(a, 9, 0))
    for name in ("f32", "f64", "i16"):
        a = ordinary(name, (4, 7))
        dtype = float_type(a)
        b, c = np.cumsum(rng.uniform(0.5, 2, 7)).astype(dtype), ordinary(name, (4, 7))
        y, x = a.astype("f8"), b.astype("f8")
        rows = [
            ("a.gradient()", np.gradient(y)),
            ("a.slice(0).gradient()", np.gradient(y[0])),
            ("a.gradient(0, { spacing: 0.5, edgeOrder: 2 })", np.gradient(y, 0.5, axis=0, edge_order=2)),
            ("a.gradient(-1, { spacing: b })", np.gradient(y, x, axis=1)),
            ("a.transpose().gradient(0, { spacing: b, edgeOrder: 2 })", np.gradient(y.T, x, axis=0, edge_order=2)),
            ("[a.trapezoid(), a.trapezoid(0, { dx: 0.25 })]", (np.trapezoid(y), np.trapezoid(y, dx=0.25, axis=0))),
            ("a.transpose().trapezoid(0, { x: b })", np.trapezoid(y, x)),
            ("a.trapezoid(0, { x: c.mul(0.125) })", np.trapezoid(y, c.astype("f8") / 8, axis=0)),
            ("[a.unwrap(), a.unwrap(0, { period: 3, discont: 2.1 })]", (np.unwrap(y), np.unwrap(y, 2.1, 0, period=3))),
        ]  # fmt: skip
        for code, expected in rows:
            parts = expected if isinstance(expected, tuple) else [expected]
            bound = 8 * np.abs(y).max() * max(1, np.abs(c).max() / 8)
            case(ANY, code, [a, b, c], [np.asarray(p, dtype) for p in parts], atol=sum_error(bound, dtype, 7))
    a, times = np.float32([1, 3, 7]), [1.7e9, 1.7e9 + 1, 1.7e9 + 2]
    code = f"[a.trapezoid(0, {{ x: {times} }}), a.gradient(0, {{ spacing: {times} }})]"
    case(PLAIN, code, [a], [np.float32(np.trapezoid(a, times)), np.gradient(a, times)])
    a = np.array([0, 2, 0, -2, 4, NAN, 1])
    case(ANY, "a.unwrap(0, { period: 4 })", [a], np.unwrap(a, period=4), atol=1e-300)


def interpolation():
    for name in ("f64", "f32", "i32"):
        a, c = values(name, shape()), ordinary("f64", (9,))
        b = np.cumsum(rng.uniform(0.5, 2, 9)) - 5
        slack = 8 * 2.0**-52 * np.abs(c).max()
        case(ANY, "a.interp(b, c)", [a, b, c], np.interp(a, b, c), atol=slack)
        expected = np.interp(a, b, c, NAN, 7)
        case(ANY, "a.interp(b, c, { left: NaN, right: 7 })", [a, b, c], expected, atol=slack)
        a, b = exact(name, (9,)) * 5, rng.permutation(9) + 0.5
        case(ANY, "a.interp(b, c, { period: 11 })", [a, b, c], np.interp(a, b, c, period=11), atol=slack)
    a = np.append(np.arange(-1, 9, 0.5), [INF, -INF, NAN])
    b, c = np.array([0.0, 1, 1, 2, 3, 4, 5, 6, 7]), np.array([1, 2, 4, INF, INF, -INF, 0, NAN, 3])
    case(ANY, "a.interp(b, c)", [a, b, c], np.interp(a, b, c), atol=1e-300)
    case(ANY, "a.interp([2], [5])", [a[:-1]], np.interp(a[:-1], [2], [5]))


def polynomials():
    a, b, c = rng.uniform(-2, 2, 17), ordinary("f64", (17, 2)), rng.uniform(0.5, 2, 17)
    # The scaled matrix has a condition number below 100, whose square bounds the error.
    each(ANY, [a, b, c], [
        ("a.polyfit(b, 3)", np.polyfit(a, b, 3)),
        ("a.polyfit(b.slice(null, 0), 2, { weights: c })", np.polyfit(a, b[:, 0], 2, w=c)),
        ("a.polyfit(b, 0, { weights: c })", np.polyfit(a, b, 0, w=c)),
    ], atol=1e4 * 2.0**-52)  # fmt: skip
    # Unscaled, these columns would span 18 orders of magnitude, and the fit would lose its rank.
    a = np.linspace(0, 1e6, 20)
    cubic = np.array([2e-18, -3e-12, 1e-6, 5])
    case(ANY, "a.polyfit(b, 3)", [a, np.polyval(cubic, a)], cubic, ulps=1e4)
    for name in ("f32", "f64", "i32"):
        a, b = ordinary(name, (4,)), values(name, shape())
        case(PLAIN, "a.polyval(b)", [a, b], np.polyval(a, b))
    case(PLAIN, "[a.polyval(0.5), a.polyval([1, 2])]", [a], [np.polyval(a, 0.5), np.polyval(a, np.int32([1, 2]))])


def skipping_nan():
    for name in ("f16", "f32", "f64", "f64", "i16", "bool"):
        for share in (0.3, 0.9):
            a = ordinary(name, shape())
            if name in FLOATS:
                a[rng.random(a.shape) < share] = NAN
            how, call = over(a)
            expected = [quietly(np.nanmax, a, **how), quietly(np.nanmin, a, **how)]
            case(ANY, f"[a.nanMax({call}), a.nanMin({call})]", [a], expected)
            y, dtype = a.astype("f8"), float_type(a)
            q = pick([rng.random(), [0, 0.25, rng.random(), 1]])
            expected = [quietly(np.nanmedian, y, **how), quietly(np.nanquantile, y, q, **how)]
            code = f"[a.nanMedian({call}), a.nanQuantile({js(q)}, {call})]"
            case(ANY, code, [a], [np.asarray(x).astype(dtype) for x in expected], atol=1e-300)
            call, how = call.replace("{", "{ ddof: 1,"), dict(how, ddof=1)
            expected = [quietly(f, wide(a), **how).astype(dtype) for f in (np.nanvar, np.nanstd)]
            slack = sum_error(np.nanmax(y * y, initial=1), y.dtype, a.size)
            case(ANY, f"[a.nanVariance({call}), a.nanStd({call})]", [a], expected, ulps=2, atol=slack)
    a = np.array([[-INF, NAN, -INF], [INF, NAN, 1], [1.7e308, NAN, 1.7e308], [NAN] * 3])
    expected = [quietly(np.nanmax, a, 1), quietly(np.nanmedian, wide(a), 1).astype("f8")]
    case(ANY, "[a.nanMax(1), a.nanMedian(1), a.nanQuantile(0.5, 1)]", [a], [*expected, expected[1]])
    case(ANY, "[a.nanMedian(0), a.nanStd(0)]", [np.zeros((0, 2))], [np.full(2, NAN)] * 2)


def distributions():
    for name in ("f64", "f32", "i8"):
        a, b = ordinary(name, (3, 17)), ordinary("f64", (17,))
        y = a.astype("f8")
        each(ANY, [a, b], [
            ("[a.cov(), b.cov()]", (np.cov(y), np.cov(b))),
            ("a.cov({ y: b, ddof: 0 })", np.cov(y, b, ddof=0)),
            ("a.transpose().cov({ rowVar: false })", np.cov(y)),
        ], atol=sum_error(4 * np.max(y * y) + np.max(b * b), y.dtype, 17))  # fmt: skip
        each(ANY, [a, b], [
            ("[a.corrcoef(), b.corrcoef()]", (np.corrcoef(y), np.corrcoef(b))),
            ("b.corrcoef({ y: a.transpose(), rowVar: false })", np.corrcoef(b, y)),
        ], atol=sum_error(4, y.dtype, 17))  # fmt: skip
        b = rng.uniform(0.5, 2, (17, 3))
        each(ANY, [a, b], [
            ("a.average(null, { weights: b.transpose() })", np.average(y, None, b.T)),
            ("a.average(1, { weights: b.slice(null, 0), keepDims: true })", np.average(y, 1, b[:, 0], keepdims=True)),
            ("a.average(0, { weights: b.slice(0) })", np.average(y, 0, b[0])),
            ("a.average([1, 0], { weights: b })", np.average(y, (1, 0), b)),
        ], atol=sum_error(2 * np.abs(y), y.dtype, 51))  # fmt: skip
    for name in ("f64", "f32", "i16", "u8"):
        a, b, c = ordinary(name, (35,)), ordinary("f64", (35,)), exact("f64", (35,))
        grid = lambda *args, **how: np.histogram2d(a, b, *args, **how)[0]
        each(ANY, [a, b, c], [
            ("[a.histogram(7), a.histogramEdges(7)]", (np.int32(np.histogram(a, 7)[0]), np.histogram(a, 7)[1])),
            ("a.histogram(4, { range: [0, 8], weights: c })", np.histogram(a, 4, (0, 8), weights=c)[0]),
            ("a.histogram2d(b, 4)", np.int32(grid(4))),
            ("a.histogram2d(b, [[0, 1, 50], 3], { weights: c })", grid([[0, 1, 50], 3], weights=c)),
            ("a.histogram2d(b, [2, 4], { range: [[0, 64], [-2, 2]] })", np.int32(grid([2, 4], [[0, 64], [-2, 2]]))),
        ], atol=1e-300)  # fmt: skip
    for a in np.array([3.0, 3]), np.zeros(0), np.array([NAN, 1, INF, 2]), np.array([NAN]):
        counts, edges = np.histogram(a[np.isfinite(a)], 2)
        case(ANY, "[a.histogram(2), a.histogramEdges(2)]", [a], [np.int32(counts), edges])


def gradients():
    for code, function, *shapes in [
        ("a.asinh()", np.arcsinh, (5,)),
        ("a.add(1).acosh()", lambda x: np.arccosh(x + 1), (5,)),
        ("a.atanh()", np.arctanh, (5,)),
        ("a.neg().cbrt()", lambda x: np.cbrt(-x), (5,)),
        ("a.exp2()", np.exp2, (5,)),
        ("a.hypot(b)", np.hypot, (2, 3), (3,)),
        ("a.logAddExp(b)", np.logaddexp, (2, 3), (3,)),
        ("a.roll(2, 1).repeat([2, 0, 1], 0)", lambda x: np.roll(x, 2, 1).repeat([2, 0, 1], 0), (3, 4)),
        ("a.tril().diag({ k: -1 }).diag()", lambda x: np.diag(np.diag(x, -1)), (3, 4)),
        ("a.kron(b)", np.kron, (2, 3), (2,)),
        ("a.cross(b)", np.cross, (2, 3), (3,)),
        ("a.gradient(0, { spacing: b.cumsum(), edgeOrder: 2 })",
         lambda y, x: np.gradient(y, x.cumsum(), edge_order=2), (5,), (5,)),
        ("a.trapezoid(0, { x: b })", np.trapezoid, (5,), (5,)),
        ("a.convolve(b, { mode: 'same' })", lambda a, v: np.convolve(a, v, "same"), (4,), (7,)),
        ("a.polyval(b)", np.polyval, (4,), (3,)),
        ("a.corrcoef()", np.corrcoef, (3, 6)),
        ("a.average(1, { weights: b })", lambda x, w: np.average(x, 1, w), (2, 4), (4,)),
        ("a.nanStd(1)", lambda x: x.std(1), (2, 4)),
        ("a.nanQuantile([0.3, 0.8], 1)", lambda x: np.quantile(x, [0.3, 0.8], 1), (2, 5)),
    ]:  # fmt: skip
        gradient_case(code, function, *shapes, group="everydayGradient")


def refusals():
    a, b = np.ones((2, 3)), np.array([3.0, 1, -4])
    for error, codes in dict(
        InvalidArgument="""
            lib.geomspace(-1, 1, 3); lib.meshgrid([b], { indexing: 'yx' }); lib.lexsort([]); lib.hanning(3, 1)
            a.round(0.5); a.roll(0.5); a.roll([1, 2, 3], [0, 1]); a.moveAxis([0, 1], 0); a.repeat(-1)
            b.repeat([1, -1, 1]); a.split(2, 1); a.split(0); a.tril(1); a.unsqueeze(0).diag(); a.cross(a, 0)
            a.diff(0, { n: -1 }); a.gradient(0, { edgeOrder: 2 }); a.unwrap(0, { period: 0 }); b.interp([], [])
            b.polyfit(b, -1); a.polyfit(b, 1); a.nanQuantile(2); a.histogram(0); a.histogram(2, { range: [1, 0] })
            a.unsqueeze(0).cov(); a.cummax(0, { includeInitial: true }); a.isClose(a, { rtol: '1' })""",
        AxesOutOfBounds="a.swapAxes(0, 2); b.diagonal(); a.tensordot(a, 3); a.unsqueeze([0, 0]); a.nanMedian(2)",
        CannotBroadcast="""
            a.hypot([1, 2]); a.vecdot([1]); a.tensordot(a, 1); b.repeat([1, 2]); b.interp(b, [1]); b.polyfit([1], 1)
            a.average(0, { weights: b }); a.gradient(0, { spacing: b }); b.histogram2d([1], 2); lib.lexsort([a, b])""",
        LimitExceeded="b.polyfit(b, 1e9)",
        UnsupportedDType="a.cast('u128').asinh(); a.cast('u128').cov(); b.repeat(b.abs())",
    ).items():  # fmt: skip
        for code in codes.strip().replace("\n", ";").split(";"):
            case("errors", code.strip(), [a, b], error=error)
    case(ANY, "b.interp(b, b)", [a, b], error="InvalidArgument", when="run")
    case(ANY, "b.histogram2d(b, b)", [a, b], error="InvalidArgument", when="run")
    case(ANY, "a.average(1, { weights: b })", [a, b], error="DivisionByZero", when="run")


WRITERS = [
    creation,
    layout,
    products,
    sets,
    options_of_others,
    differences,
    interpolation,
    polynomials,
    skipping_nan,
    distributions,
    gradients,
    refusals,
]
