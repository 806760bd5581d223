"""Retraces an FX graph as functional ATen ops of fixed shapes that torch-mlir lowers well."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.fx.experimental.proxy_tensor import get_proxy_mode, make_fx

from .origins import UNKNOWN, Origin
from .torch_decompositions import REPLACEMENTS, decompositions
from .torch_export import FlatModel, quiet, summary


def retrace(source: GraphModule, arguments: Sequence[object]) -> GraphModule:
    """The result takes the tensors among `arguments`. Each of its nodes has an `Origin` in `meta["origin"]`."""
    interpreter = _Interpreter(source)

    def run(*tensors: torch.Tensor) -> Any:
        remaining = iter(tensors)
        values = [next(remaining) if isinstance(each, torch.Tensor) else each for each in arguments]
        return interpreter.run(*values, enable_io_processing=False)

    # Layouts mean nothing in the IR, but decide which views are legal, so the stand-ins keep theirs.
    tensors = [each.detach() for each in arguments if isinstance(each, torch.Tensor)]
    try:
        with quiet(), torch.no_grad():
            traced: GraphModule = make_fx(
                torch.func.functionalize(run),
                decompositions(),
                tracing_mode="fake",
                _allow_non_fake_inputs=True,
            )(*tensors)
    except Exception as error:
        raise interpreter.origin.error(summary(error)) from None
    return traced


class _Interpreter(torch.fx.Interpreter):
    """Runs a graph while it is traced, and marks the new nodes with the node that they came from."""

    def __init__(self, source: GraphModule) -> None:
        super().__init__(source)
        self.extra_traceback = False
        self.origin = UNKNOWN

    def run_node(self, n: Node) -> Any:
        if n.op.startswith("call"):
            self.origin = _origin(n)
        result = super().run_node(n)
        mode = get_proxy_mode()
        assert mode is not None
        for node in reversed(mode.tracer.graph.nodes):
            if "origin" in node.meta:
                break
            node.meta["origin"] = self.origin
        return result

    def call_function(self, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return REPLACEMENTS.get(target, target)(*args, **kwargs)


def _origin(node: Node) -> Origin:
    op = str(
        getattr(node.target, "overloadpacket", None)
        or getattr(node.target, "__name__", node.target)
    )
    path, kind = next(reversed(node.meta.get("nn_module_stack", {}).values()), ("", ""))
    kind = getattr(kind, "__name__", str(kind)).rpartition(".")[2]
    path = f"{path}.".removeprefix(FlatModel.PREFIX).removesuffix(".")
    if path:
        return Origin(path, f"{op} in {path} ({kind})")
    known = kind and kind != FlatModel.__name__
    return Origin(node.name, f"{op} in the model itself" + (f" ({kind})" if known else ""))
