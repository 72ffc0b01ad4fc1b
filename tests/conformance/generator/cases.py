"""Records cases, in the form that ../check.mjs reads."""

import json
import math
import re

import numpy as np

from .dtypes import COMPLEX, FLOATS, NAME_OF

js = json.dumps
recorded = []

# These choose among equal values, and NumPy's choice between 0 and -0 depends on the processor.
CHOOSES = re.compile(r"\.(maximum|minimum|relu|max|min|cummax|cummin|unique|uniqueAll|median|quantile)\(")


def encode(x):
    x = np.asarray(x)
    name, data = NAME_OF[x.dtype], x.ravel().tolist()
    if name in COMPLEX:
        data = [part for z in data for part in (z.real, z.imag)]
    if name in (*FLOATS, *COMPLEX, "bf16"):
        spell = lambda v: "NaN" if math.isnan(v) else "Infinity" if v > 0 else "-Infinity"
        data = [v if math.isfinite(v) else spell(v) for v in data]
    elif name in ("i64", "u64", "u128"):
        data = [str(v) for v in data]
    return dict(dtype=name, shape=x.shape, data=data)


def case(
    group,
    code,
    inputs,
    expected=None,
    ulps=0,
    atol=0.0,
    error=None,
    when="build",
    runs_at_once=False,
    either_zero=False,
):
    """`code` is JavaScript over the inputs a, b and c. `expected` is an array or a list of them."""
    entry = dict(id=f"{group}/{len(recorded)}", code=code, inputs=[encode(x) for x in inputs])
    if error:
        entry.update(error=error, when=when)
    else:
        outputs = expected if isinstance(expected, list) else [expected]
        entry.update(outputs=[encode(x) for x in outputs], ulps=ulps, atol=float(atol))
        if either_zero or CHOOSES.search(code):
            entry.update(eitherZero=True)
    if runs_at_once:
        entry.update(runsAtOnce=True)
    recorded.append(entry)
