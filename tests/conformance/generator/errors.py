"""Calls that must fail, and their codes."""

import numpy as np

from .cases import case, js


def errors():
    a, b = np.ones((2, 3), "f4"), np.ones((4, 5), "f4")
    for code, error in [
        ("a.view([4])", "InvalidViewShape"),
        ("a.reshape([4, -1])", "InvalidViewShape"),
        ("a.transpose().view([6])", "NonContiguousView"),
        ("a.slice(0, 0, 0)", "AxesOutOfBounds"),
        ("a.slice([2, 1])", "SliceOutOfBounds"),
        ("a.slice(2)", "IndexOutOfBounds"),
        ("a.transpose([0])", "NotEnoughAxes"),
        ("a.transpose([1, 1])", "AxesOutOfBounds"),
        ("a.broadcast([3])", "CannotBroadcast"),
        ("a.add(b)", "CannotBroadcast"),
        ("a.matmul(b)", "CannotMatMul"),
        ("a.reshape([2, 3, 1]).matmul(b.reshape([4, 1, 5]))", "CannotBroadcast"),
        ("a.sum(2)", "AxesOutOfBounds"),
        ("a.max(-3)", "AxesOutOfBounds"),
        ("a.div(0)", "DivisionByZero"),
        ("lib.zeros([0, 3]).max(0)", "EmptyReduction"),
        ("a.cast('u8').add(300)", "InvalidArgument"),
        ("a.cast('f33')", "UnsupportedDType"),
        ("a.and(a)", "UnsupportedDType"),
        ("a.add('1')", "InvalidArgument"),
        ("a.sum(0.5)", "InvalidArgument"),
        ("lib.tensor([[1, 2], [3]])", "InvalidArgument"),
        ("lib.tensor([1, null])", "InvalidArgument"),
        ("lib.zeros([2 ** 31])", "LimitExceeded"),
    ]:
        case("errors", code, [a, b], error=error)
    index = np.array([0, 2], "i4")
    case("index", "a.take(b, 0)", [a, index], error="IndexOutOfBounds", when="run")
    case(
        "index", "a.take(b, 0)", [a, np.array([2**32], "i8")], error="IndexOutOfBounds", when="run"
    )
    case("ordered", "a.topk(4)", [a], error="InvalidArgument")
    good = dict(
        offsetDims=[1],
        collapsedSliceDims=[0],
        startIndexMap=[0],
        indexVectorDim=1,
        sliceSizes=[1, 3],
    )
    for change in [
        dict(sliceSizes=[2, 3]),
        dict(sliceSizes=[1, 4]),
        dict(offsetDims=[2]),
        dict(indexVectorDim=2),
        dict(startIndexMap=[0, 1]),
        dict(collapsedSliceDims=[]),
    ]:
        case("index", f"a.gather(b, {js(good | change)})", [a, index], error="InvalidSpec")


