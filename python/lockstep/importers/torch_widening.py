"""Makes ops on narrow types compute in 32 bits and narrow their result once.

For f16 and bf16 that is what PyTorch's kernels do. For bytes it avoids torch-mlir's lowerings,
which often take a uint8 for an int8.
"""

from typing import Any

import torch
from torch.fx import Graph, Node
from torch.utils import _pytree as pytree

aten = torch.ops.aten

_HALVES = {torch.float16: torch.float32, torch.bfloat16: torch.float32}
_BYTES = {torch.uint8: torch.int32, torch.int8: torch.int32}

_SUMMING = {
    *(aten.mm, aten.bmm, aten.convolution, aten.sum, aten.mean, aten.prod, aten.cumsum),
    *(
        aten._softmax,
        aten.avg_pool2d,
        aten.avg_pool3d,
        aten.linalg_vector_norm,
        aten.scatter_reduce,
    ),
}
_ORDERING = {
    *(aten.max, aten.min, aten.amax, aten.amin, aten.argmax, aten.argmin, aten.any),
    *(aten.sort, aten.topk, aten.max_pool2d_with_indices, aten.max_pool3d_with_indices),
}
# These first narrow a scalar that they are given.
_COMPARING = {aten.eq, aten.ne, aten.lt, aten.le, aten.gt, aten.ge}
_MOVING = {aten.clone, aten.where}


def wide(x: torch.Tensor) -> torch.Tensor:
    return x.to(_HALVES.get(x.dtype, x.dtype))


def widen_narrow_types(graph: Graph) -> None:
    for node in list(graph.nodes):
        wider = _wider_types(node)
        if any(_dtype(operand) in wider for operand in node.all_input_nodes):
            _widen(node, wider)


def _wider_types(node: Node) -> dict[torch.dtype, torch.dtype]:
    if not isinstance(node.target, torch._ops.OpOverload):
        return {}
    op = node.target.overloadpacket
    if op in _COMPARING:
        return {} if isinstance(node.args[1], int) else _BYTES
    if op in _ORDERING:
        return _BYTES | ({torch.bool: torch.int32} if op in (aten.sort, aten.topk) else {})
    computes = op in _SUMMING or (torch.Tag.pointwise in node.target.tags and op not in _MOVING)
    return _HALVES | _BYTES if computes else {}


def _widen(node: Node, wider: dict[torch.dtype, torch.dtype]) -> None:
    with node.graph.inserting_before(node):
        for operand in node.all_input_nodes:
            if _dtype(operand) in wider:
                node.replace_input_with(operand, _convert(operand, wider[_dtype(operand)], node))
    if node.kwargs.get("dtype") in wider:
        node.update_kwarg("dtype", wider[node.kwargs["dtype"]])  # type: ignore[index]
    has_several_results = not isinstance(node.meta["val"], torch.Tensor)
    for result in [node, *node.users] if has_several_results else [node]:
        if _dtype(result) in wider:
            with node.graph.inserting_after(result):
                narrowed = _convert(result, _dtype(result), node)
            for user in list(result.users):
                if user is not narrowed:
                    user.replace_input_with(result, narrowed)
        value = pytree.tree_map(lambda x: x.to(wider.get(x.dtype, x.dtype)), result.meta["val"])
        result.meta = {"val": value, "origin": node.meta["origin"]}


def _dtype(node: Node) -> Any:
    return getattr(node.meta.get("val"), "dtype", None)


def _convert(value: Node, dtype: torch.dtype, user: Node) -> Node:
    converted = value.graph.call_function(
        torch.ops.prims.convert_element_type.default, (value, dtype)
    )
    converted.meta = {"val": value.meta["val"].to(dtype), "origin": user.meta["origin"]}
    return converted
