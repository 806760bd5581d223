"""Matrix products and convolutions."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..torch_widening import wide
from . import Rules

aten = torch.ops.aten
rules = Rules()


@rules.of(aten.addmm.default)
def _addmm(
    bias: Tensor, left: Tensor, right: Tensor, *, beta: float = 1, alpha: float = 1
) -> Tensor:
    result = torch.mm(wide(left), wide(right))
    if alpha != 1:
        result = result * alpha
    if beta != 0:
        result = result + (wide(bias) if beta == 1 else wide(bias) * beta)
    return result.to(left.dtype)


@rules.of(aten.convolution.default)
def _convolution(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> Any:
    """Transposed and in groups, it is a plain one of the spread input and mirrored weights."""
    if not transposed or groups == 1:
        return NotImplemented
    axes = range(2, x.dim())
    pads: list[int] = []
    for axis in axes:
        step, pad, gap, extra = (
            each[(axis - 2) % len(each)] for each in (stride, padding, dilation, output_padding)
        )
        spread = aten.constant_pad_nd(
            x.unsqueeze(axis + 1), [0, 0] * (x.dim() - axis - 1) + [0, step - 1]
        )
        x = spread.flatten(axis, axis + 1)
        border = gap * (weight.size(axis) - 1) - pad
        pads = [border, border + extra - (step - 1), *pads]
    mirrored = (
        torch.unflatten(weight, 0, (groups, -1)).transpose(1, 2).flatten(0, 1).flip(list(axes))
    )
    ones, zeros = [1] * len(axes), [0] * len(axes)
    return aten.convolution(
        aten.constant_pad_nd(x, pads), mirrored, bias, ones, zeros, dilation, False, zeros, groups
    )