REFUSED = dict(
    InvalidViewShape=[
        "a.reshape([-1, -1])",
        "a.reshape([-2, 3])",
        "lib.tensor([1, 2, 3], { shape: [2, 2] })",
    ],
    AxesOutOfBounds=[
        "a.flip(2)",
        "a.unsqueeze(4)",
        "a.squeeze(2)",
        "a.sum([0, -2])",
        "a.sort(2)",
        "a.cumsum(-3)",
        "a.softmax(2)",
        "a.take([0], 2)",
        "lib.concat([a, a], 2)",
        "lib.stack([a, a], 3)",
        "a.slidingWindow(1, { axis: 2 })",
    ],
    SliceOutOfBounds=["a.slice('5:')", "a.slice([0, 2, -1])", "a.withSlice([[2, 1]], 0)"],
    IndexOutOfBounds=["a.slice(0, -4)", "a.slice('2')", "a.withSlice([2], 0)"],
    CannotBroadcast=[
        "a.greater(0).where(a, b)",
        "a.clamp(b, 1)",
        "lib.concat([a, b])",
        "lib.stack([a, b])",
        "a.withSlice([0], b)",
        "a.broadcast([2, 1])",
    ],
    CannotMatMul=["a.matmul(a.sum())", "a.sum().matmul(a)", "a.slice(0).matmul(b)"],
    EmptyReduction=[
        "lib.zeros([0]).min()",
        "lib.zeros([2, 0]).argmax(1)",
        "lib.zeros([0]).maxAbs()",
        "lib.zeros([0]).minWithIndices()",
    ],
    DivisionByZero=["a.floorDiv(0)", "a.mod(-0)", "a.cast('i64').div(0n)"],
    UnsupportedDType=[
        "a.not()",
        "a.shiftLeft(1)",
        "a.greater(0).neg()",
        "a.greater(0).sub(a.less(0))",
        "a.take(a)",
        "a.oneHot(3)",
        "a.bitcast('f8')",
        "lib.zeros([1], { dtype: 'float32' })",
    ],
    InvalidArgument=[
        "a.add(null)",
        "a.add()",
        "a.add({})",
        "a.sum(0, { keepdims: true })",
        "a.sum(0, true)",
        "a.sum('0')",
        "a.sum(NaN)",
        "a.sort(0, { descending: 1 })",
        "a.topk(-1)",
        "a.topk(1.5)",
        "a.slice([0, 1, 0])",
        "a.slice('a:b')",
        "a.slice('...', '...')",
        "a.squeeze(0)",
        "a.slidingWindow(4)",
        "a.slidingWindow(2, { step: 0 })",
        "a.pad(-1)",
        "a.pad(1, { mode: 'mirror' })",
        "a.tile([-1])",
        "a.cast('i32').pow(-1)",
        "a.cast('i32').add(2 ** 40)",
        "a.cast('u8').sub(-1)",
        "a.cast('i64').add(2n ** 63n)",
        "a.bitcast('f64')",
        "lib.concat([])",
        "lib.concat([a, 1])",
        "lib.zeros([-1])",
        "lib.zeros([1.5])",
        "lib.arange(0, 5, 0)",
        "lib.arange(NaN)",
        "lib.linspace(0, 1, -1)",
        "lib.eye(-1)",
        "lib.full([1], 300, { dtype: 'u8' })",
    ],
    LimitExceeded=[
        "lib.zeros(Array(17).fill(1))",
        "a.reshape([2, 3, ...Array(14).fill(1)]).unsqueeze(0)",
        "lib.arange(2 ** 31)",
        "a.pad(2 ** 30)",
        "a.tile([2 ** 30, 1])",
    ],
)


def refusals():
    a, b = np.ones((2, 3), "f4"), np.ones((4, 5), "f4")
    for error, calls in REFUSED.items():
        for code in calls:
            case("errors", code, [a, b], error=error)
    case("errors", "a.pow(a)", [np.array([2, -1], "i4")], error="InvalidArgument", when="run")


def bad_scatters():
    inputs = [np.ones((2, 3), "f4"), np.array([0, 1], "i4"), np.ones((2, 3), "f4")]
    good = dict(
        updateWindowDims=[1], insertedWindowDims=[0], scatterDimsToOperandDims=[0], indexVectorDim=1
    )
    for change in [
        dict(updateWindowDims=[2]),
        dict(updateWindowDims=[0]),
        dict(updateWindowDims=[]),
        dict(insertedWindowDims=[2]),
        dict(insertedWindowDims=[0, 0]),
        dict(scatterDimsToOperandDims=[2]),
        dict(scatterDimsToOperandDims=[0, 1]),
        dict(indexVectorDim=2),
        dict(indexVectorDim=-1),
    ]:
        case("index", f"a.scatter(b, c, {js(good | change)})", inputs, error="InvalidSpec")
    case(
        "index",
        f"a.scatter(b, c, {js(good)}, {{ combine: 'sum' }})",
        inputs,
        error="InvalidArgument",
    )
    case("index", "b.add(1).oneHot(2)", inputs, error="IndexOutOfBounds", when="run")
    case(
        "index",
        "a.takeAlong(b.add(2).unsqueeze(1), 1)",
        inputs,
        error="IndexOutOfBounds",
        when="run",
    )


WRITERS = [errors, refusals, bad_scatters]
