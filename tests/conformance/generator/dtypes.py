"""The dtypes in NumPy's terms, and the rules for result dtypes and rounding error."""

import math

import ml_dtypes
import numpy as np

CODES = dict(
    bool="?",
    i8="i1",
    i16="i2",
    i32="i4",
    i64="i8",
    u8="u1",
    u16="u2",
    u32="u4",
    u64="u8",
    f16="f2",
    f32="f4",
    f64="f8",
)
TYPES = {name: np.dtype(code) for name, code in CODES.items()}
# NumPy has no u128, so its values are Python integers.
U128 = np.dtype(object)
# These have topics of their own.
BF16 = np.dtype(ml_dtypes.bfloat16)
COMPLEX = dict(c64=np.dtype("c8"), c128=np.dtype("c16"))
NAME_OF = {dtype: name for name, dtype in (TYPES | COMPLEX).items()} | {U128: "u128", BF16: "bf16"}
FLOATS = ["f16", "f32", "f64"]
INTS = [name for name in TYPES if name[0] in "iu"]
NUMBERS = INTS + FLOATS


def float_type(x):
    return x.dtype if x.dtype.kind == "f" else TYPES["f64"]


def sum_type(x):
    return TYPES["i32"] if x.dtype.kind == "b" else x.sum().dtype


def wide(x):
    return x.astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)


def wrap128(x):
    return np.array(x % 2**128, U128)


def sum_error(magnitude, dtype, count):
    """A bound that any pairwise or blocked summation meets."""
    eps = np.finfo(np.float64 if dtype == np.float64 else np.float32).eps
    return (8 + 2 * math.log2(max(count, 1))) * eps * np.max(magnitude, initial=0)
