"""Reductions, scans, and what is found by sorting."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ..torch_widening import wide
from . import Rule, Rules

aten = torch.ops.aten
rules = Rules()


@rules.of(aten.var_mean.correction)
def _var_mean(
    x: Tensor,
    dim: Sequence[int] | None = None,
    *,
    correction: float | None = None,
    keepdim: bool = False,
) -> tuple[Tensor, Tensor]:
    """torch-mlir would sum in f64."""
    dim = list(dim or range(x.dim()))
    count = math.prod(x.size(axis) for axis in dim) if x.dim() else 1
    mean = wide(x).sum(dim, keepdim=True) / count
    centred = wide(x) - mean
    divisor: Any = count - (1 if correction is None else correction)
    # Tracing takes a run-time size to be at least 2, and would drop a `max` of numbers.
    if isinstance(count, torch.SymInt):
        divisor = torch.scalar_tensor(divisor, dtype=mean.dtype).clamp(min=0)
    else:
        divisor = max(0, divisor)
    variance = (centred * centred).sum(dim, keepdim) / divisor
    return variance.to(x.dtype), mean.reshape(variance.shape).to(x.dtype)


@rules.of(aten.var.correction)
def _var(x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    return _var_mean(x, *args, **kwargs)[0]


@rules.of(aten.all.default, aten.all.dim, aten.all.dims)
def _all(x: Tensor, dim: int | Sequence[int] | None = None, keepdim: bool = False) -> Tensor:
    none_false = (
        torch.ops.aten.any.dims(x == 0, [dim] if isinstance(dim, int) else dim, keepdim) == 0
    )
    result: Tensor = none_false.to(x.dtype) if x.dtype == torch.uint8 else none_false
    return result


def _first_place(x: Tensor, best: Tensor, dim: int, keepdim: bool) -> Tensor:
    places = torch.arange(x.size(dim)).reshape(-1, *[1] * (x.dim() - 1 - dim % x.dim()))
    return torch.where((x == best) | x.isnan(), places, x.size(dim)).amin(dim, keepdim)


def _best_and_place(best_of: Rule, x: Tensor, dim: int, keepdim: bool = False) -> Any:
    """torch-mlir never gives the place of a NaN."""
    if not x.is_floating_point() or x.dim() == 0:
        return NotImplemented
    best = best_of(x, dim, keepdim=True)
    return best if keepdim else best.squeeze(dim), _first_place(x, best, dim, keepdim)


def _place_of_best(best_of: Rule, x: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    if not x.is_floating_point() or x.dim() == 0:
        return NotImplemented
    if dim is None:
        return _place_of_best(best_of, x.flatten(), 0).reshape([1] * x.dim() * keepdim)
    return _first_place(x, best_of(x, dim, keepdim=True), dim, keepdim)


rules[aten.max.dim] = functools.partial(_best_and_place, torch.amax)
rules[aten.min.dim] = functools.partial(_best_and_place, torch.amin)
rules[aten.argmax.default] = functools.partial(_place_of_best, torch.amax)
rules[aten.argmin.default] = functools.partial(_place_of_best, torch.amin)


@rules.of(aten.any.default, aten.any.dim, aten.any.dims)
def _any(x: Tensor, dim: int | Sequence[int] | None = None, keepdim: bool = False) -> Any:
    if x.dtype != torch.uint8:
        return NotImplemented
    return aten.any.dims(x != 0, [dim] if isinstance(dim, int) else dim, keepdim).to(x.dtype)


@rules.of(aten._cdist_forward.default)
def _cdist(a: Tensor, b: Tensor, p: float, _mode: int | None) -> Any:
    return torch.linalg.vector_norm(a.unsqueeze(-2) - b.unsqueeze(-3), p, dim=-1)


def _scan(
    parts: Sequence[Tensor], dim: int, combine: Callable[..., Sequence[Tensor]]
) -> Sequence[Tensor]:
    """`combine` takes the earlier parts, then the later. Each round reaches twice as far."""
    length = parts[0].size(dim) if parts[0].dim() else 1
    for distance in (1 << step for step in range((length - 1).bit_length())):
        pairs = [
            part.narrow(dim, start, length - distance) for start in (0, distance) for part in parts
        ]
        parts = [
            torch.cat([old.narrow(dim, 0, distance), new], dim)
            for old, new in zip(parts, combine(*pairs), strict=True)
        ]
    return parts


@rules.of(aten.cumprod.default)
def _cumprod(x: Tensor, dim: int, *, dtype: torch.dtype | None = None) -> Tensor:
    dtype = dtype or (x.dtype if x.is_floating_point() else torch.int64)
    return _scan([wide(x.to(dtype))], dim, lambda a, b: [a * b])[0].to(dtype)


@rules.of(aten.logcumsumexp.default)
def _logcumsumexp(x: Tensor, dim: int) -> Tensor:
    return _scan([wide(x)], dim, lambda a, b: [torch.logaddexp(a, b)])[0].to(x.dtype)


def _running_best(
    x: Tensor, dim: int, beats: Callable[[Tensor, Tensor], Tensor]
) -> tuple[Tensor, ...]:
    def combine(early: Tensor, early_at: Tensor, late: Tensor, late_at: Tensor) -> list[Tensor]:
        later = beats(late, early) | late.isnan()
        return [torch.where(later, late, early), torch.where(later, late_at, early_at)]

    positions = torch.ones_like(x, dtype=torch.int64).cumsum(dim) - 1
    return tuple(_scan([x, positions], dim, combine))


@rules.of(aten.cummax.default)
def _cummax(x: Tensor, dim: int) -> tuple[Tensor, ...]:
    return _running_best(x, dim, torch.ge)


@rules.of(aten.cummin.default)
def _cummin(x: Tensor, dim: int) -> tuple[Tensor, ...]:
    return _running_best(x, dim, torch.le)


@rules.of(aten.sort.stable)
def _stable_sort(x: Tensor, *, stable: bool | None, dim: int = -1, descending: bool = False) -> Any:
    """Every imported sort is stable."""
    return aten.sort.default(x, dim, descending)


@rules.of(aten.kthvalue.default)
def _kthvalue(x: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> tuple[Tensor, ...]:
    found = [part.narrow(dim, k - 1, 1) for part in x.sort(dim)]
    return tuple(part if keepdim else part.squeeze(dim) for part in found)


@rules.of(aten.median.dim)
def _median_along(x: Tensor, dim: int, keepdim: bool = False) -> tuple[Tensor, ...]:
    has_nan = x.isnan().any(dim, keepdim)
    middle = _kthvalue(x, (x.size(dim) + 1) // 2, dim, keepdim)
    return tuple(
        torch.where(has_nan, *pair) for pair in zip(x.max(dim, keepdim), middle, strict=True)
    )


@rules.of(aten.median.default)
def _median(x: Tensor) -> Tensor:
    return _median_along(x.flatten(), 0)[0]


@rules.of(aten.isin.Tensor_Tensor)
def _isin(x: Tensor, among: Tensor, *, assume_unique: bool = False, invert: bool = False) -> Tensor:
    found = (x.unsqueeze(-1) == among.flatten()).any(-1)
    return ~found if invert else found


@rules.of(aten.searchsorted.Tensor)
def _searchsorted(
    ordered: Tensor,
    x: Tensor,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """Counts the smaller elements, which does not depend on their order."""
    row = ordered if ordered.dim() == 1 else ordered.unsqueeze(-2)
    beyond = row > x.unsqueeze(-1) if right or side == "right" else row >= x.unsqueeze(-1)
    return (~beyond).sum(-1).to(torch.int32 if out_int32 else torch.int64)
