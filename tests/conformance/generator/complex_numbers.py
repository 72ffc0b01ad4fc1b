"""Complex values. Answers are computed in extended precision, and then rounded."""

import itertools

import numpy as np

from .cases import case, js
from .dtypes import COMPLEX, TYPES, sum_error, wide
from .gradients import F64_SLACK, STEP
from .sampling import rng, shape, values

FUNCTIONS = {
    name: getattr(np, name)
    for name in "exp expm1 log log2 log10 log1p sqrt sin cos tan sinh cosh tanh".split()
} | {f"a{name}": getattr(np, f"arc{name}") for name in "sin cos tan sinh cosh tanh".split()}
# Each is a few real functions of up to 4 ulp, and a few roundings between them.
ULPS = 8


def sample(name, sizes):
    return values(name, sizes, edges=False)


def grid(name, reals, imaginaries):
    z = np.empty((len(reals), len(imaginaries)), COMPLEX[name])
    z.real, z.imag = np.array(reals)[:, None], imaginaries
    return z.ravel()


def signed(*sizes):
    return [sign * size for size in sizes for sign in (1.0, -1.0)]


def rounded_case(code, inputs, function, group="complex", **slack):
    dtype = function(*inputs).dtype
    case(group, code, inputs, np.asarray(function(*map(wide, inputs))).astype(dtype), **slack)


def parts_and_casts():
    for name, dtype in COMPLEX.items():
        a = values(name, shape())
        case(
            "complex", "a.real(), a.imag(), a.conj(), a.neg()", [a], [a.real, a.imag, a.conj(), -a]
        )
        case("complex", "lib.complex(a, b)", [a.real, a.imag], a)
        case("complex", "lib.complex(a.imag(), a.real()).real()", [a], a.imag)
        case("complex", "a.isNaN(), a.isFinite()", [a], [np.isnan(a), np.isfinite(a)])
        for to in ("c64", "c128", "bool"):
            case("complex", f"a.cast('{to}')", [a], a.astype((COMPLEX | TYPES)[to]))
        pairs = np.stack([a.real, a.imag], -1)
        parts = "f32" if name == "c64" else "f64"
        case("complex", f"a.unsqueeze(-1).bitcast('{parts}')", [a], pairs)
        case("complex-layout", f"a.bitcast('{name}').squeeze(-1)", [pairs], a)
        for other in TYPES:
            b = values(other, a.shape)
            case("complex", f"a.cast('{name}')", [b], b.astype(dtype))
            case("complex", "a.add(b), b.sub(a)", [a, b], [a + b, b - a])
    for name in TYPES:
        a = sample(name, (5,))
        case("complex", "a.mul({ re: 0, im: 2 })", [a], a * 2j)
        case("complex", "a.real(), a.imag(), a.conj()", [a], [a, a.imag, a])
    a = values("f32", (9,))
    case("complex", "a.angle()", [a], np.angle(a), ulps=1)


def arithmetic():
    for name in COMPLEX:
        a, b = sample(name, (3, 17)), sample(name, (17,))
        x = b.real.copy()
        for code, function in [
            ("a.mul(b)", lambda a, b: a * b),
            ("a.div(b)", lambda a, b: a / b),
            ("a.mul(b.conj()).add(a).mul(0.5)", lambda a, b: (a * b.conj() + a) * 0.5),
        ]:
            rounded_case(code, [a, b], function, ulps=ULPS)
        rounded_case("a.div(b)", [a, x], lambda a, x: a / x, ulps=1)
        rounded_case("b.div(a)", [a, x], lambda a, x: x / a, ulps=ULPS)
        rounded_case("a.div({ re: 1, im: -3 })", [a], lambda a: a / (1 - 3j), ulps=ULPS)
        for power in (-3, -1, 0, 1, 2, 5, 0.5):
            rounded_case(f"a.pow({power})", [a], lambda a: a**power, ulps=ULPS, either_zero=True)
        # The error of the exponent, b log a, is the relative error of the power.
        growth = ULPS * (1 + np.abs(b * np.log(a)).max())
        rounded_case("a.pow(b)", [a, b], lambda a, b: a**b, ulps=float(growth))
        rounded_case("b.pow(a)", [a, x], lambda a, x: (x + 0j) ** a, ulps=float(growth))
        exponents = np.array([0, 1, 2, 0.5, 1 + 1j, -1, 1j], a.dtype)
        case("complex", "a.pow(b)", [0 * exponents, exponents], 0j**exponents, either_zero=True)
        c, d = (values(name, (40,), ties=True).round() for _ in "cd")
        d[::2] = c[::2]
        case("complex", "a.equal(b), a.notEqual(b), a.equal(1)", [c, d], [c == d, c != d, c == 1])
        case("complex", "a.where(b, { re: 1, im: 2 })", [c, d], np.where(c, d, 1 + 2j))


