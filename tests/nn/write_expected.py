"""Writes expected.json from PyTorch, in f64. Usage: python tests/nn/write_expected.py"""

import json
import pathlib

import torch
import torch.nn.functional as F
from transformers.models.gptj.modeling_gptj import rotate_every_two
from transformers.models.llama.modeling_llama import rotate_half

torch.set_default_dtype(torch.float64)
x = (torch.arange(24.0) * 1.7).sin().mul(3).reshape(2, 3, 4)
scale, bias = torch.tensor([1, -2, 0.5, 3]), torch.tensor([0.25, 0, -1, 2])
angles = (torch.arange(3.0) + 5)[:, None] * 100 ** -(torch.arange(2.0) / 2)
halves, pairs = torch.cat([angles, angles], -1), angles.repeat_interleave(2, -1)
labels = torch.tensor([[0, 3, 1], [2, 2, 0]])


def trained(make, clip=None):
    w = scale.clone().requires_grad_()
    b = torch.tensor(0.5, requires_grad=True)
    optimizer = make([w, b])
    for _ in range(5):
        optimizer.zero_grad()
        (x @ w + b).square().mean().backward()
        if clip:
            norm = torch.nn.utils.get_total_norm([w.grad, b.grad])
            for leaf in (w, b):
                leaf.grad *= min(1, clip / norm)
        optimizer.step()
    return torch.cat([w, b[None]])


results = {
    'layerNorm': F.layer_norm(x, [4], scale, bias, 0.1),
    'rmsNorm': F.rms_norm(x, [4], scale, 1e-5),
    'gelu': F.gelu(x),
    'approximateGelu': F.gelu(x, approximate='tanh'),
    'silu': F.silu(x),
    'rope': x * halves.cos() + rotate_half(x) * halves.sin(),
    'interleavedRope': x * pairs.cos() + rotate_every_two(x[None])[0] * pairs.sin(),
    'crossEntropy': F.cross_entropy(x.reshape(6, 4), labels.flatten()),
    'softCrossEntropy': F.cross_entropy(x.reshape(6, 4), x.cos().softmax(-1).reshape(6, 4)),
    'sgd': trained(lambda params: torch.optim.SGD(params, 0.01)),
    'momentum': trained(lambda params: torch.optim.SGD(params, 0.01, 0.9)),
    'clipped': trained(lambda params: torch.optim.SGD(params, 0.1), 2),
    'adam': trained(lambda params: torch.optim.Adam(params, 0.1, (0.8, 0.9))),
    'adamW': trained(lambda params: torch.optim.AdamW(params, 0.1, weight_decay=0.2)),
}
flat = {name: value.flatten().tolist() for name, value in results.items()}
pathlib.Path(__file__).with_name('expected.json').write_text(json.dumps(flat))
