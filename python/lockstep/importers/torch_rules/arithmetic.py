"""Products, and functions of single elements."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ..torch_halves import wide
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


@rules.of(aten.pow.Tensor_Scalar)
def _pow(x: Tensor, exponent: float) -> Any:
    """The powers for which PyTorch does not call `pow` either."""
    dtype = torch.result_type(x, exponent)
    powers: dict[float, Callable[[Tensor], Tensor]] = {
        2: lambda base: base * base,
        3: lambda base: base * base * base,
        0.5: torch.sqrt,
        -0.5: torch.rsqrt,
        -1: torch.reciprocal,
        -2: lambda base: (base * base).reciprocal(),
    }
    return powers[exponent](wide(x.to(dtype))).to(dtype) if exponent in powers else NotImplemented


@rules.of(aten.signbit.default)
def _signbit(x: Tensor) -> Tensor:
    return (x < 0) | (x.reciprocal() < 0) if x.is_floating_point() else x < 0


@rules.of(aten.fmax.default)
def _fmax(a: Tensor, b: Tensor) -> Tensor:
    return torch.where(a.isnan(), b, torch.where(b.isnan(), a, torch.maximum(a, b)))


@rules.of(aten.fmin.default)
def _fmin(a: Tensor, b: Tensor) -> Tensor:
    return torch.where(a.isnan(), b, torch.where(b.isnan(), a, torch.minimum(a, b)))


@rules.of(aten.hypot.default)
def _hypot(a: Tensor, b: Tensor) -> Tensor:
    large, small = (
        torch.maximum(wide(a).abs(), wide(b).abs()),
        torch.minimum(wide(a).abs(), wide(b).abs()),
    )
    length = torch.where(large == 0, 0, large * (1 + (small / large).square()).sqrt())
    return torch.where(a.isinf() | b.isinf(), math.inf, length).to(torch.result_type(a, b))


@rules.of(torch.ops.prims.convert_element_type.default)
def _convert(x: Tensor, dtype: torch.dtype) -> Any:
    """torch-mlir converts a float to a signed byte, which is undefined from 128 up."""
    return x.long().to(dtype) if x.is_floating_point() and dtype == torch.uint8 else NotImplemented


@rules.of(aten.copysign.Tensor, aten.copysign.Scalar)
def _copysign(x: Tensor, sign: Tensor | float) -> Tensor:
    dtype = (x / sign).dtype
    sign = sign if isinstance(sign, Tensor) else torch.full((), sign)
    return torch.where(sign.signbit(), -x.to(dtype).abs(), x.to(dtype).abs())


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
    """A transposed convolution in groups is a plain one of the spread input with the mirrored weights."""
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
    mirrored = weight.unflatten(0, (groups, -1)).transpose(1, 2).flatten(0, 1).flip(list(axes))
    ones, zeros = [1] * len(axes), [0] * len(axes)
    return aten.convolution(
        aten.constant_pad_nd(x, pads), mirrored, bias, ones, zeros, dilation, False, zeros, groups
    )
