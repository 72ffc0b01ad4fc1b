"""`at` and `withAt`, on random subscripts of every kind that NumPy has."""

import numpy as np

from .cases import case, js
from .dtypes import NAME_OF, TYPES
from .sampling import pick, rng, values

COMBINE = dict(add=np.add, mul=np.multiply, min=np.minimum, max=np.maximum)


def random_range(size):
    if size == 0 or rng.random() < 0.3:
        return slice(None)
    start, stop = sorted(int(bound) for bound in rng.integers(0, size + 1, 2))
    step = pick([1, 1, 2, -1, -2])
    return slice(start, stop, step) if step > 0 else slice(stop - 1, None, step)


def random_subscript(shape):
    """Its tensors broadcast together, or else are a single mask."""
    batch = pick([(), (3,), (5,), (2, 3), (0,), (1,)])
    subscript, axis, has_mask = [], 0, False
    while axis < len(shape) and (axis == 0 or rng.random() < 0.9):
        size = shape[axis]
        kind = pick(["range", "range", "integer", "tensor", "tensor", "tensor", "mask", "..."])
        has_tensor = any(isinstance(index, np.ndarray) for index in subscript)
        width = 1
        if kind == "mask" and not has_tensor:
            width = int(rng.integers(0, len(shape) - axis + 1))
            subscript.append(np.asarray(rng.random(shape[axis : axis + width]) < 0.6))
            batch, has_mask = (int(subscript[-1].sum()),), True
        elif kind == "..." and not any(index is Ellipsis for index in subscript):
            width = int(rng.integers(0, len(shape) - axis))
            subscript.append(Ellipsis)
        elif kind == "integer" and size > 0:
            subscript.append(int(rng.integers(-size, size)))
        elif kind == "tensor" and size > 0 and not (has_mask and rng.random() < 0.5):
            own = [pick([n, n, 1]) for n in batch][int(rng.integers(0, 2)) :]
            subscript.append(np.asarray(rng.integers(-size, size, own), pick(["i1", "i4", "i8"])))
        else:
            subscript.append(random_range(size))
        axis += width
    if any(index is Ellipsis for index in subscript):
        subscript += [slice(None)] * (len(shape) - axis)
    return tuple(subscript)


def spell(subscript):
    """The JavaScript, and the first tensor, which it calls `b`."""
    parts, tensors = [], []
    for index in subscript:
        if isinstance(index, np.ndarray):
            options = js(dict(dtype=NAME_OF[index.dtype], shape=index.shape))
            parts.append(f"lib.tensor({js(index.ravel().tolist())}, {options})" if tensors else "b")
            tensors.append(index)
        elif isinstance(index, slice):
            bounds = [index.start, index.stop, index.step]
            text = ":".join("" if bound is None else str(bound) for bound in bounds)
            parts.append("null" if index == slice(None) else js(pick([bounds, text])))
        else:
            parts.append("'...'" if index is Ellipsis else str(index))
    return ", ".join(parts), tensors[0] if tensors else np.zeros((), "i4")


def random_operand(**options):
    sizes = [pick([1, 2, 3, 4, 4, 5, 5, 0 if rng.random() < 0.2 else 3]) for _ in range(4)]
    return values(pick(list(TYPES)), tuple(sizes[: rng.integers(1, 5)]), **options)


def reading():
    for _ in range(250):
        a = random_operand()
        subscript = random_subscript(a.shape)
        code, b = spell(subscript)
        case("index", f"a.at({code})", [a, b], a[subscript], runs_at_once=b.dtype == bool)


def assigning():
    for _ in range(350):
        a = random_operand(edges=False, ties=True)
        subscript = random_subscript(a.shape)
        code, b = spell(subscript)
        shape = a[subscript].shape
        sizes = [pick([n, n, 1]) for n in shape][pick([0, 0, 1, len(shape)]) :]
        c = values(NAME_OF[a.dtype], tuple(sizes), edges=False, ties=True)
        combine = pick(["set", "set", *COMBINE])
        # Rounded once, as NumPy's `at` would not round a repeated f16.
        expected = a.astype("f8") if a.dtype == np.float16 else a.copy()
        if combine == "set":
            expected[subscript] = np.broadcast_to(c, shape)
        else:
            places = np.arange(a.size).reshape(a.shape)[subscript]
            COMBINE[combine].at(expected.reshape(-1), places, np.broadcast_to(c, shape).copy())
        case(
            "index",
            f"a.withAt([{code}], c, {{ combine: '{combine}' }})",
            [a, b, c],
            expected.astype(a.dtype),
            runs_at_once=b.dtype == bool,
        )


def out_of_range():
    a = np.arange(12.0).reshape(3, 4)
    for index in [np.array([0, 4]), np.array([-5]), np.array([2**32 + 1]), np.array([2**63], "u8")]:
        for code in ["a.at(null, b)", "a.at(lib.tensor([0n]), b)", "a.withAt(['1:', b], 0)"]:
            case("index", code, [a, index], error="IndexOutOfBounds", when="run")


WRITERS = [reading, assigning, out_of_range]
