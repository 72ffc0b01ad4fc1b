"""Solvers and decompositions. Vectors have no one sign, so their magnitudes are compared."""

import numpy as np

from .cases import case
from .dtypes import TYPES, float_type, sum_error, wide
from .sampling import axes_of, pick, rng, settings, shape, values

BATCHES = [(), (), (3,), (2, 1)]


def size():
    return pick([17, 33, 50, 67, 131] if settings.long else [1, 2, 3, 5, 9])


def spaced(name, batch, m, n, symmetric=False):
    """Singular values from 1 to 2, evenly apart, so that results are well conditioned."""
    k = min(m, n)
    u, v = (np.linalg.qr(rng.normal(size=(*batch, side, k)))[0] for side in (m, n))
    return ((u * np.linspace(1, 2, k)) @ (u if symmetric else v).mT).astype(TYPES[name])


def solved(code, inputs, expected, condition=2, group="linalg"):
    """Both sides work in f64 to a small multiple of the size, and round once to the result."""
    outputs = expected if isinstance(expected, list) else [expected]
    longest = max(1, *inputs[0].shape[-2:])
    peak = max(np.max(np.abs(x), initial=0) for x in outputs)
    slack = 16 * longest * condition * np.finfo(np.float64).eps * float(peak)
    case(group, code, inputs, outputs, ulps=2, atol=slack)


def lstsq(a, b):
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = np.broadcast_to(a, batch + a.shape[-2:]), np.broadcast_to(b, batch + b.shape[-2:])
    parts = [np.linalg.lstsq(a[at], b[at])[0] for at in np.ndindex(batch)]
    return np.reshape(parts, batch + parts[0].shape)


def solvers():
    for name in ("f32", "f64"):
        for batch in BATCHES:
            m, n = size(), size()
            a = spaced(name, batch, n, n)
            solved("lib.linalg.inv(a)", [a], np.linalg.inv(a))
            solved("lib.linalg.det(a)", [a / 2], np.linalg.det(a / 2), condition=2 * n)
            fitted = spaced(name, batch, m, n)
            for before, after in [((), ()), ((), (size(),)), ((2, 3), (2,))]:
                b = values(name, (*before, n, *after), edges=False)
                solved("lib.linalg.solve(a, b)", [a, b], np.linalg.solve(a, b))
                b = values(name, (*before, m, *after), edges=False)
                solved("lib.linalg.lstsq(a, b)", [fitted, b], lstsq(fitted, b), condition=8)
    a = np.array([[1.0, 2, 3], [2, 4, 6], [1, 0, 1], [0, 0, 0]])
    for deficient in (a, a.T, 0 * a):
        b = values("f64", (len(deficient), 2), edges=False)
        solved("lib.linalg.lstsq(a, b)", [deficient, b], lstsq(deficient, b), condition=100)


def decompositions():
    for name in ("f32", "f64"):
        for batch in BATCHES:
            m, n = size(), size()
            a = spaced(name, batch, m, n)
            q, r = np.linalg.qr(a)
            solved("lib.linalg.qr(a).map((x) => x.abs())", [a], [abs(q), abs(r)], group="factors")
            u, s, vt = np.linalg.svd(a, full_matrices=False)
            code = "lib.linalg.svd(a).map((x) => x.abs())"
            solved(code, [a], [abs(u), s, abs(vt)], condition=2 * min(m, n), group="factors")
            a = spaced(name, batch, n, n, symmetric=True)
            a = np.tril(a) if pick([False, True]) else a
            solved("lib.linalg.cholesky(a)", [a], np.linalg.cholesky(a))
            w, v = np.linalg.eigh(a)
            code = "lib.linalg.eigh(a).map((x) => x.abs())"
            solved(code, [a], [w, abs(v)], condition=2 * n)