def functions():
    axes = signed(0, 0.3, 1.5, 7)
    for name, (method, function) in itertools.product(COMPLEX, FUNCTIONS.items()):
        rounded_case(f"a.{method}()", [sample(name, shape())], function, ulps=ULPS)
        # On a branch cut, the sign of a zero chooses the side.
        rounded_case(
            f"a.{method}()", [grid(name, axes, axes)], function, ulps=ULPS, either_zero=True
        )
        if method != "log1p":  # NumPy's is log(1 + z)
            tiny = grid(name, signed(1e-30, 1e-5), signed(1e-20, 1e-6))
            rounded_case(f"a.{method}()", [tiny], function, ulps=ULPS)
    for name in COMPLEX:
        z = grid(name, signed(1e-20), signed(1e-21))
        case("complex", "a.log1p()", [z], z, ulps=1)
        z = grid(name, [1], signed(1e-30, 1e-3))
        rounded_case("a.log()", [z], np.log, ulps=ULPS)
        rounded_case("a.atan()", [(1j * z).astype(z.dtype)], np.arctan, ulps=ULPS)
        exact = np.array([9, -4, 3 + 4j, 0, -5 - 12j], z.dtype)
        case(
            "complex",
            "a.sqrt(), a.abs()",
            [exact],
            [np.sqrt(exact), np.abs(wide(exact)).astype(z.real.dtype)],
        )


def whole_range():
    for name, dtype in COMPLEX.items():
        info = np.finfo(dtype)
        sizes = signed(0, 3 * info.smallest_subnormal, info.tiny, 1, info.max**0.6, info.max / 1.5)
        z = grid(name, sizes, sizes)
        for method, function in [
            ("abs", np.abs),
            ("angle", np.angle),
            ("sqrt", np.sqrt),
            ("log", np.log),
        ]:
            rounded_case(f"a.{method}()", [z], function, ulps=ULPS)
        large = grid(name, signed(2, info.max**0.6), signed(0.5, info.max**0.6))
        for method in ("asin", "acos", "atan"):
            rounded_case(f"a.{method}()", [large], FUNCTIONS[method], ulps=ULPS, either_zero=True)
        for scale in (info.tiny, info.max**0.6, info.max):
            a, b = ((rng.uniform(0.5, 1, (9, 2)) @ [1, 1j] * scale).astype(dtype) for _ in "ab")
            rounded_case("a.div(b)", [a, b], lambda a, b: a / b, ulps=ULPS)
        edge = np.log(info.max)
        rounded_case("a.exp()", [grid(name, [edge + 0.2], [0.8, -2.4])], np.exp, ulps=ULPS)
        far = grid(name, signed(2 * edge), [0.0, 1])
        for method in ("exp", "sinh", "cosh", "tanh"):
            rounded_case(f"a.{method}()", [far], FUNCTIONS[method], ulps=ULPS, either_zero=True)
        infinite = np.concatenate(
            [grid(name, signed(np.inf), [0.0, 1, -1]), grid(name, [0.0, -2], signed(np.inf))]
        )
        for method in "sqrt log exp sinh cosh asin acos atan".split():
            z = infinite[:6] if method in ("exp", "sinh", "cosh") else infinite
            case("complex", f"a.{method}()", [z], FUNCTIONS[method](z), ulps=ULPS, either_zero=True)
        z = grid(name, [np.inf, np.nan, 1], [np.nan, -np.inf])
        case("complex", "a.abs()", [z], np.abs(z))
        z = grid(name, [1, 0], [1, 0])
        case("complex", "a.div(b)", [z, 0 * z], z / (0 * z))


