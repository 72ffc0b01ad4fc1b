"""Code that passes its inputs' sizes on, which are symbols in the symbolic mode."""

import numpy as np

from .cases import case
from .sampling import pick, settings, values


def sizes():
    for name in ["f32", "i64", "u16"]:
        m, n = pick([4, 5, 6]), pick([1031, 4099] if settings.long else [7, 9, 16])
        a = values(name, (m, n), edges=False)
        replaced = a.copy()
        replaced[1:, -1] = 9
        sliding = np.lib.stride_tricks.sliding_window_view
        for code, expected in [
            ("a.reshape([-1])", a.reshape(-1)),
            ("a.transpose().reshape([a.shape[0], -1])", a.T.reshape(m, -1)),
            ("a.asContiguous().view([a.shape[1], a.shape[0]])", a.reshape(n, m)),
            (
                "lib.concat([a, a.slice('1:')]).reshape([-1, a.shape[1]])",
                np.concatenate([a, a[1:]]),
            ),
            ("lib.stack([a, a.flip()], 1)", np.stack([a, a[::-1, ::-1]], 1)),
            ("[a.slice('1:-1', '::3'), a.slice(-1, '::-2')]", [a[1:-1, ::3], a[-1, ::-2]]),
            ("a.slice(null, [0, a.shape[0]])", a[:, :m]),
            ("a.slice(0).broadcast([2, ...a.shape])", np.broadcast_to(a[0], (2, m, n))),
            ("a.slidingWindow(3, { step: 2 }).max(-1)", sliding(a, 3, 1)[:, ::2].max(-1)),
            ("a.slidingWindow(a.shape[0])", sliding(a, m, 1)),
            (
                "[a.pad([1, 2]), a.pad(2, { mode: 'reflect' })]",
                [np.pad(a, (1, 2)), np.pad(a, 2, "reflect")],
            ),
            ("a.tile([2, a.shape[0]])", np.tile(a, (2, m))),
            ("a.withSlice(['1:', -1], 9)", replaced),
            ("[a.mul(a.shape[0]), a.div(a.size)]", [a * m, a / a.size]),
            ("a.topk(a.shape[0])", np.sort(a)[:, ::-1][:, :m]),
            (
                "[lib.arange(1, a.shape[1], 2), lib.linspace(0, 1, a.shape[1])]",
                [np.arange(1.0, n, 2), np.linspace(0, 1, n)],
            ),
            (
                "[lib.eye(a.shape[0]), lib.full(a.shape, a.shape[1])]",
                [np.eye(m), np.full((m, n), float(n))],
            ),
            ("lib.tensor([...a.shape, 3], { dtype: 'i64' })", np.array([m, n, 3])),
            ("a.argmax(0).oneHot(a.shape[0])", np.eye(m)[a.argmax(0)]),
        ]:
            case("symbolic", code, [a], expected)


WRITERS = [sizes]
