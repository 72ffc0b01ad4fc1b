"""Float functions, against long double."""

import numpy as np
from scipy import special

from .cases import case
from .dtypes import FLOATS, TYPES, float_type, wide
from .sampling import rng, values


def functions():
    table = {
        op: getattr(np, op)
        for op in "exp expm1 log log2 log10 log1p sqrt sin cos tan asin acos atan sinh cosh tanh".split()
    }
    table.update(erf=lambda x: special.erf(x.astype("f8")), sigmoid=lambda x: 1 / (1 + np.exp(-x)))
    for name in FLOATS + ["i32", "u8"]:
        for op, f in table.items():
            a = values(name, (60,))
            if name in FLOATS:
                span = dict(f16=4, f32=30, f64=300)[name]
                near_overflow = np.log(np.finfo(a.dtype).max.astype("f8")) + np.array([-0.2, 0.2])
                spread = rng.choice([-1, 1], 40) * 10.0 ** rng.uniform(-span, span, 40)
                a = np.concatenate(
                    [a, spread, near_overflow, -near_overflow, rng.uniform(-1, 1, 20)]
                ).astype(a.dtype)
            case("functions", f"a.{op}()", [a], f(wide(a)).astype(float_type(a)), ulps=5)
    for name in FLOATS:
        a = np.abs(values(name, (60,)))
        case("functions", "a.sqrt()", [a], np.sqrt(a))
    for name in FLOATS:
        a = np.concatenate([values(name, (30,)), [0.5, 1.5, 2.5, -0.5, -2.5]]).astype(TYPES[name])
        case(
            "functions",
            "[a.floor(), a.ceil(), a.round(), a.trunc()]",
            [a],
            [np.floor(a), np.ceil(a), np.rint(a), np.trunc(a)],
        )
        case("functions", "[a.isNaN(), a.isFinite()]", [a], [np.isnan(a), np.isfinite(a)])
        a = np.array([0, 1, -1, -2, 0.3, 7.5, np.inf, -np.inf, np.nan], TYPES[name])
        b = a[:, None]
        case("functions", "a.pow(b)", [a, b], (wide(a) ** wide(b)).astype(a.dtype), ulps=5)
        case(
            "functions", "a.atan2(b)", [a, b], np.arctan2(wide(a), wide(b)).astype(a.dtype), ulps=5
        )


def signed_zeros():
    odd = "sin tan asin atan sinh tanh expm1 log1p sqrt floor ceil trunc".split()
    for name in FLOATS:
        a = np.array([0.0, -0.0] * 9, TYPES[name])
        code = ", ".join(f"a.{op}()" for op in odd)
        case("functions", f"[{code}]", [a], [getattr(np, op)(a) for op in odd])
        code = "[a.erf(), a.round(), a.sign(), a.neg(), a.abs(), a.pow(3)]"
        case("functions", code, [a], [a, a, np.sign(a), -a, np.abs(a), a**3])
        a, b = np.array([[0.0], [-0.0], [4], [-4]], TYPES[name]), np.array([2, -2, 8], TYPES[name])
        case("functions", "[a.floorDiv(b), a.mod(b)]", [a, b], [a // b, a % b])


WRITERS = [functions, signed_zeros]
