"""Gradients of a weighted sum of f(a, b), from central differences in extended precision."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .cases import case
from .convolution import correlate, pooled
from .sampling import rng

STEP = np.longdouble(2) ** -21
# A central difference is off by STEP^2 f'''/6 and by rounding / STEP, each about 1e-13 times f's scale.
F64_SLACK = 1e-9


def differences(loss, inputs, which):
    point = [x.astype(np.longdouble) for x in inputs]
    x, result = point[which], np.zeros(inputs[which].shape)
    for at in np.ndindex(x.shape):
        middle = x[at]
        x[at] = middle + STEP
        above = loss(*point)
        x[at] = middle - STEP
        result[at] = (above - loss(*point)) / (2 * STEP)
        x[at] = middle
    return result


def gradient_case(code, function, *shapes, group="gradient"):
    assert np.finfo(np.longdouble).eps < 1e-18, "this needs an extended long double"
    # Distinct values from 0.1 to 0.9, too far apart for a step to change their order.
    sizes = [int(np.prod(shape)) for shape in shapes]
    pool = np.split(0.1 + 0.8 * rng.permutation(sum(sizes)) / sum(sizes), np.cumsum(sizes)[:-1])
    inputs = [part.reshape(shape) for part, shape in zip(pool, shapes)]
    weights = rng.normal(size=np.shape(function(*inputs)))
    loss = lambda *point: (function(*point) * weights).sum()
    expected = [differences(loss, inputs, which) for which in range(len(inputs))]
    names = "abc"[: len(inputs) + 1]
    case(
        group,
        f"lib.grad({code}.mul({names[-1]}).sum(), [{', '.join(names[:-1])}])",
        [*inputs, weights],
        expected,
        atol=F64_SLACK * max(1, *(np.abs(x).max() for x in expected)),
    )


def elementwise():
    names = "exp expm1 log log2 log10 log1p sqrt sin cos tan sinh cosh tanh".split()
    functions = {name: getattr(np, name) for name in names}
    functions.update(asin=np.arcsin, acos=np.arccos, atan=np.arctan)
    functions.update(sigmoid=lambda x: 1 / (1 + np.exp(-x)))
    for name, function in functions.items():
        gradient_case(f"a.{name}()", function, (7,))
    for name, function in dict(
        add=np.add,
        sub=np.subtract,
        mul=np.multiply,
        div=np.divide,
        pow=np.power,
        atan2=np.arctan2,
        maximum=np.maximum,
        minimum=np.minimum,
    ).items():
        gradient_case(f"a.{name}(b)", function, (2, 1, 3), (4, 1))


def softmax(x, axis):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


def along_axes():
    for axis in (0, 1, 2):
        for name, function in dict(
            sum=np.sum,
            prod=np.prod,
            mean=np.mean,
            max=np.max,
            min=np.min,
            variance=np.var,
            std=np.std,
            cumsum=np.cumsum,
            cumprod=np.cumprod,
            cummax=np.maximum.accumulate,
            cummin=np.minimum.accumulate,
            sort=np.sort,
            softmax=softmax,
            logSoftmax=lambda x, axis: np.log(softmax(x, axis)),
            logSumExp=lambda x, axis: np.log(np.exp(x).sum(axis)),
        ).items():
            gradient_case(f"a.{name}({axis})", lambda x: function(x, axis), (3, 2, 5))


def layouts():
    for code, function in [
        ("a.transpose([1, 2, 0])", lambda x: x.transpose(1, 2, 0)),
        ("a.transpose().reshape([-1])", lambda x: x.T.reshape(-1)),
        ("a.slice(1, '::-1', '1::2')", lambda x: x[1, ::-1, 1::2]),
        ("a.flip(0).slidingWindow(3)", lambda x: sliding_window_view(x[::-1], 3, -1)),
        ("a.pad(1, { mode: 'reflect' })", lambda x: np.pad(x, 1, "reflect")),
        ("a.pad([2, 0])", lambda x: np.pad(x, (2, 0))),
        ("a.tile([2, 1])", lambda x: np.tile(x, (2, 1))),
        ("a.take([2, -1, 2], 2)", lambda x: x.take([2, -1, 2], 2)),
        ("a.topk(2)", lambda x: np.sort(x)[..., :-3:-1]),
        ("lib.concat([a, a.exp()], 1)", lambda x: np.concatenate([x, np.exp(x)], 1)),
    ]:
        gradient_case(code, function, (3, 2, 5))


def products():
    for shapes in [
        ((3, 4), (4, 5)),
        ((4,), (4,)),
        ((2, 3, 4), (4, 5)),
        ((3, 4), (2, 4, 5)),
        ((2, 1, 3, 4), (3, 4, 2)),
        ((2, 3, 4), (4,)),
    ]:
        gradient_case("a.matmul(b)", np.matmul, *shapes)


def windows():
    for stride, dilation, groups in [(1, 1, 1), (2, 1, 1), (3, 2, 2), (2, 2, 4)]:
        gradient_case(
            f"a.conv2d(b, {{ stride: {stride}, dilation: {dilation}, groups: {groups}, padding: 1 }})",
            lambda x, k: correlate(x, k, [stride] * 2, [(1, 1)] * 2, [dilation] * 2, groups),
            (2, 6, 5, 4),
            (3, 2, 4 // groups, 4),
            group="gradientWindows",
        )
    for name, combine in [("maxPool2d", np.nanmax), ("avgPool2d", np.nanmean)]:
        for size, stride in [(2, 2), (3, 2)]:
            gradient_case(
                f"a.{name}({size}, {{ stride: {stride}, padding: 1 }})",
                lambda x: pooled(x, combine, [size] * 2, [stride] * 2, [(1, 1)] * 2),
                (2, 5, 4, 3),
                group="gradientWindows",
            )


def refusals():
    x = np.ones(3)
    for code, error in [
        ("lib.grad(a, [a])", "InvalidArgument"),
        ("lib.grad(a.sum(), [b])", "InvalidArgument"),
        ("lib.grad(a.stopGradient().sum(), [a])", "InvalidArgument"),
        ("lib.grad(a.exp().cache().sum(), [a])", "InvalidArgument"),
        ("lib.grad(a.sum(), [a.cast('i32')])", "UnsupportedDType"),
    ]:
        case("gradient", code, [x, x], error=error)


WRITERS = [elementwise, along_axes, layouts, products, windows, refusals]
