"""Inputs and checksums that inputs.mjs computes too."""

import math

import numpy as np


def random(shape, seed):
    """Numbers in [0, 1) from a hash of each position, so that JavaScript can make the same ones."""
    bits = np.arange(1, math.prod(shape) + 1, dtype=np.uint32) * 0x9E3779B1 + seed
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6B
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35
    return ((bits ^ (bits >> 16)) / 2**32).reshape(shape)


def checksum(arrays):
    """A sum of magnitudes that is weighted by position, so that a misplaced element changes it."""
    return sum(float(np.abs(x.ravel()) @ (1.0 + np.arange(x.size) % 7)) for x in arrays)