def totals():
    for name in COMPLEX:
        a = sample(name, (4, 9, 3))
        slack = sum_error(np.abs(a).sum(), a.real.dtype, a.size)
        unit = (a / np.abs(a)).astype(a.dtype)
        holed = np.where(rng.random(a.shape) < 0.2, complex(1, np.nan), a)
        holed[0], holed[:, 0], holed[..., 0] = a[0], a[:, 0], a[..., 0]
        for axis in (None, 0, -1, (0, 2)):
            for method, function, x in [
                ("sum", np.sum, a),
                ("mean", np.mean, a),
                ("nanSum", np.nansum, holed),
                ("nanMean", np.nanmean, holed),
            ]:
                rounded_case(
                    f"a.{method}({js(axis)})", [x], lambda x: function(x, axis), atol=slack
                )
            rounded_case(f"a.prod({js(axis)})", [unit], lambda x: x.prod(axis), ulps=2 * a.size)
        rounded_case(
            "a.prod(1, { keepDims: true })", [a], lambda x: x.prod(1, keepdims=True), ulps=18
        )
        for axis in range(3):
            rounded_case(f"a.cumsum({axis})", [a], lambda x: x.cumsum(axis), atol=slack)
            rounded_case(f"a.cumprod({axis})", [a], lambda x: x.cumprod(axis), ulps=18)
        empty = a[:, :0]
        case(
            "complex",
            "a.sum(1), a.prod(1)",
            [empty],
            [empty.sum(1), empty.prod(1)],
            either_zero=True,
        )
        z = grid(name, [0, 1], [0, 1]).reshape(2, 2)
        case("complex", "a.any(1), a.all(1)", [z], [z.any(1), z.all(1)])


def products():
    pairs = [("c64", "c64"), ("c128", "c128"), ("c64", "f32"), ("f64", "c64"), ("i8", "c64")]
    shapes = [((5, 7), (7, 9)), ((7,), (7,)), ((2, 1, 3, 7), (4, 7, 2)), ((3, 7), (7,))]
    for (left, right), (first, second) in itertools.product(pairs, shapes):
        a, b = sample(left, first), sample(right, second)
        slack = sum_error(abs(wide(a)) @ abs(wide(b)), (a @ b).real.dtype, 14)
        rounded_case("a.matmul(b)", [a, b], np.matmul, atol=slack)
    for name in COMPLEX:
        a, b = sample(name, (3, 3, 4)), sample(name, (4, 3))
        slack = sum_error(np.abs(a).sum() * np.abs(b).max(), a.real.dtype, a.size)
        for spec in ("iij,jk->ik", "ijk,kj->", "ijk,lm->mi"):
            function = lambda a, b: np.einsum(spec, a, b)
            rounded_case(f"lib.einsum('{spec}', a, b)", [a, b], function, atol=slack)


def solvers():
    for name, dtype in COMPLEX.items():
        eps = np.finfo(dtype).eps
        for batch, n in [((), 1), ((), 6), ((3,), 4), ((), 40)]:
            a = sample(name, (*batch, n, n))
            exact = a.astype("c16")
            growth = 4 * n * np.linalg.cond(exact).max() * eps
            small = (a / 16).astype(dtype)
            determinant = np.linalg.det(small.astype("c16")).astype(dtype)
            case("complex", "lib.linalg.det(a)", [small], determinant, ulps=float(growth / eps))
            inverse = np.linalg.inv(exact)
            slack = growth * np.abs(inverse).max()
            case("complex", "lib.linalg.inv(a)", [a], inverse.astype(dtype), atol=slack)
            for left, b in [(a, sample(name, (n,))), (a, sample("f32", (2, 1, n, 3))), (a.real, a)]:
                x = np.linalg.solve(left.astype("c16"), b)
                slack = 4 * n * np.linalg.cond(left).max() * eps * np.abs(x).max()
                case("complex", "lib.linalg.solve(a, b)", [left, b], x.astype(dtype), atol=slack)
        singular = np.array([[1, 1j], [1j, -1]], dtype)
        case("complex", "lib.linalg.det(a)", [singular], np.zeros((), dtype), either_zero=True)
        case("complex", "lib.linalg.inv(a)", [singular], error="SingularMatrix", when="run")
        case("complex", "lib.linalg.det(a)", [singular[:0, :0]], np.ones((), dtype))
    rows = np.array([[1j, 1], [1, 2j]]) * [[2.0**1000], [2.0**-1000]]
    case("complex", "lib.linalg.det(a)", [rows], np.array(-3 + 0j), ulps=2, either_zero=True)


