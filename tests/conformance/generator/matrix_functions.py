"""Norms, functions of matrices, and the decompositions' other forms."""

import numpy as np
import scipy.linalg

from .cases import case
from .dtypes import TYPES, float_type
from .linalg import BATCHES, size, solved, spaced
from .sampling import pick, rng, values

ORDERS = {"Infinity": np.inf, "-Infinity": -np.inf, "1": 1, "-1": -1, "2": 2, "-2": -2}
MATRIX_ORDERS = {**ORDERS, "'fro'": "fro", "'nuc'": "nuc"}
VECTOR_ORDERS = {**ORDERS, "0": 0, "3": 3, "0.5": 0.5}


def in_f64(function, *inputs):
    """As the library computes: in f64, and rounded once."""
    results = function(*(x.astype(np.float64) for x in inputs))
    parts = list(results) if isinstance(results, tuple) else [results]
    return [np.asarray(x).astype(float_type(inputs[0])) for x in parts]


def each_setting():
    return [(name, batch) for name in ("f32", "f64") for batch in BATCHES]


def spectra():
    for name, batch in each_setting():
        m, n = size(), size()
        a = spaced(name, batch, m, n)
        solved("lib.linalg.svdvals(a)", [a], in_f64(np.linalg.svdvals, a), group="factors")
        solved("lib.linalg.pinv(a)", [a], in_f64(np.linalg.pinv, a), condition=8)
        cut = in_f64(lambda x: np.linalg.pinv(x, rtol=0.71), a)
        solved("lib.linalg.pinv(a, { rtol: 0.71 })", [a], cut, condition=8 * min(m, n))
        solved("lib.linalg.cond(a)", [a], in_f64(np.linalg.cond, a), group="factors")
        for code, options in [("", {}), (", { rtol: 0.71 }", dict(rtol=0.71)), (", { tol: 1.43 }", dict(tol=1.43))]:
            ranks = np.asarray(np.linalg.matrix_rank(a, **options), np.int32)
            case("factors", f"lib.linalg.matrixRank(a{code})", [a], ranks)
        a = spaced(name, batch, n, n, symmetric=True)
        solved("lib.linalg.eigvalsh(a)", [a], in_f64(np.linalg.eigvalsh, a))
    a = np.array([[1, 2, 3], [2, 4, 6], [1, 0, 1], [0, 0, 0]], np.int32)
    for x in (a, a.T, 0 * a, a * 1e-320, a * 2e307, (a / 10).astype(np.float32)):
        case("factors", "lib.linalg.matrixRank(a)", [x], np.int32(2 if x.any() else 0))
    for x in (a, a.T, 0 * a):
        solved("lib.linalg.pinv(a)", [x], np.linalg.pinv(x), condition=100)


