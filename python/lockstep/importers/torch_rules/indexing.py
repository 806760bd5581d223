"""Ops that move elements."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from . import Rule, Rules

aten = torch.ops.aten
rules = Rules()


@rules.of(aten.cat.default)
def _cat(tensors: Sequence[Tensor], dim: int = 0) -> Any:
    """Drops empty tensors, such as a cache before its first token, and promotes the rest."""
    dtype = functools.reduce(torch.promote_types, (tensor.dtype for tensor in tensors))
    kept = [tensor.to(dtype) for tensor in tensors if tensor.numel()]
    if len(kept) == 1:
        return kept[0].clone(memory_format=torch.contiguous_format)
    unchanged = len(kept) == len(tensors) and all(tensor.dtype == dtype for tensor in tensors)
    return NotImplemented if unchanged or not kept else torch.cat(kept, dim)


@rules.of(aten.roll.default)
def _roll(x: Tensor, shifts: Sequence[int], dims: Sequence[int] = ()) -> Tensor:
    if not dims:
        return _roll(x.flatten(), shifts, [0]).reshape(x.shape)
    for shift, dim in zip(shifts, dims, strict=True):
        moved = shift % max(1, x.size(dim))
        x = torch.cat(x.tensor_split([x.size(dim) - moved], dim)[::-1], dim)
    return x


@rules.of(aten.as_strided.default)
def _as_strided(
    x: Tensor, size: Sequence[int], stride: Sequence[int], offset: int | None = None
) -> Tensor:
    """Gathers from `x`, laid out as it is in memory."""
    memory = x.permute(sorted(range(x.dim()), key=x.stride, reverse=True))
    first = 0 if offset is None else offset - int(x.storage_offset())
    last = first + sum((extent - 1) * step for extent, step in zip(size, stride, strict=True))
    if not memory.is_contiguous() or first < 0 or last >= x.numel():
        raise ValueError("it may read memory that is no part of its operand")
    if all(
        extent == 1 or stride[axis] == math.prod(size[axis + 1 :])
        for axis, extent in enumerate(size)
    ):
        return memory.flatten()[first : last + 1].reshape(size)
    places = torch.full((), first)
    for extent, step in zip(size, stride, strict=True):
        places = places.unsqueeze(-1) + torch.arange(extent) * step
    return memory.flatten()[places]


@rules.of(aten.masked_scatter.default)
def _masked_scatter(x: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    x, mask = torch.broadcast_tensors(x, mask)  # type: ignore[no-untyped-call]
    places = (mask.flatten().long().cumsum(0) - 1).clamp(min=0)
    return torch.where(mask, source.flatten()[places].reshape(x.shape), x)


@rules.of(aten.index_put.default)
def _index_put(
    x: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False
) -> Any:
    """`x[mask] = value` needs no list of places, whose length would depend on the mask."""
    given = [(axis, index) for axis, index in enumerate(indices) if index is not None]
    if all(index.dtype != torch.bool for _, index in given):
        return NotImplemented
    axis, mask = given[0]
    trailing = x.dim() - axis - mask.dim()
    if len(given) > 1 or math.prod(values.shape[: max(0, values.dim() - trailing)]) != 1:
        raise ValueError(
            "the shape of what it writes depends on a tensor's values; use torch.where"
        )
    mask = mask.reshape(*mask.shape, *[1] * trailing) if trailing else mask
    values = values.reshape(values.shape[max(0, values.dim() - trailing) :]).to(x.dtype)
    return torch.where(mask, x + values if accumulate else values, x)


@rules.of(aten.take.default)
def _take(x: Tensor, index: Tensor) -> Tensor:
    return x.flatten()[index.flatten()].reshape(index.shape)


@rules.of(aten.constant_pad_nd.default)
def _pad(x: Tensor, pads: Sequence[int], value: float = 0) -> Any:
    """Negative padding cuts, which tensor.pad does not."""
    if all(pad >= 0 for pad in pads):
        return NotImplemented
    x = aten.constant_pad_nd(x, [max(pad, 0) for pad in pads], value)
    for axis, (before, after) in enumerate(zip(pads[::2], pads[1::2], strict=True), 1):
        x = x.narrow(-axis, -min(before, 0), x.size(-axis) + min(before, 0) + min(after, 0))
    return x


@rules.of(aten.scatter_add.default)
def _scatter_add(x: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    return x.scatter_reduce(dim, index, source, "sum")


@rules.of(aten.scatter.reduce, aten.scatter.value_reduce)
def _scatter_combining(
    x: Tensor, dim: int, index: Tensor, source: Tensor | float, *, reduce: str
) -> Tensor:
    if not isinstance(source, Tensor):
        source = x.new_full(index.shape, source)
    return x.scatter_reduce(dim, index, source, {"add": "sum", "multiply": "prod"}[reduce])


@rules.of(aten.detach_.default)
def _detach(x: Tensor) -> Tensor:
    return x


def _with_positive_axis(op: Rule, x: Tensor, dim: int, *args: Any, **kwargs: Any) -> Any:
    return op(x, dim + max(1, x.dim()), *args, **kwargs) if dim < 0 else NotImplemented


# torch-mlir crashes on a negative axis in these.
for _op in (aten.scatter.src, aten.scatter.value, aten.scatter_reduce.two):
    rules[_op] = functools.partial(_with_positive_axis, _op)
