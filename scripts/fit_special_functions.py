"""Prints the coefficients in js/ops/special-functions.ts. Needs mpmath.

Each polynomial is a function's Chebyshev series for t from -1 to 1, cut off where it falls below
the rounding of f64. Coefficients are rounded from the highest down, and the lower ones make up for
it, so that few digits are needed.
"""

import mpmath as mp

mp.mp.dps = 50
NODES = [mp.pi * (k + 0.5) / 64 for k in range(64)]
TOLERANCE = mp.mpf(10) ** -17
DIGAMMA_ROOT = mp.findroot(mp.digamma, 1.5)


def scaled_erfc(t):
    x = 4 * (1 + t) / (1 - t)
    return mp.erfc(x) * mp.exp(x * x) * (1 + 2 * x)


def erf_inv_over_x(t):
    x = mp.sqrt(-mp.expm1(-8 * mp.expm1((t + 1) / mp.mpf(1.17))))
    return mp.erfinv(x) / x


def lgamma_over_roots(t):
    z = mp.exp((t + 1) / mp.mpf(0.8))
    return mp.loggamma(z) * z / (z - 1) / (z - 2)


def digamma_over_root(t):
    z = mp.exp((t + 1) / mp.mpf(0.8))
    return mp.digamma(z) * z / (z - DIGAMMA_ROOT)


def fit(function):
    rest = [function(mp.cos(angle)) for angle in NODES]
    coefficients = []
    for degree in reversed(range(len(NODES))):
        term = 2 * mp.fdot(rest, [mp.cos(degree * angle) for angle in NODES]) / len(NODES)
        if not coefficients and abs(term) < 5 * TOLERANCE:
            continue
        leading = mp.mpf(2) ** (degree - 1)
        places = int(-mp.floor(mp.log10(8 * TOLERANCE * leading)))
        coefficient = float(mp.nint(term * leading * 10**places) / 10**places)
        rest = [y - coefficient * mp.cos(angle) ** degree for y, angle in zip(rest, NODES)]
        coefficients.append(coefficient)
    return coefficients


for name, function in [
    ("ERFC", scaled_erfc),
    ("ERF_INV", erf_inv_over_x),
    ("LGAMMA", lgamma_over_roots),
    ("DIGAMMA", digamma_over_root),
]:
    print(f"const {name} = {fit(function)};")
high = float(DIGAMMA_ROOT)
print(f"const DIGAMMA_ROOT = {[high, float(mp.nstr(DIGAMMA_ROOT - high, 16))]};")
