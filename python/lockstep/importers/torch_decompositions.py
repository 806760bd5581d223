"""Says, in simpler torch ops, what torch-mlir lowers wrongly, slowly or not at all."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch._decomp import get_decompositions
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

aten = torch.ops.aten
Rule = Callable[..., Any]
_R = TypeVar("_R", bound=Rule)

# For ops of the exported graph, before PyTorch has chosen a kernel for them.
REPLACEMENTS: dict[object, Rule] = {}
# For the ops that reach the dispatcher. A rule declines by returning NotImplemented.
_RULES: dict[object, Rule] = {}
# PyTorch's own decomposition serves for these.
_FROM_PYTORCH = [aten.native_batch_norm]


@functools.cache
def decompositions() -> dict[Any, Rule]:
    return {**get_decomposition_table(), **get_decompositions(_FROM_PYTORCH), **_RULES}


def _rule(*ops: object, table: dict[object, Rule] = _RULES) -> Callable[[_R], _R]:
    def add(rule: _R) -> _R:
        table.update(dict.fromkeys(ops, rule))
        return rule

    return add


def _wide(x: Tensor) -> Tensor:
    return x.float() if x.dtype in (torch.float16, torch.bfloat16) else x


@_rule(aten._assert_tensor_metadata.default, table=REPLACEMENTS)
def _nothing(*_args: object, **_kwargs: object) -> None:
    return None


@_rule(aten.scaled_dot_product_attention.default, table=REPLACEMENTS)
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
        _wide(query) @ _wide(key).mT * (1 / math.sqrt(query.size(-1)) if scale is None else scale)
    )
    if is_causal:
        scores = torch.where(
            torch.arange(key.size(-2)) <= torch.arange(query.size(-2))[:, None], scores, -math.inf
        )
    if attn_mask is None:
        weights = scores.softmax(-1)
    else:
        # A row that is masked throughout gives zeros. That is read off the mask, which is often a constant.
        is_bool = attn_mask.dtype == torch.bool
        scores = torch.where(attn_mask, scores, -math.inf) if is_bool else scores + attn_mask
        attends = (attn_mask if is_bool else attn_mask != -math.inf).any(-1, keepdim=True)
        weights = torch.where(attends, torch.where(attends, scores, 0.0).softmax(-1), 0.0)
    weights = torch.nn.functional.dropout(weights, dropout_p, training=dropout_p > 0)
    return (weights @ _wide(value)).to(query.dtype)


@_rule(aten.addmm.default)
def _addmm(
    bias: Tensor, left: Tensor, right: Tensor, *, beta: float = 1, alpha: float = 1
) -> Tensor:
    result = torch.mm(_wide(left), _wide(right))
    if alpha != 1:
        result = result * alpha
    if beta != 0:
        result = result + (_wide(bias) if beta == 1 else _wide(bias) * beta)
    return result.to(left.dtype)


@_rule(aten.var_mean.correction)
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
    mean = _wide(x).sum(dim, keepdim=True) / count
    centred = _wide(x) - mean
    variance = (centred * centred).sum(dim, keepdim) / max(
        0, count - (1 if correction is None else correction)
    )
    return variance.to(x.dtype), mean.reshape(variance.shape).to(x.dtype)


@_rule(aten.var.correction)
def _var(x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    return _var_mean(x, *args, **kwargs)[0]


@_rule(aten.pow.Tensor_Scalar)
def _pow(x: Tensor, exponent: float) -> Any:
    """The powers for which PyTorch does not call `pow` either."""
    base = _wide(x.to(torch.result_type(x, exponent)))
    powers: dict[float, Callable[[], Tensor]] = {
        2: lambda: base * base,
        3: lambda: base * base * base,
        0.5: base.sqrt,
        -0.5: base.rsqrt,
        -1: base.reciprocal,
        -2: lambda: (base * base).reciprocal(),
    }
    return (
        powers[exponent]().to(torch.result_type(x, exponent))
        if exponent in powers
        else NotImplemented
    )


@_rule(aten.cat.default)
def _cat(tensors: Sequence[Tensor], dim: int = 0) -> Any:
    """Drops empty tensors, such as a cache before its first token, and promotes the rest."""
    dtype = functools.reduce(torch.promote_types, (tensor.dtype for tensor in tensors))
    kept = [tensor.to(dtype) for tensor in tensors if tensor.numel()]
    if len(kept) == 1:
        return kept[0].clone(memory_format=torch.contiguous_format)
    unchanged = len(kept) == len(tensors) and all(tensor.dtype == dtype for tensor in tensors)
    return NotImplemented if unchanged or not kept else torch.cat(kept, dim)
