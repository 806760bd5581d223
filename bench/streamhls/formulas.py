"""Polybench's kernels and three network blocks, in the sizes at which Stream-HLS ran them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import torch
from torch import Tensor, nn


class Formula(nn.Module):
    def __init__(self, formula: Callable[..., Any]) -> None:
        super().__init__()
        self.formula = formula

    def forward(self, *operands: Tensor) -> Any:
        return self.formula(*operands)


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.out = (nn.Linear(width, width) for _ in range(4))

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = (
            layer(x).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for layer in (self.query, self.key, self.value)
        )
        scores = query @ key.transpose(2, 3) / query.shape[-1] ** 0.5
        result: Tensor = self.out((scores.softmax(-1) @ value).transpose(1, 2).flatten(2))
        return result


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = (
            nn.Sequential(
                nn.Conv2d(channels, channels, 3, padding=1, bias=False), nn.BatchNorm2d(channels)
            )
            for _ in range(2)
        )

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(self.second(torch.relu(self.first(x))) + x)


@dataclass(frozen=True)
class Kernel:
    model: nn.Module
    shapes: list[tuple[int, ...]]
    their_cycles: int
    their_dsp: int


def polybench() -> dict[str, Kernel]:
    """Their figures are RTL co-simulations under a budget of 2,560 DSPs."""
    return {
        "gemm": Kernel(
            Formula(lambda a, b, c: 1.5 * (a @ b) + 1.2 * c),
            [(200, 240), (240, 220), (200, 220)],
            24_051,
            2_552,
        ),
        "2mm": Kernel(
            Formula(lambda a, b, c, d: 1.5 * (a @ b) @ c + 1.2 * d),
            [(180, 210), (210, 190), (190, 220), (180, 220)],
            36_352,
            1_942,
        ),
        "3mm": Kernel(
            Formula(lambda a, b, c, d: (a @ b) @ (c @ d)),
            [(180, 200), (200, 190), (190, 220), (220, 210)],
            49_092,
            2_507,
        ),
        "atax": Kernel(Formula(lambda a, x: a.T @ (a @ x)), [(390, 410), (410,)], 2_180, 1_502),
        "bicg": Kernel(
            Formula(lambda a, r, p: (r @ a, a @ p)), [(410, 390), (410,), (390,)], 1_112, 1_501
        ),
        "gesummv": Kernel(
            Formula(lambda a, b, x: 1.5 * (a @ x) + 1.2 * (b @ x)),
            [(250, 250), (250, 250), (250,)],
            673,
            922,
        ),
        "mvt": Kernel(
            Formula(lambda a, y, z: (a @ y, a.T @ z)), [(400, 400), (400,), (400,)], 667, 2_306
        ),
    }


def networks() -> dict[str, Kernel]:
    feed_forward = nn.Sequential(nn.Linear(128, 256), nn.ReLU(), nn.Linear(256, 128))
    return {
        "attention": Kernel(Attention(128, 8), [(1, 64, 128)], 35_143, 3_216),
        "feed-forward": Kernel(feed_forward, [(1, 512, 128)], 65_997, 2_944),
        "residual": Kernel(Residual(16), [(1, 16, 56, 56)], 2_092_531, 300),
        "7mm": Kernel(
            Formula(lambda *chain: reduce(torch.matmul, chain)), [(64, 64)] * 8, 5_684, 1_568
        ),
    }
