"""Elementwise functions that are composed of others, over their whole range."""

import mpmath
import numpy as np
from scipy import special

from .cases import case, js
from .dtypes import FLOATS, INTS, TYPES, float_type, wide
from .sampling import pick, rng, shape, values

INF, NAN = np.inf, np.nan
GROUP = "functions"


def everywhere(name, *ranges):
    """Every magnitude, the special values, and more within each (low, high)."""
    info = np.finfo(TYPES[name])
    exponents = rng.uniform(np.log2(float(info.smallest_subnormal)), info.maxexp - 1, 40)
    halves = [0, INF, NAN, 1, 2, 3, 0.5, info.max, info.smallest_subnormal, 1 - info.epsneg]
    halves = np.concatenate([np.array(halves, "f8"), [1 + float(info.eps)], 2**exponents])
    parts = [halves, -halves, *(rng.uniform(*each, 40) for each in ranges)]
    return np.concatenate(parts).astype(TYPES[name])


def unary():
    for code, function, ranges in [
        ("asinh", np.arcsinh, [(-5, 5)]),
        ("acosh", np.arccosh, [(1, 1.1), (1, 9)]),
        ("atanh", np.arctanh, [(-1, 1)]),
        ("cbrt", np.cbrt, [(-30, 30)]),
        ("exp2", np.exp2, [(-9, 9), (-160, 140), (-1090, 1030)]),
    ]:
        for name in FLOATS + ["i16"]:
            a = everywhere(name, *ranges) if name in FLOATS else values(name, shape())
            expected = function(wide(a)).astype(float_type(a))
            case(GROUP, f"a.{code}()", [a], expected, ulps=1 if name == "f16" else 4)
    for name in ("f32", "f64"):
        roots = np.arange(-255, 256).astype(TYPES[name])
        case(GROUP, "a.cbrt()", [roots * roots * roots], roots)
        whole = np.arange(-1080, 1030, 7).astype(TYPES[name])
        case(GROUP, "a.exp2()", [whole], np.ldexp(whole.dtype.type(1), whole.astype(int)))


def precisely(function, rough, a):
    """mpmath's answer, where SciPy says that there is a finite one that is not 0."""
    mpmath.mp.dps = 40
    results = rough(a.astype("f8"))
    for at in np.flatnonzero(np.isfinite(results) & (results != 0) & np.isfinite(a)):
        results[at] = function(mpmath.mpf(float(a[at])))
    return results.astype(a.dtype)


def special_functions():
    def log_gamma(x):
        # SciPy's overflows for a subnormal, and is negative at -inf.
        tiny = np.abs(x) < 1e-300
        return np.where(np.isinf(x), INF, np.where(tiny, -np.log(np.abs(x)), special.gammaln(x)))

    gammas = [
        ("lgamma", lambda x: mpmath.re(mpmath.loggamma(x)), log_gamma),
        ("digamma", mpmath.digamma, special.digamma),
    ]
    for name in FLOATS:
        ulps = 8 if name == "f64" else 1
        a = everywhere(name, (-6, 6), (0, 26.5))
        expected = precisely(lambda x: mpmath.erfc(max(x, -9)), special.erfc, a)
        case(GROUP, "a.erfc()", [a], expected, ulps=ulps)
        a = np.append(everywhere(name, (-1, 1)), (1 - 2 ** rng.uniform(-53, 0, 40)).astype(a.dtype))
        expected = np.copysign(precisely(mpmath.erfinv, special.erfinv, a), a)
        case(GROUP, "a.erfInv()", [a], expected, ulps=ulps)
        for code, function, rough in gammas:
            a = everywhere(name, (0, 3), (0.99, 1.01), (1.46, 1.463), (1.99, 2.01), (3, 30))
            a = a[~((a < 0) & (a > -30))]
            case(GROUP, f"a.{code}()", [a], precisely(function, rough, a), ulps=ulps)
            # By reflection, two terms of up to 10 cancel at each negative root.
            a = np.append(rng.uniform(-30, 0, 60), [-1, -2, -0.5, -1e-30]).astype(a.dtype)
            slack = 8 * 10 * np.finfo("f8").eps
            case(GROUP, f"a.{code}()", [a], precisely(function, rough, a), ulps=ulps, atol=slack)


def binary():
    for name in FLOATS:
        few = everywhere(name)[[*range(11), 20, 51, 52, 54, 58, 59, 70]]
        for a, b in [(few[:, None], few), (values(name, (3, 17)), values(name, (17,)))]:
            # The sign of a NaN does not pass through the file.
            signs = np.where(np.isnan(b), b.dtype.type(1), b)
            case(GROUP, "a.copySign(b)", [a, signs], np.copysign(a, signs))
            case(GROUP, "b.signBit()", [a, signs], np.signbit(signs))
            # Of two equal zeros, NumPy's f16 alone gives the first.
            case(GROUP, "a.nextAfter(b)", [a, b], np.where(a == b, b, np.nextafter(a, b)))
            case(GROUP, "a.hypot(b)", [a, b], np.hypot(wide(a), wide(b)).astype(a.dtype), ulps=2)
            # The logarithm is at most log(2), and may cancel the larger operand.
            expected = np.logaddexp(wide(a), wide(b)).astype(a.dtype)
            case(GROUP, "a.logAddExp(b)", [a, b], expected, ulps=2, atol=4 * np.finfo(a.dtype).eps)
    a, b = values("i8", (5, 3)), values("u16", (3,))
    expected = [np.hypot(a.astype("f8"), b), np.copysign(a.astype("f8"), -1), a < 0]
    case(GROUP, "[a.hypot(b), a.copySign(-1), a.signBit()]", [a, b], expected, ulps=1)


def keeping_the_dtype():
    for name in TYPES:
        a = values(name, shape())
        expected = [np.square(a), np.isinf(a), np.nan_to_num(a), 1 / a.astype(float_type(a))]
        case(GROUP, "[a.square(), a.isInf(), a.nanToNum(), a.reciprocal()]", [a], expected)
    a = np.array([NAN, INF, -INF, -0.0], "f4")
    expected = np.nan_to_num(a, nan=INF, posinf=2, neginf=NAN)
    case(GROUP, "a.nanToNum({ nan: Infinity, posInf: 2, negInf: NaN })", [a], expected)
    for name in ["f32", "f64", *INTS]:
        for decimals in (2, -1):
            a = values(name, shape(), edges=False)
            case(GROUP, f"a.round({decimals})", [a], np.round(a, decimals))
    # NumPy overflows on the first of these, and rounds the second through f64.
    a = np.array([1e308, -INF, NAN, 0.125, 5e-324])
    case(GROUP, "a.round(2)", [a], np.array([1e308, -INF, NAN, 0.12, 0]))
    whole = [2**62 + 1, 2**62 + 46, -(2**62) - 146, 2**62 + 47]
    case(GROUP, "a.round(-2)", [np.array(whole)], np.array([round(n, -2) for n in whole]))


def closeness():
    for name in ("f32", "f64", "u8"):
        a = values(name, shape())
        b = (a * (1 + pick([1e-5, 0.1]) * rng.integers(-2, 3, a.shape) * 0.7)).astype(a.dtype)
        loose = dict(rtol=0.1, atol=0.001, equalNaN=True)
        expected = [np.isclose(a, b), np.isclose(a, b, 0.1, 0.001, True), np.isclose(a, 1)]
        case(GROUP, f"[a.isClose(b), a.isClose(b, {js(loose)}), a.isClose(1)]", [a, b], expected)


WRITERS = [unary, special_functions, binary, keeping_the_dtype, closeness]
