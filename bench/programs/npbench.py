"""The programs of npbench.mjs, for NumPy."""

import numpy as np
from inputs import random

MID, NEXT, PREVIOUS = np.s_[1:-1], np.s_[2:], np.s_[:-2]


def jacobi_2d():
    start = random([350, 350], 1)

    def run():
        a = start.copy()
        for _ in range(160):
            a[MID, MID] = 0.2 * (a[MID, MID] + a[MID, PREVIOUS] + a[MID, NEXT] + a[NEXT, MID] + a[PREVIOUS, MID])
        return [a]

    return run


def hdiff():
    field = random([132, 132, 160], 1)
    coefficient = random([128, 128, 160], 2)

    def limited(flux, slope):
        return np.where(flux * slope > 0, 0, flux)

    def run():
        around = field[NEXT, MID] + field[PREVIOUS, MID] + field[MID, NEXT] + field[MID, PREVIOUS]
        laplacian = 4 * field[MID, MID] - around
        down = limited(laplacian[1:, MID] - laplacian[:-1, MID], field[2:-1, 2:-2] - field[1:-2, 2:-2])
        across = limited(laplacian[MID, 1:] - laplacian[MID, :-1], field[2:-2, 2:-1] - field[2:-2, 1:-2])
        return [field[2:-2, 2:-2] - coefficient * (down[1:] - down[:-1] + across[:, 1:] - across[:, :-1])]

    return run


def nbody():
    n, dt, softening = 200, 0.001, 0.1
    mass = random([n, 1], 1) / n
    start = [random([n, 3], 2), random([n, 3], 3)]

    def accelerations(position):
        dx, dy, dz = (x - x[:, None] for x in position.T)
        weight = (dx**2 + dy**2 + dz**2 + softening**2) ** -1.5
        return np.hstack([(d * weight) @ mass for d in (dx, dy, dz)])

    def run():
        position, velocity = (x.copy() for x in start)
        for _ in range(80):
            velocity += accelerations(position) * dt
            position += velocity * dt
        return [position, velocity]

    return run


def mandelbrot():
    n = 256
    c_re = np.arange(n) * (3 / n) - 2.25
    c_im = (np.arange(n) * (2.5 / n) - 1.25)[:, None]

    # Real and imaginary parts, since a complex product may be fused, which changes the counts.
    def run():
        re, im = np.zeros((2, n, n))
        count = np.zeros((n, n), np.int32)
        for step in range(150):
            inside = re**2 + im**2 < 4
            re, im = np.where(inside, re**2 - im**2 + c_re, re), np.where(inside, re * im * 2 + c_im, im)
            count[inside] = step
        return [count]

    return run


def arc_distance():
    theta1, phi1, theta2, phi2 = (random([1_000_000], seed) for seed in (1, 2, 3, 4))

    def run():
        h = np.sin((theta2 - theta1) / 2) ** 2 + np.cos(theta1) * np.cos(theta2) * np.sin((phi2 - phi1) / 2) ** 2
        return [2 * np.arctan2(np.sqrt(h), np.sqrt(1 - h))]

    return run


def azimint_hist():
    data, radius = (random([1_000_000], seed) for seed in (1, 2))
    return lambda: [np.histogram(radius, 1000, weights=data)[0] / np.histogram(radius, 1000)[0]]


def covariance():
    rows, n = 700, 600
    data = random([rows, n], 1)

    def run():
        centred = data - data.mean(0)
        result = np.zeros((n, n))
        for i in range(n):
            result[i, i:] = result[i:, i] = centred[:, i] @ centred[:, i:] / (rows - 1)
        return [result]

    return run


def floyd_warshall():
    n = 400
    start = (random([n, n], 1) * 1000 + 1).astype(np.int32)

    def run():
        path = start
        for k in range(n):
            path = np.minimum(path, path[:, k : k + 1] + path[k])
        return [path]

    return run


def cholesky():
    n = 200
    start = random([n, n], 1) + n * np.eye(n)

    def run():
        a = start.copy()
        for i in range(n):
            for j in range(i):
                a[i, j] = (a[i, j] - a[i, :j] @ a[j, :j]) / a[j, j]
            a[i, i] = np.sqrt(a[i, i] - a[i, :i] @ a[i, :i])
        return [a]

    return run


def trisolv():
    n = 4000
    lower = random([n, n], 1) + n * np.eye(n)
    b = random([n], 2)

    def run():
        x = np.zeros(n)
        for i in range(n):
            x[i] = (b[i] - lower[i, :i] @ x[:i]) / lower[i, i]
        return [x]

    return run


def spmv():
    n = 10_000
    starts = [0, *np.cumsum(1 + (random([n], 1) * 32).astype(int)).tolist()]
    columns = (random([starts[n]], 2) * n).astype(np.int32)
    values, x = random([starts[n]], 3), random([n], 4)

    def run():
        y = np.empty(n)
        for i in range(n):
            row = slice(starts[i], starts[i + 1])
            y[i] = values[row] @ x[columns[row]]
        return [y]

    return run


def softmax():
    x = random([16, 16, 192, 192], 1).astype(np.float32)

    def run():
        exponentials = np.exp(x - x.max(-1, keepdims=True))
        return [exponentials / exponentials.sum(-1, keepdims=True)]

    return run
