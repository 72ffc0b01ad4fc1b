"""Matrix products."""

import numpy as np

from .cases import case
from .dtypes import FLOATS, INTS, NUMBERS, TYPES, sum_error, wide
from .sampling import pick, settings, values


def size():
    return pick([1, 5, 33, 67, 131, 263] if settings.long else [1, 2, 3, 5, 9, 17])


def product_case(code, a, b, dtype, group="matmul"):
    if dtype.kind != "f":
        return case(group, code, [a, b], a.astype(dtype) @ b.astype(dtype))
    slack = sum_error(np.abs(wide(a)) @ np.abs(wide(b)), dtype, a.shape[-1])
    case(group, code, [a, b], (wide(a) @ wide(b)).astype(dtype), ulps=1, atol=slack)


def products():
    deep = 1301 if settings.long else 19
    for name in NUMBERS + ["f32", "f32", "f64"]:
        m, k, n = size(), size(), size()
        for left, right in [
            ((m, k), (k, n)),
            ((k,), (k,)),
            ((k,), (2, k, n)),
            ((2, m, k), (k,)),
            ((2, 1, m, 3), (3, 3, 2)),
            ((2, 0), (0, n)),
            ((0, k), (k, 2)),
            ((7, deep), (deep, 9)),
        ]:
            a, b = (values(name, sizes, edges=name in INTS) for sizes in (left, right))
            product_case("a.matmul(b)", a, b, a.dtype)


def operands(left, right, edges):
    m, k, n = size(), size(), size()
    return values(left, (m, k), edges=edges), values(right, (k, n), edges=edges)


def mixed():
    for left in TYPES:
        for right in ["bool", pick(INTS), pick(FLOATS)]:
            dtype = np.result_type(TYPES[left], TYPES[right])
            product_case("a.matmul(b)", *operands(left, right, dtype.kind != "f"), dtype)


def widening():
    for left in ("i8", "u8"):
        for right in ("i8", "u8"):
            for _ in range(4):
                product_case(
                    "a.matmul(b, { dtype: 'i32' })", *operands(left, right, True), TYPES["i32"]
                )
            # The largest products, which overflow a 16-bit sum of two.
            a, b = (
                np.full(sizes, -128 if name == "i8" else 255, TYPES[name])
                for name, sizes in [(left, (5, 67)), (right, (67, 9))]
            )
            product_case("a.matmul(b, { dtype: 'i32' })", a, b, TYPES["i32"])


def packed():
    for name in NUMBERS:
        for _ in range(2):
            a, b = operands(name, name, name in INTS)
            product_case("a.matmul(b.packed())", a, b, a.dtype, "packed")
    for left, right in [("i8", "i8"), ("u8", "i8"), ("i8", "u8"), ("i32", "i8")]:
        product_case(
            "a.matmul(b.packed(), { dtype: 'i32' })",
            *operands(left, right, True),
            TYPES["i32"],
            "packed",
        )
    for left, right in [("f64", "f32"), ("f32", "f16"), ("f32", "u8")]:
        product_case("a.matmul(b.packed())", *operands(left, right, False), TYPES[left], "packed")
    for left, right in [
        ((2, 9, 11), (11, 13)),
        ((9, 11), (2, 11, 13)),
        ((2, 1, 9, 11), (3, 11, 13)),
        ((11,), (11,)),
    ]:
        product_case(
            "a.matmul(b.packed())",
            values("i32", left),
            values("i32", right),
            TYPES["i32"],
            "packed",
        )


WRITERS = [products, mixed, widening, packed]
