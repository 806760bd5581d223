"""Ops that torch-mlir lowers wrongly or not at all, on the values where it shows."""

from math import inf, nan

import numpy as np
import pytest
import torch
from torch.nn import functional as F

import lockstep

EDGES = torch.tensor(
    [
        [0.0, -0.0, 1, -1, 2.5, -2.5, 0.1, -0.5],
        [nan, inf, -inf, 100, -100, 1e-8, 3, 3],
        [3, 3, nan, nan, -inf, -inf, 1e-3, 30],
    ]
)
WHOLE = torch.tensor([[0, 1, -1, 7, -7, 100, -128, 127], [3, -3, 2, -2, 5, -5, 9, 9]])
IMAGE = torch.randn(2, 4, 5, 6, generator=torch.Generator().manual_seed(0))
PLACES = torch.tensor([[2, 0, 2], [1, 1, 3]])


def edge_values(x):
    return [
        *(
            x.reciprocal(),
            x.isfinite(),
            x == x,
            x > 0.1,
            x // 0.1,
            x.fmod(2),
            x.copysign(-x.abs())[0],
        ),
        *(
            x.clamp(-1, 1),
            F.relu6(x),
            x.maximum(x.flip(0)),
            x.fmin(x.flip(1)),
            x.logaddexp(x.flip(0)),
        ),
        *(F.gelu(x[0], approximate="tanh"), x**3, x**-0.5, x.hypot(x.flip(1))),
        *(x.max(1), x.argmin(), x.cummax(1), x.median(1).values, x.topk(3).values),
        *(
            x.sort(stable=True),
            x[:, :7].sort(stable=True, descending=True),
            x.sort(dim=0, stable=True),
        ),
    ]


def integers(x):
    return [
        *(-x, x.abs(), x // 3, x % 3, x.fmod(3), x / 2, x**5, x | 1, x >> (x & 3), x > 2.5, x >= 5),
        *(x.sum(1), x.max(1), x.any(1), x.all(), x.sort(stable=True), x.cumsum(1), x @ x.T),
        *(100 // (x | 1), 2.5 // (x | 1)),
        *((x.long() * 2**55 + 1) // 3, (x > 0).sort(stable=True), x.float().abs().byte()),
        *(torch.isin(x, x[1, :3]), torch.searchsorted(x[0].sort().values, x)),
    ]


def writes(x):
    x, masked, halved = x[0, 0], x.clone(), x.clone()
    masked[masked < 0] = 2
    halved[:, 1, ::2] /= 2
    return [
        *(masked, halved, x.masked_scatter(x > 0, x * 2)),
        *(x.scatter(-1, PLACES[:, 1:] + torch.tensor([0, 1]), x), x.scatter_add(-1, PLACES, x)),
        x.index_put((PLACES[0] - 3,), x[:3], accumulate=True),
        x.index_copy(1, torch.tensor([4, 1]), x[:, :2]),
    ]


def moves_and_scans(x):
    return [
        *(
            F.pad(x, (1, 2, 2, 1), "circular"),
            F.pad(x, (-1, 2)),
            x.roll(7),
            x.roll((1, -2), (1, 3)),
        ),
        *(x.as_strided((3, 4), (2, 5), 1), x.take(PLACES), torch.cat([x[:0], x.long()])),
        *(
            x.cumsum(2),
            x.cumprod(3),
            x.logcumsumexp(1),
            x.var(1),
            x.kthvalue(2),
            torch.cdist(x, x, 1),
        ),
        torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,)),
    ]


def windows(x):
    return [
        F.avg_pool2d(x, 3, 2, 1, ceil_mode=True),
        F.avg_pool2d(x[0], 2, 2, 1, ceil_mode=True, count_include_pad=False),
        F.max_pool2d(x, 3, 2, 1, ceil_mode=True, return_indices=True),
        *(
            F.max_pool2d(x[0], 2),
            F.adaptive_max_pool2d(x, (2, 4)),
            F.adaptive_avg_pool2d(x, (2, 4)),
        ),
        F.adaptive_avg_pool2d(x.contiguous(memory_format=torch.channels_last), 1),
        F.conv_transpose2d(x, x[0, :, None, :3, :2], None, 2, 1, 1, groups=4),
        F.interpolate(x, (3, 4), mode="bicubic", antialias=True),
        *(
            F.group_norm(x, 2, x[0, :, 0, 0]),
            F.rms_norm(x, (6,)),
            F.cosine_similarity(x, x.flip(0)),
        ),
    ]


def attention(x):
    hides_a_row = x[0, 0, :, :5] > torch.tensor([[9], [0], [0], [0], [0]])
    return [
        F.scaled_dot_product_attention(x, x, x, hides_a_row),
        F.scaled_dot_product_attention(x, x[:, :2], x[:, 2:], is_causal=True, enable_gqa=True),
    ]


@pytest.mark.parametrize(
    ("function", "x"),
    [
        (edge_values, EDGES),
        (integers, WHOLE),
        (integers, WHOLE.to(torch.uint8)),
        (writes, IMAGE),
        (moves_and_scans, IMAGE),
        (windows, IMAGE),
        (attention, IMAGE),
    ],
)
def test_ops_compute_what_pytorch_does(function, x):
    program = lockstep.from_torch(function, (x,))
    expected = torch.utils._pytree.tree_leaves(function(x))
    for path in ("interp", "x86"):
        outputs = lockstep.run(program, path=path).outputs
        for position, (actual, wanted) in enumerate(zip(outputs, expected, strict=True)):
            actual, wanted, which = np.asarray(actual), wanted.numpy(), f"{path}, output {position}"
            if wanted.dtype.kind == "f":
                np.testing.assert_allclose(actual, wanted, 1e-5, 2e-6, err_msg=which, strict=True)
            else:
                np.testing.assert_array_equal(actual.view(wanted.dtype), wanted, which, strict=True)