def dtypes():
    a, b = np.array([[2, 1], [1, 1]]), np.array([1, 0])
    for left, right in [("i32", "i32"), ("u8", "f32"), ("f32", "f64"), ("f32", "bool")]:
        inputs = [a.astype(TYPES[left]), b.astype(TYPES[right])]
        solved("lib.linalg.solve(a, b)", inputs, np.linalg.solve(*inputs), condition=7)
    for name in ("bool", "i8", "u16", "i64"):
        x = np.tril(a).astype(TYPES[name])
        solved("lib.linalg.inv(a)", [x], np.linalg.inv(x), condition=7)


def empties():
    for sizes in [(0, 0), (2, 0, 0), (0, 3, 3)]:
        a = np.zeros(sizes)
        for name in ("inv", "det", "cholesky"):
            case("linalg", f"lib.linalg.{name}(a)", [a], getattr(np.linalg, name)(a))
        case("linalg", "lib.linalg.eigh(a)", [a], list(np.linalg.eigh(a)))
        case("linalg", "lib.linalg.solve(a, a)", [a], np.linalg.solve(a, a))
    for sizes in [(0, 3), (3, 0), (0, 0)]:
        a, b = np.zeros(sizes), np.ones((sizes[0], 2))
        case("factors", "lib.linalg.qr(a)", [a], list(np.linalg.qr(a)))
        case("factors", "lib.linalg.svd(a)", [a], list(np.linalg.svd(a, full_matrices=False)))
        case("linalg", "lib.linalg.lstsq(a, b)", [a, b], lstsq(a, b))


def norms():
    for name in ("f16", "f32", "f64", "f64", "i32", "u8", "bool"):
        for keep in (False, True):
            a = values(name, shape(), edges=False)
            axis = axes_of(a)
            over = tuple(axis) if isinstance(axis, list) else axis
            exact = np.linalg.vector_norm(wide(a), axis=over, keepdims=keep)
            spelled = "null" if axis is None else axis
            code = f"lib.linalg.norm(a, {spelled}, {{ keepDims: {str(keep).lower()} }})"
            slack = sum_error(exact, np.float64, a.size)
            case("linalg", code, [a], exact.astype(float_type(a)), ulps=1, atol=slack)


def errors():
    square, oblong = np.eye(2), np.ones((2, 3))
    for name in ("inv", "det", "cholesky", "eigh", "qr", "svd"):
        code = f"lib.linalg.{name}(a)"
        case("linalg", code, [np.ones(2)], error="InvalidArgument")
        case("linalg", code, [square.astype(np.float16)], error="UnsupportedDType")
        if name not in ("qr", "svd"):
            case("linalg", code, [oblong], error="InvalidArgument")
    for name in ("solve", "lstsq"):
        code = f"lib.linalg.{name}(a, b)"
        for b in (np.ones(3), np.ones((3, 2)), np.ones(())):
            case("linalg", code, [square, b], error="InvalidArgument")
        case("linalg", code, [np.ones((3, 2, 2)), np.ones((4, 2, 1))], error="CannotBroadcast")
        case("linalg", f"lib.linalg.{name}(a, '1')", [square], error="InvalidArgument")
    case("linalg", "lib.linalg.solve(a, b)", [oblong, np.ones(2)], error="InvalidArgument")
    case("linalg", "lib.linalg.norm(a, 2)", [square], error="AxesOutOfBounds")
    singular = np.array([[1.0, 2], [2, 4]])
    for code in ("inv(a)", "solve(a, a)", "cholesky(a)", "cholesky(a.neg())"):
        case("linalg", f"lib.linalg.{code}", [singular], error="SingularMatrix", when="run")
    for dtype in (np.float32, np.float64):
        rounded = (np.arange(1, 10).reshape(3, 3) / 10).astype(dtype)
        for code in ("inv(a)", "solve(a, a)"):
            case("linalg", f"lib.linalg.{code}", [rounded], error="SingularMatrix", when="run")
        for code in ("cholesky(a)", "eigh(a)[0]"):
            case("linalg", f"lib.linalg.{code}", [rounded], error="InvalidArgument", when="run")


WRITERS = [solvers, decompositions, dtypes, empties, norms, errors]
