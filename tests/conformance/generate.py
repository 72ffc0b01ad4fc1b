"""Writes conformance cases, with NumPy 2's answers, as gzipped JSON lines. Needs numpy, scipy, mpmath and ml_dtypes."""

import argparse
import gzip

import numpy as np
from generator import (
    bf16,
    cases,
    casts,
    complex_numbers,
    composed_functions,
    convolution,
    creation,
    einsum,
    elementwise,
    errors,
    everyday,
    filtering,
    fourier,
    functions,
    gradients,
    indexing,
    layout,
    linalg,
    matrix_functions,
    ordering,
    products,
    reductions,
    sampling,
    statistics,
    subscripts,
    symbolic,
    u128,
)

TOPICS = [
    creation,
    layout,
    elementwise,
    functions,
    casts,
    reductions,
    products,
    ordering,
    indexing,
    u128,
    symbolic,
    errors,
    gradients,
    convolution,
    einsum,
    linalg,
    matrix_functions,
    fourier,
    statistics,
    subscripts,
    complex_numbers,
    bf16,
    composed_functions,
    everyday,
    filtering,
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("out", help="a .jsonl.gz file")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--long", action="store_true", help="cross block and thread boundaries")
parser.add_argument("--topics", help="only these, with commas between")
args = parser.parse_args()

sampling.configure(args.seed, args.long)
with np.errstate(all="ignore"):
    for topic in TOPICS:
        if args.topics and topic.__name__.split(".")[-1] not in args.topics.split(","):
            continue
        for write in topic.WRITERS:
            write()
with gzip.GzipFile(args.out, "wb", mtime=0) as out:
    out.write(
        "".join(cases.js(entry, separators=(",", ":")) + "\n" for entry in cases.recorded).encode()
    )
print(f"{len(cases.recorded)} cases from NumPy {np.__version__}")
