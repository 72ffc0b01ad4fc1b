"""Reductions, and the normalisations built on them."""

import numpy as np
from scipy import special

from .cases import case, js
from .dtypes import FLOATS, INTS, NUMBERS, TYPES, float_type, sum_error, sum_type, wide
from .sampling import axes_of, pick, rng, settings, shape, values


def reductions():
    for name in TYPES:
        for _ in range(4):
            a = values(name, shape(), edges=name not in FLOATS)
            axis, keep = axes_of(a), bool(rng.integers(2))
            how = dict(axis=tuple(axis) if isinstance(axis, list) else axis, keepdims=keep)
            call = f"({js(axis)}, {{ keepDims: {js(keep)} }})"
            slack = sum_error(np.abs(wide(a)).sum(**how), float_type(a), a.size)
            total = (
                wide(a).sum(**how).astype(a.dtype)
                if name in FLOATS
                else a.sum(**how, dtype=sum_type(a))
            )
            case("reduce", "a.sum" + call, [a], total, ulps=1, atol=slack)
            mean = wide(a).mean(**how)
            case(
                "reduce",
                "a.mean" + call,
                [a],
                mean.astype(float_type(a)),
                ulps=2,
                atol=slack * mean.size / a.size,
            )
            if name in NUMBERS:
                a = values(name, a.shape)
                case("reduce", f"[a.max{call}, a.min{call}]", [a], [a.max(**how), a.min(**how)])
            else:
                case("reduce", f"[a.any{call}, a.all{call}]", [a], [a.any(**how), a.all(**how)])
    for name in ["f32", "f64"]:
        a = values(name, shape(2), edges=False) + TYPES[name].type(1000)
        eps = np.finfo(a.dtype).eps
        case(
            "reduce",
            "a.variance()",
            [a],
            wide(a).var().astype(a.dtype),
            ulps=64,
            atol=(8000 * eps) ** 2,
        )
        case("reduce", "a.softmax(-1)", [a], special.softmax(wide(a), -1).astype(a.dtype), ulps=64)
    a = np.tri(36, 35, -1, dtype="?")
    case(
        "reduce",
        "[a.any(1), a.all(1), a.any(0), a.all(0)]",
        [a],
        [a.any(1), a.all(1), a.any(0), a.all(0)],
    )
    for name in ["i64", "u64"]:
        a = values(name, (5, 17), edges=False)
        case("reduce", "a.mean(1)", [a], a.mean(1), ulps=2)
    a = np.full((1, 3), 0.1, "f4")
    case(
        "reduce",
        "a.broadcast([300000, 3]).asContiguous().sum(0)",
        [a],
        np.full(3, 30000, "f4"),
        atol=0.15,
    )
    empty = np.zeros((0, 3), "f4")
    case(
        "reduce",
        "[a.sum(0), a.mean(0), a.max(1)]",
        [empty],
        [empty.sum(0), np.full(3, np.nan, "f4"), empty.max(1)],
    )
    case("reduce", "a.broadcast([1000]).mean()", [np.float16(100)], np.float16(100))
    case(
        "reduce",
        "a.broadcast([1000000]).asContiguous().sum()",
        [np.float32(0.1)],
        np.float32(100000),
        atol=0.5,
    )


def integer_products():
    for name in INTS + ["bool"]:
        # Odd factors, so that a product which wraps does not end at 0.
        a = values(name, shape()) | TYPES[name].type(name != "bool")
        axis = int(rng.integers(a.ndim))
        case("reduce", f"[a.prod({axis}), a.prod()]", [a], [a.prod(axis), a.prod()])


def float_products():
    for name in FLOATS:
        a = rng.uniform(0.9, 1.1, (5, 35)).astype(TYPES[name])
        for axis in (0, 1):
            # Each multiplication rounds by half an ulp, but f16 rounds only once.
            ulps = 1 if name == "f16" else a.shape[axis] / 2 + 1
            case("reduce", f"a.prod({axis})", [a], wide(a).prod(axis).astype(a.dtype), ulps=ulps)
    empty = np.zeros((0, 3), "f4")
    case(
        "reduce",
        "[a.prod(0), a.any(0), a.all(0)]",
        [empty],
        [empty.prod(0), empty.any(0), empty.all(0)],
    )


def spreads():
    for name in FLOATS + ["i16", "u64", "bool"]:
        for ddof in (0, 1, 2.5):
            a = values(name, (4, pick([17, 4099] if settings.long else [5, 17])), edges=False)
            axis = pick([None, 0, 1])
            call = f"({js(axis)}, {{ ddof: {ddof} }})"
            expected = [f(wide(a), axis, ddof=ddof).astype(float_type(a)) for f in (np.var, np.std)]
            case(
                "reduce",
                f"[a.variance{call}, a.std{call}]",
                [a],
                expected,
                ulps=1 if name == "f16" else 32,
            )
    a = np.array([1.0, 2.0])
    case(
        "reduce",
        "[a.variance(0, { ddof: 2 }), a.slice([0, 1]).std(0, { ddof: 3 })]",
        [a],
        [np.float64("inf"), np.float64("nan")],
    )


def log_normalisations():
    for name in FLOATS + ["i8"]:
        for shift in (0, 1000) if name in ("f32", "f64") else (0,):
            a = values(name, shape(), edges=False) + TYPES[name].type(shift)
            axis = int(rng.integers(a.ndim))
            peak = wide(a).max(axis, keepdims=True)
            log_total = np.log(np.exp(wide(a) - peak).sum(axis, keepdims=True))
            expected = [(log_total + peak).squeeze(axis), wide(a) - peak - log_total]
            # A sum's relative error is its logarithm's absolute error.
            slack = sum_error(1, float_type(a), a.shape[axis])
            code = f"[a.logSumExp({axis}), a.logSoftmax({axis})]"
            case(
                "reduce", code, [a], [x.astype(float_type(a)) for x in expected], ulps=5, atol=slack
            )
    a = np.array([[-np.inf, -np.inf], [np.inf, 1], [np.nan, 1], [-np.inf, 2]], "f4")
    case("reduce", "a.logSumExp(1)", [a], np.logaddexp.reduce(a, 1))


WRITERS = [reductions, integer_products, float_products, spreads, log_normalisations]
