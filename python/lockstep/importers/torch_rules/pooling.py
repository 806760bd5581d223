"""Pooling, in the forms that torch-mlir has no right lowering for."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ..torch_widening import wide
from . import Rules

aten = torch.ops.aten
rules = Rules()


def _per_axis(values: Sequence[int], axes: int) -> list[int]:
    return list(values) * (axes // len(values))


def _average(
    axes: int,
    x: Tensor,
    kernel: Sequence[int],
    stride: Sequence[int] = (),
    padding: Sequence[int] = (0,),
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Any:
    """Leaves torch-mlir only batches of whole windows."""
    pool = aten.avg_pool2d if axes == 2 else aten.avg_pool3d
    if x.dim() == axes + 1:
        return pool(
            x[None], kernel, stride, padding, ceil_mode, count_include_pad, divisor_override
        )[0]
    if not (any(padding) or ceil_mode or divisor_override) and len(kernel) == len(stride) == axes:
        return NotImplemented
    kernel, stride, padding = (
        _per_axis(each, axes) for each in (kernel, stride or kernel, padding)
    )
    pads, overhangs = [], []
    for extent, size, step, pad in reversed(
        list(zip(x.shape[2:], kernel, stride, padding, strict=True))
    ):
        steps = (extent + 2 * pad - size + (step - 1) * ceil_mode) // step
        steps -= steps * step >= extent + pad
        pads += [pad, pad]
        overhangs += [0, steps * step + size - extent - 2 * pad]

    def averaged(padded: Tensor) -> Any:
        return pool(functional.pad(padded, overhangs), kernel, stride, [0] * axes)

    whole = averaged(functional.pad(wide(x), pads))
    if divisor_override:
        return (whole * (math.prod(kernel) / divisor_override)).to(x.dtype)
    counted = functional.pad(
        torch.ones(1, 1, *x.shape[2:], dtype=whole.dtype), pads, value=float(count_include_pad)
    )
    return (whole / averaged(counted)).to(x.dtype)


@rules.of(aten.avg_pool2d.default)
def _average_2d(*args: Any, **kwargs: Any) -> Any:
    return _average(2, *args, **kwargs)


@rules.of(aten.avg_pool3d.default)
def _average_3d(*args: Any, **kwargs: Any) -> Any:
    return _average(3, *args, **kwargs)


def _best_in_windows(
    x: Tensor, windows: Sequence[Sequence[Sequence[int]]]
) -> tuple[Tensor, Tensor]:
    """The maxima and their flat places. `windows` gives, by axis, the places in each window."""
    axes = len(windows)
    places = torch.zeros([1] * 2 * axes, dtype=torch.int64)
    for axis, along in enumerate(windows):
        longest = max(map(len, along))
        table = torch.tensor(
            [[*window, *[window[-1]] * (longest - len(window))] for window in along]
        )
        shape = [1] * 2 * axes
        shape[axis], shape[axes + axis] = table.shape
        places = places * x.size(axis - axes) + table.reshape(shape)
    places = places.flatten(axes)
    candidates = x.flatten(-axes)[..., places]
    best, which = candidates.max(-1, keepdim=True)
    return best.squeeze(-1), places.expand(candidates.shape).gather(-1, which).squeeze(-1)


@rules.of(aten.adaptive_max_pool2d.default, aten.adaptive_max_pool3d.default)
def _adaptive_max(x: Tensor, size: Sequence[int]) -> tuple[Tensor, Tensor]:
    windows = [
        [range(each * extent // count, -(-(each + 1) * extent // count)) for each in range(count)]
        for extent, count in zip(x.shape[-len(size) :], size, strict=True)
    ]
    return _best_in_windows(x, windows)


def max_with_indices(
    axes: int,
    x: Tensor,
    kernel: Sequence[int],
    stride: Sequence[int] = (),
    padding: Sequence[int] = (0,),
    dilation: Sequence[int] = (1,),
    ceil_mode: bool = False,
) -> tuple[Tensor, Tensor]:
    settings = (_per_axis(each, axes) for each in (kernel, stride or kernel, padding, dilation))
    windows = []
    for extent, size, step, pad, gap in zip(x.shape[-axes:], *settings, strict=True):
        span = (size - 1) * gap + 1
        end = min(extent, extent + pad - span + 1 + (step - 1) * ceil_mode)
        windows.append(
            [
                [at for at in range(start, start + span, gap) if 0 <= at < extent]
                for start in range(-pad, end, step)
            ]
        )
    return _best_in_windows(x, windows)


@rules.of(aten.max_pool2d_with_indices.default)
def _max_2d(x: Tensor, *args: Any, **kwargs: Any) -> Any:
    return max_with_indices(2, x, *args, **kwargs) if x.dim() == 3 else NotImplemented


@rules.of(aten.max_pool3d_with_indices.default)
def _max_3d(x: Tensor, *args: Any, **kwargs: Any) -> Any:
    return max_with_indices(3, x, *args, **kwargs) if x.dim() == 4 else NotImplemented
