"""Exactly rounded elementwise operations, alone and in fused graphs."""

import numpy as np

from .cases import case
from .dtypes import FLOATS, INTS, NUMBERS, TYPES
from .sampling import pick, rng, settings, shape, values


def elementwise():
    exact = dict(
        add=np.add, sub=np.subtract, mul=np.multiply, maximum=np.maximum, minimum=np.minimum
    )
    exact["div"] = lambda a, b: a / b
    for left in NUMBERS:
        for right in NUMBERS:
            for op in list(exact) if left == right else [pick(list(exact))]:
                sizes = shape()
                other = tuple(pick([1, n]) for n in sizes[rng.integers(len(sizes) + 1) :])
                a, b = values(left, sizes), values(right, other)
                case("elementwise", f"a.{op}(b)", [a, b], exact[op](a, b))
    for name in NUMBERS:
        a = values(name, shape())
        if name in FLOATS:
            a.flat[0] = np.nan
        case("elementwise", "a.mul(3).add(7)", [a], a * 3 + 7)
        case("elementwise", "a.mul(0.1)", [a], a * 0.1)
        case("elementwise", "a.div(3)", [a], a / 3)
        for op, f in dict(
            neg=np.negative, abs=np.abs, sign=np.sign, relu=lambda x: np.maximum(x, 0)
        ).items():
            case("elementwise", f"a.{op}()", [a], f(a))
        b = values(name, a.shape, ties=True, edges=name in INTS)
        x = a if name in INTS else values(name, a.shape, edges=False)
        case("elementwise", "a.floorDiv(b)", [x, b], x // b)
        case("elementwise", "a.mod(b)", [x, b], x % b)
        mask = values("bool", a.shape)
        case("elementwise", "a.where(b, c)", [mask, a, b], np.where(mask, a, b))
    for name in INTS + ["bool"]:
        a = values(name, shape())
        b = values(name, a.shape)
        case(
            "elementwise",
            "[a.and(b), a.or(b), a.xor(b), a.not()]",
            [a, b],
            [a & b, a | b, a ^ b, ~a],
        )
    for name in INTS:
        a = values(name, shape())
        b = rng.integers(0, min(127, a.itemsize * 8 + 3), a.shape).astype(a.dtype)
        case("elementwise", "[a.shiftLeft(b), a.shiftRight(b)]", [a, b], [a << b, a >> b])


def integer_powers():
    for name in INTS:
        a = values(name, shape())
        b = rng.integers(0, 70, a.shape).astype(a.dtype)
        code = "[a.pow(b), a.pow(0), a.pow(2), a.pow(3), a.pow(4), a.pow(9)]"
        case("elementwise", code, [a, b], [a**b] + [np.power(a, n) for n in (0, 2, 3, 4, 9)])


def bools():
    a, b = values("bool", (3, 17)), values("bool", (17,))
    table = dict(
        add=np.add,
        mul=np.multiply,
        maximum=np.maximum,
        minimum=np.minimum,
        div=np.divide,
        floorDiv=np.floor_divide,
        mod=np.mod,
        pow=np.power,
        shiftLeft=np.left_shift,
        less=np.less,
        greaterEqual=np.greater_equal,
    )
    for op, f in table.items():
        case("elementwise", f"a.{op}(b)", [a, b], f(a, b))
    case("elementwise", "[a.abs(), a.add(2), a.mul(true)]", [a], [a, a.astype("i4") + 2, a])
    for name in NUMBERS:
        b = values(name, (17,))
        case("elementwise", "[a.add(b), b.sub(a), a.mul(b)]", [a, b], [a + b, b - a, a * b])


def mixed_comparisons():
    for left in TYPES:
        for right in [pick(list(TYPES)), "i64", "u64"]:
            a, b = values(left, (12,), ties=True), values(right, (12,), ties=True)
            code = "[a.less(b), a.equal(b), a.greaterEqual(b), a.notEqual(b)]"
            case("elementwise", code, [a, b], [a < b, a == b, a >= b, a != b])


def chains():
    """Random graphs of exactly rounded operations: fusion must match NumPy bit for bit."""
    binary = dict(add=np.add, sub=np.subtract, mul=np.multiply, maximum=np.maximum)
    for _ in range(120):
        name, n = (
            pick(["f32", "f32", "f64", "f16", "i8", "u16", "i32", "i64"]),
            pick([3, 9, 33, 67, 67, 261] if settings.long else [2, 5, 9]),
        )
        inputs = [values(name, sizes, edges=name in INTS) for sizes in [(n, n), (n,), (n, 1)]]
        nodes, lines = list(zip("abc", inputs)), []
        for step in range(rng.integers(3, 14)):
            (x_name, x), (y_name, y), op = pick(nodes[-3:]), pick(nodes), pick(list(binary))
            code, value = pick(
                [
                    (f"{op}({y_name})", binary[op](x, y)),
                    (f"{op}({y_name})", binary[op](x, y)),
                    (f"{op}(3)", binary[op](x, 3)),
                    ("transpose()", x.T),
                    ("flip(-1)", x[..., ::-1]),
                    ("neg()", -x),
                    ("cache()", x),
                    ("max(-1, { keepDims: true })", x.max(-1, keepdims=True)),
                ]
            )
            code = "toPromise().cache()" if code == "cache()" and x_name in "abc" else code
            lines.append(f"const v{step} = {x_name}.{code};")
            nodes.append((f"v{step}", value))
        roots = [nodes[-1], pick(nodes[3:])]
        body = " ".join(lines) + f" return [{roots[0][0]}, {roots[1][0]}];"
        case("fusion", f"(() => {{ {body} }})()", inputs, [value for _, value in roots])


WRITERS = [elementwise, integer_powers, bools, mixed_comparisons, chains]