def layout():
    for name in COMPLEX:
        a, b = values(name, (4, 5)), sample(name, (2, 5))
        assigned = a.copy()
        assigned[1:3] = b.real
        spec = "updateWindowDims: [1], insertedWindowDims: [0], scatterDimsToOperandDims: [0], indexVectorDim: 1"
        scattered, added = a.copy(), a.copy()
        scattered[[3, 0]] = b
        np.add.at(added, [3, 3], b)
        for code, expected in [
            ("a.transpose().reshape([-1])", a.T.ravel()),
            ("a.slice('::-2', 1)", a[::-2, 1]),
            ("a.pad(1, { value: { re: 1, im: -1 } })", np.pad(a, 1, constant_values=1 - 1j)),
            ("a.pad(2, { mode: 'reflect' })", np.pad(a, 2, "reflect")),
            ("a.tile([2, 1])", np.tile(a, (2, 1))),
            ("a.take([4, 0], 1)", a[:, [4, 0]]),
            ("a.withSlice(['1:3'], b.real())", assigned),
            ("lib.concat([a, b.real()])", np.concatenate([a, b.real])),
            (f"a.scatter([[3], [0]], b, {{ {spec} }})", scattered),
            ("a.filter([true, false, false, true])", a[[0, 3]]),
            ("b.nonzero()", np.argwhere(b).astype("i4")),
            (
                f"lib.full([2], {{ re: 1, im: 0.1 }}, {{ dtype: '{name}' }})",
                np.full(2, 1 + 0.1j, a.dtype),
            ),
            (f"lib.eye(3, {{ dtype: '{name}' }})", np.eye(3, dtype=a.dtype)),
        ]:
            case("complex-layout", code, [a, b], expected)
        code = f"a.scatter([[3], [3]], b, {{ {spec} }}, {{ combine: 'add' }})"
        case("complex-layout", code, [a, b], added, ulps=4)


def gradient_case(code, function, *inputs):
    """PyTorch's convention: the slope along each real part, plus i times that along the imaginary."""
    result = np.asarray(function(*inputs))
    weights = sample("c128", result.shape)
    point = [wide(x) for x in inputs]
    loss = lambda: (function(*point) * weights).real.sum()
    expected = [np.zeros_like(x) for x in inputs]
    for x, slopes in zip(point, expected):
        for at, way in itertools.product(
            np.ndindex(x.shape), (1, 1j) if x.dtype.kind == "c" else (1,)
        ):
            middle = x[at]
            x[at] = middle + STEP * way
            above = loss()
            x[at] = middle - STEP * way
            slopes[at] += way * float((above - loss()) / (2 * STEP))
            x[at] = middle
    *names, last = "abc"[: len(inputs) + 1]
    case(
        "complex-gradient",
        f"lib.grad({code}.mul({last}).real().sum(), [{', '.join(names)}])",
        [*inputs, weights],
        expected,
        atol=F64_SLACK * max(1, *(np.abs(x).max() for x in expected)),
    )


def inverse_of(a):
    """In extended precision, by Newton's iteration."""
    x = np.linalg.inv(a.astype("c16"))
    return x @ (2 * np.eye(len(a)) - a @ x)


def determinant_of(a):
    return np.dot(a[0], np.cross(a[1], a[2]))


