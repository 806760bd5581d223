"""Makes f16 and bf16 ops compute as PyTorch's kernels do: in f32, rounding once at the end."""

import torch
from torch.fx import Graph, Node

aten = torch.ops.aten

_HALVES = (torch.float16, torch.bfloat16)
_SUMMING = {
    *(
        aten.mm,
        aten.bmm,
        aten.convolution,
        aten.sum,
        aten.mean,
        aten.prod,
        aten.cumsum,
        aten.cumprod,
    ),
    *(aten._softmax, aten.avg_pool2d, aten.avg_pool3d, aten.linalg_vector_norm, aten.rms_norm),
}
# They only move or compare values, and a scalar that they take is rounded first.
_EXACT = {aten.clone, aten.where, aten.neg, aten.relu, aten.abs, aten.maximum, aten.minimum}


def wide(x: torch.Tensor) -> torch.Tensor:
    return x.float() if x.dtype in _HALVES else x


def widen_halves(graph: Graph) -> None:
    for node in list(graph.nodes):
        if _computes(node) and _dtype(node) in _HALVES:
            with graph.inserting_before(node):
                for operand in node.all_input_nodes:
                    if _dtype(operand) in _HALVES:
                        node.replace_input_with(operand, _convert(operand, torch.float32, node))
            with graph.inserting_after(node):
                rounded = _convert(node, node.meta["val"].dtype, node)
            node.replace_all_uses_with(rounded, delete_user_cb=rounded.__ne__)
            node.meta = {"val": node.meta["val"].float(), "origin": node.meta["origin"]}


def _computes(node: Node) -> bool:
    op = node.target
    if (
        not isinstance(op, torch._ops.OpOverload)
        or op.overloadpacket in _EXACT
        or node.kwargs.get("dtype")
    ):
        return False
    return torch.Tag.pointwise in op.tags or op.overloadpacket in _SUMMING


def _dtype(node: Node) -> torch.dtype | None:
    return getattr(node.meta.get("val"), "dtype", None)


def _convert(value: Node, dtype: torch.dtype, user: Node) -> Node:
    converted = value.graph.call_function(
        torch.ops.prims.convert_element_type.default, (value, dtype)
    )
    converted.meta = {"val": value.meta["val"].to(dtype), "origin": user.meta["origin"]}
    return converted
