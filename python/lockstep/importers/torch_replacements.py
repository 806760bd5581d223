"""Stands in for ops of an exported graph before PyTorch picks a kernel or a layout for them."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .torch_rules.pooling import max_with_indices
from .torch_widening import wide

aten = torch.ops.aten


def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    if enable_gqa:
        key = key.repeat_interleave(query.size(-3) // key.size(-3), -3)
        value = value.repeat_interleave(query.size(-3) // value.size(-3), -3)
    scores = (
        wide(query) @ wide(key).mT * (1 / math.sqrt(query.size(-1)) if scale is None else scale)
    )
    if is_causal:
        visible = torch.arange(key.size(-2)) <= torch.arange(query.size(-2))[:, None]
        scores = torch.where(visible, scores, -math.inf)
    if attn_mask is None:
        weights = scores.softmax(-1)
    else:
        # A row that is masked throughout gives zeros. That is read off the mask, often a constant.
        is_bool = attn_mask.dtype == torch.bool
        scores = torch.where(attn_mask, scores, -math.inf) if is_bool else scores + attn_mask
        attends = (attn_mask if is_bool else attn_mask != -math.inf).any(-1, keepdim=True)
        weights = torch.where(attends, torch.where(attends, scores, 0.0).softmax(-1), 0.0)
    weights = torch.nn.functional.dropout(weights, dropout_p, training=dropout_p > 0)
    return (weights @ wide(value)).to(query.dtype)


def _linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
    """PyTorch's own way to add the bias fixes each run-time size at the example's."""
    if bias is None or x.dim() <= 2 or all(isinstance(extent, int) for extent in x.shape):
        return aten.linear.default.decompose(x, weight, bias)
    return (wide(x) @ wide(weight).t() + wide(bias)).to(x.dtype)


def _adaptive_average(x: Tensor, size: Sequence[int]) -> Any:
    """PyTorch's own shortcut for one output restrides its result in place."""
    if all(extent == 1 for extent in size):
        return x.mean(list(range(-len(size), 0)), keepdim=True)
    pool = aten._adaptive_avg_pool2d if len(size) == 2 else aten._adaptive_avg_pool3d
    return pool(x, size)


def _antialiased(
    resize: Callable[..., Tensor],
    x: Tensor,
    size: Sequence[int] | None,
    align_corners: bool,
    scales: Sequence[float] | None,
) -> Tensor:
    """The filter is linear and separable, so resizing an identity gives its matrix."""

    def matrix(axis: int) -> Tensor:
        extent = x.size(axis - 2)
        identity = torch.eye(extent, dtype=wide(x).dtype)[None, None]
        return resize(
            identity, size and [extent, size[axis]], align_corners, scales and [1.0, scales[axis]]
        )[0, 0]

    return (matrix(0).T @ (wide(x) @ matrix(1))).to(x.dtype)


def _both_branches(
    condition: Tensor | bool,
    if_true: Callable[..., Any],
    if_false: Callable[..., Any],
    operands: Sequence[Tensor],
) -> Any:
    if not isinstance(condition, Tensor):
        return (if_true if condition else if_false)(*operands)
    pairs = zip(if_true(*operands), if_false(*operands), strict=True)
    return tuple(torch.where(condition.reshape(()).bool(), *pair) for pair in pairs)


REPLACEMENTS: dict[object, Callable[..., Any]] = {
    aten.scaled_dot_product_attention.default: _attention,
    aten.linear.default: _linear,
    aten.adaptive_avg_pool2d.default: _adaptive_average,
    aten.adaptive_avg_pool3d.default: _adaptive_average,
    **{
        op: functools.partial(_antialiased, op)
        for op in (aten._upsample_bilinear2d_aa.vec, aten._upsample_bicubic2d_aa.vec)
    },
    # Only where the indices were asked for. Plain max pooling keeps its named op.
    aten.max_pool1d_with_indices.default: functools.partial(max_with_indices, 1),
    aten.max_pool2d_with_indices.default: functools.partial(max_with_indices, 2),
    aten.max_pool3d_with_indices.default: functools.partial(max_with_indices, 3),
    torch.ops.higher_order.cond: _both_branches,
    # A replacement's result may be laid out otherwise than the original's, which a view relies on.
    aten.view.default: torch.reshape,
    aten._unsafe_view.default: torch.reshape,
    aten._assert_tensor_metadata.default: lambda *_args, **_kwargs: None,
}
