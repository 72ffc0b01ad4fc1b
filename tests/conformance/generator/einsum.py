"""Einstein summation, on small whole numbers, whose sums are exact in any order."""

import numpy as np

from .cases import case, js
from .dtypes import TYPES
from .sampling import pick, rng

SPECS = """
    ij->ji  ij  ji  ii  ii->i  iij->ji  iji->j  iii  ij->  ij->j  Ba  i,i  i,j  i,i->i  ,ij  ij,ij->
    ij,jk  ij,jk->ki  ij,kj->ik  ij,j  i,ij  ij,ij->i  ij,ji->ij  bij,bjk->bik  bij,bjk->kbi
    bij,jk->bik  ijk,jil->kl  ijk,jl->il  iij,jk  ij,kl->ikjl  bhqd,bhkd->bhqk  ij,jk,kl  ij,kl,jk->li
    i,ij,j  ij,ij,ij->j  ia,ja,ka->ijk  ij,jk,ki
"""
ELLIPSES = [
    ("...ij,...jk", (2, 1, 3, 4), (5, 4, 2)),
    ("...ij,jk->...ki", (3, 4), (4, 2)),
    ("i...->...", (3, 4, 2)),
    ("i...i", (3, 4, 3)),
    ("...,...", (3, 1), (4,)),
    ("a...,...b->b...a", (2, 3), (4, 3, 5)),
    ("ij,ij->i", (3, 1), (3, 4)),
    ("ij,jk", (1, 1), (4, 2)),
    ("ij,jk", (2, 0), (0, 3)),
    ("ij , jk -> ik", (0, 2), (2, 3)),
]


def call(spec, count):
    return f"lib.einsum({js(spec)}, {', '.join('abc'[:count])})"


def einsum_case(spec, shapes, names):
    operands = [np.asarray(rng.integers(0, 3, s)).astype(TYPES[n]) for s, n in zip(shapes, names)]
    case("einsum", call(spec, len(shapes)), operands, np.asarray(np.einsum(spec, *operands)))


def shapes_for(spec):
    sizes = {label: pick([1, 2, 3, 4, 5]) for label in sorted(set(spec))}
    return [tuple(sizes[label] for label in term) for term in spec.split("->")[0].split(",")]


def sums():
    for spec in SPECS.split():
        einsum_case(spec, shapes_for(spec), [pick(["f32", "f64"])] * 3)
        einsum_case(spec, shapes_for(spec), [pick(["bool", "u8", "i32", "i64", "f32"]) for _ in "abc"])
    for spec, *shapes in ELLIPSES:
        einsum_case(spec, shapes, ["f64"] * 2)


def refusals():
    operands = [np.ones((2, 3)), np.ones((3, 4))]
    for spec in ["ij", "ijk,jk", "i,jk", "ij,jk->iz", "ij,jk->ii", "i1,jk", "i..j,jk", "ij,jk->i->k"]:
        case("einsum", call(spec, 2), operands, error="InvalidArgument")
    case("einsum", call("...j,jk->k", 2), operands, error="InvalidArgument")
    for spec in ["ij,ij", "ii,jk", "...,..."]:
        case("einsum", call(spec, 2), operands, error="CannotBroadcast")


WRITERS = [sums, refusals]
