"""Computes ahead the small tensors that depend on no input or weight, such as masks."""

import math
import operator
from typing import Any

import torch
from torch.fx import GraphModule, Node

from .torch_values import tensors_in

aten = torch.ops.aten

_MOST_ELEMENTS = 1 << 18
_UNFILLED = (
    aten.empty,
    aten.empty_like,
    aten.empty_strided,
    aten.new_empty,
    aten.new_empty_strided,
)


def fold_constants(module: GraphModule, known: dict[Node, Any]) -> dict[Node, torch.Tensor]:
    """Starts from `known`. Returns the nodes that the graph should read as constants."""
    known = dict(known)
    # A broadcast or a fill is cheaper to compute than to store.
    stored = set(known)
    for node in module.graph.nodes:
        if node.op in ("placeholder", "output"):
            continue
        if node.op == "get_attr":
            known[node] = getattr(module, node.target)
            stored.add(node)
        elif isinstance(value := node.meta.get("val"), torch.Tensor) and _is_empty(value):
            known[node] = torch.empty(value.shape, dtype=value.dtype)
            stored.add(node)
        elif _can_fold(node) and all(each in known for each in node.all_input_nodes):
            args, kwargs = torch.fx.node.map_arg((node.args, node.kwargs), known.__getitem__)
            known[node] = value = node.target(*args, **kwargs)
            if isinstance(value, torch.Tensor) and not _is_broadcast(value):
                stored.add(node)
        elif node.target is aten.where.self and node.args[0] in known:
            _choose_ahead(node, known[node.args[0]])
    return {node: known[node] for node in module.graph.nodes if node in stored}


def is_uniform(value: torch.Tensor) -> bool:
    """Whether all elements are the same, down to the sign of zero."""
    flat = value.flatten()
    return bool(((flat == flat[:1]) & (flat.signbit() == flat[:1].signbit())).all())


def _choose_ahead(where: Node, condition: torch.Tensor) -> None:
    chosen = where.args[1] if condition.all() else where.args[2]
    if is_uniform(condition) and isinstance(chosen, Node):
        given, wanted = chosen.meta["val"], where.meta["val"]
        if (given.shape, given.dtype) == (wanted.shape, wanted.dtype):
            where.replace_all_uses_with(chosen)


def _is_empty(value: torch.Tensor) -> bool:
    return all(isinstance(extent, int) for extent in value.shape) and value.numel() == 0


def _can_fold(node: Node) -> bool:
    if node.target is operator.getitem:
        return True
    if not isinstance(node.target, torch._ops.OpOverload) or node.is_impure():
        return False
    if node.target.overloadpacket in _UNFILLED:
        return False
    elements = sum(tensor.numel() for tensor in tensors_in(node.meta.get("val")))
    return isinstance(elements, int) and elements <= _MOST_ELEMENTS


def _is_broadcast(value: torch.Tensor) -> bool:
    return (
        math.prod(
            size for size, stride in zip(value.shape, value.stride(), strict=True) if stride == 0
        )
        > 1
    )
