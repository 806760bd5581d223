"""Retraces an FX graph as functional ATen ops that torch-mlir lowers well."""

import re
from collections.abc import Sequence
from typing import Any

import torch
from torch._subclasses import FakeTensor
from torch.fx import GraphModule, Node
from torch.fx.experimental.proxy_tensor import get_proxy_mode, make_fx
from torch.fx.experimental.symbolic_shapes import has_free_unbacked_symbols

from .origins import UNKNOWN, Origin
from .torch_decompositions import decompositions
from .torch_export import FlatModel, quiet, summary
from .torch_replacements import REPLACEMENTS
from .torch_rules import Rule
from .torch_values import tensors_in


def retrace(source: GraphModule, arguments: Sequence[object], first_result: int = 0) -> GraphModule:
    """The new graph takes the tensors among `arguments`, and returns only tensors.

    Each of its nodes has an `Origin` in `meta["origin"]`.
    """
    traced = _trace(source, arguments, first_result, decompositions())
    if not any(_is_in_place(node) and not is_update(node) for node in traced.graph.nodes):
        return traced
    # Nested composite ops are opened after functionalizing, and some work in place inside.
    opened = _trace(source, arguments, first_result, {})
    return _trace(
        opened, [each for each in arguments if isinstance(each, torch.Tensor)], 0, decompositions()
    )


def is_update(node: Node) -> bool:
    """Functionalizing ends a graph with a copy into each argument that was changed."""
    return (
        node.target is torch.ops.aten.copy_.default and node.all_input_nodes[0].op == "placeholder"
    )


def _is_in_place(node: Node) -> bool:
    return isinstance(node.target, torch._ops.OpOverload) and node.target._schema.is_mutable


def _trace(
    source: GraphModule, arguments: Sequence[object], first_result: int, rules: dict[Any, Rule]
) -> GraphModule:
    interpreter = _Interpreter(source)

    def run(*tensors: torch.Tensor) -> Any:
        remaining = iter(tensors)
        values = [next(remaining) if isinstance(each, torch.Tensor) else each for each in arguments]
        return tensors_in(interpreter.run(*values, enable_io_processing=False)[first_result:])

    # Layouts mean nothing in the IR, but decide which views are legal, so they are kept.
    tensors = [each.detach() for each in arguments if isinstance(each, torch.Tensor)]
    # Beside inputs with run-time sizes, weights would get symbols for their extents too.
    if mode := next((each.fake_mode for each in tensors if isinstance(each, FakeTensor)), None):
        tensors = [
            each if isinstance(each, FakeTensor) else mode.from_tensor(each, static_shapes=True)
            for each in tensors
        ]
    try:
        with quiet(), torch.no_grad(), torch.backends.mkldnn.flags(enabled=False):
            traced: GraphModule = make_fx(
                torch.func.functionalize(run),
                rules,
                tracing_mode="fake",
                _allow_non_fake_inputs=True,
            )(*tensors)
    except Exception as error:
        raise interpreter.origin.error(summary(error)) from None
    return traced


class _Interpreter(torch.fx.Interpreter):
    """Runs a graph under tracing, and marks each new node with the one that it came from."""

    def __init__(self, source: GraphModule) -> None:
        super().__init__(source)
        self.extra_traceback = False
        self.origin = UNKNOWN

    def run_node(self, n: Node) -> Any:
        if n.op.startswith("call"):
            self.origin = n.meta.get("origin") or _origin(n)
        result = super().run_node(n)
        if has_free_unbacked_symbols(tensors_in(result)):
            raise ValueError(
                "the shape of its result depends on a tensor's values; use torch.where"
            )
        mode = get_proxy_mode()
        assert mode is not None
        for node in reversed(mode.tracer.graph.nodes):
            if "origin" in node.meta:
                break
            node.meta["origin"] = self.origin
        return result

    def call_function(self, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if target in REPLACEMENTS:
            return REPLACEMENTS[target](*args, **kwargs)
        # This prefers PyTorch's decomposition in Python, where the dispatcher would pick a kernel.
        is_composite = isinstance(target, torch._ops.OpOverload) and target._can_decompose()
        return (target.decompose if is_composite else target)(*args, **kwargs)


def _origin(node: Node) -> Origin:
    op = str(
        getattr(node.target, "overloadpacket", None)
        or getattr(node.target, "__name__", node.target)
    )
    path, kind = next(reversed(node.meta.get("nn_module_stack", {}).values()), ("", ""))
    kind = getattr(kind, "__name__", str(kind)).rpartition(".")[2]
    path = _users_path(path)
    if path:
        return Origin(path, f"{op} in {path} ({kind})")
    known = kind and kind != FlatModel.__name__
    return Origin(node.name, f"{op} in the model itself" + (f" ({kind})" if known else ""))


def _users_path(path: str) -> str:
    """torch.compile writes a path as the Python that reaches the module: `L['self'].blocks[0]`."""
    if not re.match(r"[LG]\['", path):
        return f"{path}.".removeprefix(FlatModel.PREFIX).removesuffix(".")
    steps = [step for step in re.split(r"[][.']+", path)[1:] if step not in ("", "_modules")]
    return ".".join(steps[1:] if steps[0] in ("self", "fn") else steps)
