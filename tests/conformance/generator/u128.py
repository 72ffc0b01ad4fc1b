"""u128, against exact Python integers."""

import math

import numpy as np

from .cases import case
from .dtypes import INTS, TYPES, U128, wrap128
from .sampling import pick, rng, settings, shape, values


def wide_values(sizes):
    edges = [0, 1, 2**64 - 1, 2**64, 2**127, 2**128 - 1]
    flat = [
        pick(edges) if rng.random() < 0.3 else int.from_bytes(rng.bytes(16), "little")
        for _ in range(math.prod(sizes))
    ]
    return np.array(flat, U128).reshape(sizes)


def arithmetic():
    for _ in range(3):
        a = wide_values(shape(2))
        b = wide_values(a.shape[1:])
        for code, expected in [
            ("[a.add(b), a.sub(b), a.mul(b), a.neg()]", [a + b, a - b, a * b, -a]),
            ("[a.and(b), a.or(b), a.xor(b), a.not()]", [a & b, a | b, a ^ b, ~a]),
            ("a.mul(2n ** 100n + 3n).add(5)", [a * (2**100 + 3) + 5]),
            ("[a.sum(0), a.sum(1), a.sum()]", [a.sum(0), a.sum(1), a.sum()]),
            ("a.less(b).where(a, b)", [np.where(a < b, a, b)]),
            (
                "[a.transpose().reshape([-1]), lib.concat([a, a.flip(0)], 1)]",
                [a.T.reshape(-1), np.concatenate([a, a[::-1]], 1)],
            ),
        ]:
            case("u128", code, [a, b], [wrap128(x) for x in expected])
        case(
            "u128",
            "[a.less(b), a.equal(b), a.greaterEqual(b), a.greater(2n ** 64n), a.greater(-1)]",
            [a, b],
            [a < b, a == b, a >= b, a > 2**64, a > -1],
        )
        b = np.array(rng.integers(0, 131, a.shape).tolist(), U128)
        case("u128", "[a.shiftLeft(b), a.shiftRight(b)]", [a, b], [wrap128(a << b), a >> b])


def products():
    deep = 1301 if settings.long else 19
    for left, right in [
        ((2, 3), (3, 2)),
        ((7, deep), (deep, 5)),
        ((deep,), (deep, 3)),
        ((2, 3, deep), (deep,)),
    ]:
        a, b = wide_values(left), wide_values(right)
        case("u128", "a.matmul(b)", [a, b], wrap128(a @ b))


def casts():
    a = wide_values((21,))
    for name in INTS:
        case("u128", f"a.cast('{name}')", [a], (a % 2**64).astype("u8").astype(TYPES[name]))
        b = values(name, (21,))
        case("u128", "a.cast('u128')", [b], wrap128(b.astype(U128)))
    case("u128", "[a.cast('bool'), a.cast('f64')]", [a], [a != 0, a.astype("f8")])
    case(
        "u128", "a.bitcast('u64')", [a], np.stack([a % 2**64, a >> 64], -1).reshape(-1).astype("u8")
    )
    b = np.array([np.nan, -1, 0.9, 2.0**64, 3e38, 2.0**128, np.inf])
    case(
        "u128",
        "a.cast('u128')",
        [b],
        np.array([0, 0, 0, 2**64, int(3e38), 2**128 - 1, 2**128 - 1], U128),
    )


def refusals():
    a, b = wide_values((3,)), values("u64", (3,))
    for code in [
        "a.add(b)",
        "a.div(a)",
        "a.mod(a)",
        "a.exp()",
        "a.mean()",
        "a.max()",
        "a.prod()",
        "a.sort()",
        "a.matmul(b)",
        "lib.concat([a, b])",
    ]:
        case("u128", code, [a, b], error="UnsupportedDType")


WRITERS = [arithmetic, products, casts, refusals]
