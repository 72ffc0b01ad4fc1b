"""The programs of everyday.mjs, for NumPy."""

import numpy as np
from inputs import random


def lorenz_step(s, dt=0.001):
    def slope(at):
        x, y, z = at
        return np.array([(y - x) * 10, x * (28 - z) - y, x * y - z * (8 / 3)])

    k1 = slope(s)
    k2 = slope(s + k1 * (dt / 2))
    k3 = slope(s + k2 * (dt / 2))
    k4 = slope(s + k3 * dt)
    return s + (k1 + k2 * 2 + k3 * 2 + k4) * (dt / 6)


def lorenz(steps=3000):
    def run():
        s = np.ones(3)
        for _ in range(steps):
            s = lorenz_step(s)
        return [s]

    return run


def lorenz_iterate():
    return lorenz(100_000)


def fill_rows():
    row = random([100], 1)

    def run():
        table = np.zeros((9000, 100))
        for i in range(9000):
            table[i] = row * i
        return [table]

    return run


def lu():
    n = 300
    start = random([n, n], 1) + n * np.eye(n)

    def run():
        a = start.copy()
        for k in range(n - 1):
            a[k + 1 :, k] /= a[k, k]
            a[k + 1 :, k + 1 :] -= a[k + 1 :, k, None] * a[k, k + 1 :]
        return [a]

    return run


def gram_schmidt():
    n = 300
    vectors = random([n, 500], 1)

    def run():
        basis = np.zeros((n, 500))
        for k in range(n):
            rest = vectors[k] - (basis[:k] @ vectors[k]) @ basis[:k]
            basis[k] = rest / np.sqrt(rest @ rest)
        return [basis]

    return run


def conjugate_gradient():
    b = random([20_000], 1)

    def apply(v):
        return v * 2.01 - np.pad(v[1:], (0, 1)) - np.pad(v[:-1], (1, 0))

    def run():
        x, r, p, norm = np.zeros_like(b), b.copy(), b, b @ b
        for _ in range(200):
            applied = apply(p)
            alpha = norm / (p @ applied)
            x += p * alpha
            r -= applied * alpha
            previous, norm = norm, r @ r
            p = r + p * (norm / previous)
        return [x]

    return run


def knapsack():
    weights, values = ((np.floor(random([1000], seed) * 200) + 1).astype(int).tolist() for seed in (1, 2))

    def run():
        best = np.zeros(20_001)
        for weight, value in zip(weights, values):
            best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
        return [best]

    return run


def kmeans():
    points, k = random([20_000, 8], 1), 16

    def run():
        centres = points[:k]
        for _ in range(5):
            labels = ((points[:, None] - centres) ** 2).sum(2).argmin(1)
            centres = np.stack([points[labels == j].mean(0) for j in range(k)])
        return [centres]

    return run


def life():
    start = (random([400, 400], 1) < 0.3).astype(np.uint8)
    shifts = [np.s_[:-2], np.s_[1:-1], np.s_[2:]]

    def run():
        cells = start.copy()
        for _ in range(200):
            parts = [cells[down, across] for down in shifts for across in shifts]
            count = sum(parts[1:], parts[0])
            cells[1:-1, 1:-1] = (count == 3) | ((count == 4) & (parts[4] == 1))
        return [cells]

    return run