def gradients():
    # The axes and diagonals, where the formulas change branch, but not the branch cuts.
    right = grid("c128", [0.5, 0.75], [0, 0.5, -0.75, 2])
    points = np.concatenate([right, grid("c128", [0, -0.5], [0.5, -0.75])])
    for method, function in (FUNCTIONS | dict(abs=np.abs, angle=np.angle, conj=np.conj)).items():
        # Left of 1, the real axis is a cut of acosh.
        gradient_case(f"a.{method}()", function, points + (method == "acosh"))
        if method in "exp expm1 log1p sin cos tan sinh cosh tanh asin acos atan".split():
            gradient_case(f"a.{method}()", function, np.zeros(1, "c16"))
    others = np.roll(points, 5)
    gradient_case("a.mul(b)", np.multiply, points, others)
    gradient_case("a.div(b)", np.divide, points, others)
    gradient_case("a.div(b)", np.divide, points, others.real + 2)
    gradient_case("a.pow(b)", np.power, points, others)
    gradient_case("a.pow(3)", lambda a: a**3, np.append(points, 0))
    gradient_case(
        "lib.complex(a, b).exp()", lambda a, b: np.exp(a + 1j * b), points.real, others.imag
    )
    a, b = sample("c128", (3, 3)) / 3 + 2 * np.eye(3), sample("c128", (3, 2)) / 3
    holed = np.where(np.eye(3, k=1), 0, a)
    gradient_case("a.matmul(b)", np.matmul, a, b)
    gradient_case("a.matmul(b)", np.matmul, a.real.copy(), b)
    gradient_case("lib.einsum('ii,ij->j', a, b)", lambda a, b: np.einsum("ii,ij->j", a, b), a, b)
    gradient_case("lib.linalg.solve(a, b)", lambda a, b: inverse_of(a) @ b, a, b)
    for code, function in [
        ("lib.linalg.inv(a)", inverse_of),
        ("lib.linalg.det(a)", determinant_of),
        ("a.mean(0)", lambda a: a.mean(0)),
        ("a.cumsum(0)", lambda a: a.cumsum(0)),
        ("a.cumprod(1)", lambda a: a.cumprod(1)),
        ("a.prod(1)", lambda a: a.prod(1)),
        ("a.exp().prod(0).slice(1)", lambda a: np.exp(a).prod(0)[1]),
        ("a.take([2, 2, 0])", lambda a: a[[2, 2, 0]]),
        ("a.slidingWindow(2)", lambda a: np.lib.stride_tricks.sliding_window_view(a, 2, -1)),
        ("a.broadcast([2, 3, 3]).slice(null, 1)", lambda a: np.stack([a[1], a[1]])),
        ("a.pad(1).sin()", lambda a: np.sin(np.pad(a, 1))),
    ]:
        gradient_case(code, function, holed)
    for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
        x = a.real.copy() if name in ("rfft", "ihfft") else a
        for options in ({}, dict(n=2, axis=0), dict(n=5, norm="ortho"), dict(n=8, norm="forward")):
            function = lambda x: getattr(np.fft, name)(x, **options)
            gradient_case(f"lib.fft.{name}(a, {js(options)})", function, x)
    gradient_case("lib.fft.fft(a).abs()", lambda x: abs(np.fft.fft(x)), a.real.copy())
    gradient_case(
        "lib.fft.irfftn(lib.fft.rfftn(a).mul(b))",
        lambda a, b: np.fft.irfftn(np.fft.rfftn(a) * b),
        a.real.copy(),
        b,
    )


def everyday():
    for name, dtype in COMPLEX.items():
        a, b = sample(name, (3, 3)), sample(name, (3, 3))
        slack = sum_error(a.size * np.abs(a).max() * (1 + np.abs(b).max()), a.real.dtype, a.size)
        for code, function in [
            ("a.square()", lambda a, b: a * a),
            ("a.reciprocal()", lambda a, b: 1 / a),
            ("a.outer(b)", np.outer),
            ("a.kron(b)", np.kron),
        ]:
            rounded_case(code, [a, b], function, ulps=ULPS)
        for code, function in [
            ("a.vecdot(b)", np.vecdot),
            ("a.cross(b)", np.cross),
            ("a.tensordot(b, 1)", lambda a, b: np.tensordot(a, b, 1)),
            ("a.trace()", lambda a, b: np.trace(a)),
            ("a.diff()", lambda a, b: np.diff(a)),
            ("a.gradient(0)", lambda a, b: np.gradient(a, axis=0)),
            ("a.trapezoid()", lambda a, b: np.trapezoid(a)),
            ("a.average(0)", lambda a, b: np.average(a, 0)),
            ("a.average(0, { weights: b.abs() })", lambda a, b: np.average(a, 0, abs(b))),
            ("a.slice(0, ':2').polyval(b)", lambda a, b: np.polyval(a[0, :2], b)),
        ]:
            rounded_case(code, [a, b], function, group="complex-layout", atol=slack)
        rounded_case(
            "lib.linalg.matrixPower(a, 2)", [a], lambda a: a @ a, atol=slack * np.abs(a).max()
        )
        case(
            "complex-layout",
            "a.roll(1), a.repeat(2, 0), a.tril(), a.triu(), a.diagonal(), a.slice(0).diag()",
            [a],
            [np.roll(a, 1), a.repeat(2, 0), np.tril(a), np.triu(a), a.diagonal(), np.diag(a[0])],
        )
        big = np.finfo(dtype).max
        z = grid(name, [0, big, np.inf, np.nan], [0, big, -np.inf, np.nan])
        case("complex", "a.isInf(), a.countNonzero()", [z], [np.isinf(z), np.int32(15)])
        near = (a + rng.choice([0, 1e-9j, 1e-2j, 1e-2], a.shape)).astype(dtype)
        case("complex", "a.isClose(b)", [a, near], np.isclose(a, near))


WRITERS = [
    parts_and_casts,
    arithmetic,
    functions,
    whole_range,
    totals,
    products,
    solvers,
    layout,
    gradients,
    everyday,
]
