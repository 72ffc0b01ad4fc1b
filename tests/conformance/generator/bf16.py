"""bf16, by ml_dtypes. Like f16, it computes in f32 and rounds after each operation."""

import numpy as np

from .cases import case
from .dtypes import BF16, COMPLEX, TYPES
from .sampling import shape, values


def sample(sizes, edges=True):
    return values("f32", sizes, edges).astype(BF16)


def single(x):
    return x.astype(np.float32)


def elementwise():
    for _ in range(3):
        sizes = shape()
        a, b = sample(sizes), sample(sizes)
        case("bf16", "a.add(b), a.sub(b), a.mul(b), a.div(b)", [a, b], [a + b, a - b, a * b, a / b])
        case("bf16", "a.mul(b).add(a).sqrt()", [a, b], np.sqrt(a * b + a))
        case("bf16", "a.mul(0.1), a.less(b), a.neg()", [a, b], [a * BF16.type(0.1), a < b, -a])
        case("bf16", "a.exp(), a.tanh()", [a], [np.exp(a), np.tanh(a)], ulps=1)


def casts():
    a = sample((35,))
    for name in ("f16", "f32", "f64", "bool"):
        case("bf16", f"a.cast('{name}')", [a], single(a).astype(TYPES[name]))
    for name in ("f16", "f32", "i8", "u16", "bool"):
        x = values(name, (35,))
        case("bf16", "a.cast('bf16')", [x], single(x).astype(BF16))
    # Just past a tie, onto which rounding to f32 first would put them.
    for dtype in ("f8", "i4", "u4", "i8"):
        x = np.array([2**30 + 2**22 + 1, 2**30 + 2**22], dtype)
        case("bf16", "a.cast('bf16')", [x], np.array([2**30 + 2**23, 2**30], BF16))
    a = sample((9,), edges=False)
    for name, dtype in (TYPES | COMPLEX).items():
        b = values(name, a.shape, edges=False)
        promoted = np.add(a, b).dtype
        case("bf16", "a.add(b)", [a, b], a.astype(promoted) + b.astype(promoted))


def others():
    a, b = sample((5, 17), edges=False), sample((17, 9), edges=False)
    for code, expected in [
        ("a.sum(1)", single(a).sum(1)),
        ("a.mean(1)", single(a).mean(1)),
        ("a.cumsum(1)", single(a).cumsum(1)),
        ("a.std(1)", single(a).std(1)),
        ("a.mul(2 ** 100).std(1)", single(a).std(1) * 2.0**100),
        ("a.matmul(b)", single(a) @ single(b)),
        ("lib.einsum('ij,jk->k', a, b)", (single(a) @ single(b)).sum(0)),
    ]:
        case("bf16", code, [a, b], expected.astype(BF16), ulps=1, atol=1e-4)
    case("bf16", "a.sort(), a.max(0)", [a], [np.sort(single(a)).astype(BF16), a.max(0)])
    case("bf16", "lib.grad(a.mul(a).sum(), [a])", [a], a + a)
    case("bf16", "lib.linalg.inv(a)", [a[:, :5]], error="UnsupportedDType")


WRITERS = [elementwise, casts, others]