def eigenproblems():
    """Values come in no fixed order, so their parts are sorted, and magnitudes follow the real."""
    for name, batch in each_setting():
        n = size()
        # Pairs and single values, with real parts well apart.
        blocks = np.diag(np.arange(n) // 2 * 2.0 + 1)
        for k in range(0, n - 1, 2):
            blocks[k, k + 1], blocks[k + 1, k] = (1, -0.5) if k % 4 == 0 else (0.5, 0.5)
        basis = spaced("f64", batch, n, n)
        a = (basis @ blocks @ np.linalg.inv(basis)).astype(TYPES[name])
        w, v = np.linalg.eig(a.astype(np.float64))
        parts = [np.sort(x).astype(a.dtype) for x in (w.real, w.imag)]
        code = "((w) => [w.real().sort(), w.imag().sort()])(lib.linalg.eigvals(a))"
        solved(code, [a], parts)
        ordered = np.take_along_axis(abs(v), np.argsort(w.real)[..., None, :], -1)
        code = "(([w, v]) => v.abs().takeAlong(w.real().argsort().unsqueeze(-2).broadcast(v.shape), -1))(lib.linalg.eig(a))"
        solved(code, [a], ordered.astype(a.dtype), condition=4 * n)
    for sizes in [(0, 0), (2, 0, 0), (0, 3, 3)]:
        a = np.zeros(sizes)
        case("linalg", "lib.linalg.eig(a)", [a], [x.astype(complex) for x in np.linalg.eig(a)])


def full_forms():
    for name, batch in each_setting():
        m, n = size(), size()
        a = spaced(name, batch, m, n)
        q, r = in_f64(lambda x: np.linalg.qr(x, mode="complete"), a)
        code = "lib.linalg.qr(a, { full: true }).map((x) => x.abs())"
        solved(code, [a], [abs(q), abs(r)], group="factors")
        a = spaced(name, batch, n, n, symmetric=True)
        a = np.triu(a) if pick([False, True]) else a
        upper = in_f64(lambda x: np.linalg.cholesky(x, upper=True), a)
        solved("lib.linalg.cholesky(a, { upper: true })", [a], upper)


def squares():
    for name, batch in each_setting():
        n = size()
        a = spaced(name, batch, n, n)
        solved("lib.linalg.slogdet(a)", [a], in_f64(np.linalg.slogdet, a), condition=2 * n)
        for scale in (0.01, 1, 16):
            x = a * scale
            solved("lib.linalg.expm(a)", [x], in_f64(scipy.linalg.expm, x), condition=2 + 4 * scale)
        for code, order in MATRIX_ORDERS.items():
            exact = in_f64(lambda x: np.linalg.cond(x, order), a)
            solved(f"lib.linalg.cond(a, {{ ord: {code} }})", [a], exact, group="factors")
        for lower in (False, True):
            t = a / n + np.eye(n, dtype=a.dtype) * 3
            for after in [(), (size(),)]:
                b = values(name, (n, *after), edges=False)
                exact = in_f64(lambda x, y: np.linalg.solve((np.tril if lower else np.triu)(x), y), t, b)
                code = f"lib.linalg.solveTriangular(a, b, {{ lower: {str(lower).lower()} }})"
                solved(code, [t, b], exact)
    for batch in BATCHES:
        n = size()
        a, whole = spaced("f64", batch, n, n), rng.integers(-9, 9, (*batch, n, n), np.int32)
        for power in (0, 1, 2, 7, -1, -4):
            code = f"lib.linalg.matrixPower(a, {power})"
            solved(code, [a], np.linalg.matrix_power(a, power), condition=2 + 2 * abs(power))
            if power >= 0:
                case("linalg", code, [whole], np.linalg.matrix_power(whole, power))
    singular = np.array([[[1.0, 2], [2, 4]], [[0, 0], [0, 0]], [[0, 1], [1, 0]]])
    case("linalg", "lib.linalg.slogdet(a)", [singular], list(np.linalg.slogdet(singular)))
    case("linalg", "lib.linalg.cond(a, { ord: 1 })", [singular], np.linalg.cond(singular, 1))
    case("factors", "lib.linalg.cond(a)", [singular[1:]], np.linalg.cond(singular[1:]))


def norms():
    for name in ("f32", "f64", "i32"):
        for sizes, axis in [((5,), None), ((3, 4), 1), ((3, 4), None), ((4, 2, 3), (2, 0))]:
            a = values(name, sizes, edges=False)
            is_matrix = len(sizes) > 1 and axis != 1
            for code, order in (MATRIX_ORDERS if is_matrix else VECTOR_ORDERS).items():
                keep = pick([False, True])
                [exact] = in_f64(lambda x: np.linalg.norm(x, order, axis, keep), a)
                spelled = "null" if axis is None else list(axis) if is_matrix else axis
                options = f"{{ ord: {code}, keepDims: {str(keep).lower()} }}"
                # The least singular value is accurate only beside the largest.
                slack = 64 * np.finfo(np.float64).eps * float(np.abs(a).max()) * (order == -2)
                code = f"lib.linalg.norm(a, {spelled}, {options})"
                case("factors", code, [a], exact, ulps=4 * a.size, atol=slack)
    edges = np.array([[0, 0], [0, 1], [np.inf, 1], [np.inf, np.inf], [np.nan, 1]])
    for code, order in VECTOR_ORDERS.items():
        exact = np.linalg.norm(edges, order, 1)
        case("linalg", f"lib.linalg.norm(a, 1, {{ ord: {code} }})", [edges], exact, ulps=2)


def empties():
    for sizes in [(0, 0), (2, 0, 0), (0, 3, 3)]:
        a = np.zeros(sizes)
        case("linalg", "lib.linalg.slogdet(a)", [a], list(np.linalg.slogdet(a)))
        case("linalg", "lib.linalg.eigvalsh(a)", [a], np.linalg.eigvalsh(a))
        for code in ("expm(a)", "solveTriangular(a, a)", "matrixPower(a, 3)"):
            case("linalg", f"lib.linalg.{code}", [a], a)
    for sizes in [(0, 3), (3, 0), (0, 0)]:
        a = np.zeros(sizes)
        case("factors", "lib.linalg.svdvals(a)", [a], np.linalg.svdvals(a))
        case("factors", "lib.linalg.svd(a, { full: true })", [a], list(np.linalg.svd(a)))
        case("factors", "lib.linalg.qr(a, { full: true })", [a], list(np.linalg.qr(a, "complete")))
        case("factors", "lib.linalg.pinv(a)", [a], np.linalg.pinv(a))
        case("factors", "lib.linalg.matrixRank(a)", [a], np.int32(0))


def errors():
    def refused(code, a, error="InvalidArgument", when="build"):
        case("factors", f"lib.linalg.{code}", [np.asarray(a)], error=error, when=when)

    square = np.eye(2)
    of_squares = ["eig(a)", "eigvals(a)", "slogdet(a)", "expm(a)", "eigvalsh(a)", "solveTriangular(a, a)", "cond(a, { ord: 1 })"]
    for code in [*of_squares, "svdvals(a)", "pinv(a)", "matrixRank(a)", "cond(a)"]:
        refused(code, np.ones(2))
        refused(code, square.astype(np.float16), "UnsupportedDType")
    for code in [*of_squares, "matrixPower(a, 0)", "matrixPower(a, 1)"]:
        refused(code, np.ones((2, 3)))
    for code in [
        "matrixPower(a, 0.5)",
        "matrixPower(a)",
        "pinv(a, { rtol: -1 })",
        "matrixRank(a, { tol: 1, rtol: 1 })",
        "norm(a, null, { ord: 3 })",
        "norm(a, null, { ord: '1' })",
        "norm(a, 0, { ord: 'fro' })",
        "cond(a, { ord: 0 })",
        "qr(a, { full: 1 })",
        "solveTriangular(a, a, { lower: 1 })",
    ]:
        refused(code, square)
    refused("cond(a)", np.zeros((0, 0)))
    refused("matrixRank(a)", [[1, np.nan]], when="run")
    refused("eigvalsh(a)", [[1.0, 2], [3, 4]], when="run")
    refused("solveTriangular(a, a)", [[1.0, 0], [3, 4]], when="run")
    refused("solveTriangular(a, a)", [[1.0, 2], [0, 0]], "SingularMatrix", "run")
    refused("matrixPower(a, -1)", [[1.0, 2], [2, 4]], "SingularMatrix", "run")


WRITERS = [spectra, eigenproblems, full_forms, squares, norms, empties, errors]
