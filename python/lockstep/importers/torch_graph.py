"""Turns an FX graph of ATen ops into the text of a program and the weights that it names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node
from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.extras.fx_importer import ContextCache, FxImporter, GraphNodeImporter

from . import lowering
from .case_folder import Array
from .origins import UNKNOWN, Origin
from .torch_constants import fold_constants, is_uniform
from .torch_export import summary
from .torch_sizes import Sizes
from .torch_tracing import is_update, retrace
from .torch_values import check_tensor, tensors_in, to_numpy
from .torch_widening import widen_narrow_types

aten = torch.ops.aten


@dataclass(frozen=True)
class State:
    """A tensor that belongs to the model."""

    name: str
    value: torch.Tensor
    # A weight is stored as it is. From other state, small values may be computed ahead.
    is_weight: bool


@dataclass(frozen=True)
class Imported:
    program: str
    weights: dict[str, Array]
    # The state that the graph updates in place. The program does not.
    updated: list[State]


def import_graph(
    source: GraphModule,
    arguments: Sequence[object],
    first_result: int = 0,
    sizes: Sizes | None = None,
) -> Imported:
    """Each argument of the graph is given as a `State`, an example of an input, or a fixed value.

    The program returns the tensors among the graph's results, from `first_result` on.
    """
    values = [each.value if isinstance(each, State) else each for each in arguments]
    module = retrace(source, values, first_result)
    tensors = [each for each in arguments if isinstance(each, State | torch.Tensor)]
    placeholders = dict(zip(module.graph.find_nodes(op="placeholder"), tensors, strict=True))
    state = {node: each for node, each in placeholders.items() if isinstance(each, State)}
    updated = [state[node] for node in _drop_updates(module.graph) if node in state]
    _merge_tied(state)
    module.graph.eliminate_dead_code()
    _refuse_unsupported(module.graph)

    constants = fold_constants(
        module, {node: each.value for node, each in state.items() if not each.is_weight}
    )
    inputs = [node for node in placeholders if node not in state]
    graph, weights = _with_weights_last(module.graph, inputs, state, constants)
    widen_narrow_types(graph)
    program = lowering.to_linalg(
        _to_torch_dialect(graph),
        list(weights),
        lowering.FROM_FX,
        guarded=True,
        finish=sizes.declare_on if sizes else None,
    )
    if sizes:
        sizes.refuse_assumptions([each for each in tensors if isinstance(each, torch.Tensor)])
    return Imported(program, weights, updated)


def _drop_updates(graph: Graph) -> list[Node]:
    """Returns the arguments that the graph changed."""
    updated = []
    for node in filter(is_update, list(graph.nodes)):
        updated.append(node.args[0])
        node.replace_all_uses_with(node.args[1])
        graph.erase_node(node)
    return updated


def _refuse_unsupported(graph: Graph) -> None:
    for node in graph.nodes:
        if (
            any(tensor.is_complex() for tensor in tensors_in(node.meta.get("val")))
            and node.op != "placeholder"
        ):
            raise _origin(node).error("complex numbers are not supported")
        if torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ()):
            raise _origin(node).error(
                "it draws random numbers; for dropout call model.eval(), and pass noise as an input"
            )


def _merge_tied(state: Mapping[Node, State]) -> None:
    first: dict[object, Node] = {}
    for node, each in state.items():
        if node.users:
            check_tensor(each.value, each.name)
        if each.value.layout == torch.strided:
            memory = (
                each.value.data_ptr(),
                each.value.dtype,
                each.value.shape,
                each.value.stride(),
            )
            if first.setdefault(memory, node) is not node:
                node.replace_all_uses_with(first[memory])


def _with_weights_last(
    source: Graph,
    inputs: Sequence[Node],
    state: Mapping[Node, State],
    constants: Mapping[Node, torch.Tensor],
) -> tuple[Graph, dict[str, Array]]:
    """A copy of what the outputs need, whose arguments are the inputs and then the weights."""
    needed = {source.output_node()}
    for node in reversed(source.nodes):
        if node in needed and node not in constants:
            needed.update(node.all_input_nodes)

    graph = Graph()
    copies: dict[Node, Any] = {node: graph.node_copy(node) for node in inputs}
    fills = {node for node in needed & constants.keys() if is_uniform(constants[node])}
    weights: dict[str, Array] = {}
    for node in source.nodes:
        if node in needed and (node in state or node in constants) and node not in fills:
            value = state[node].value if node in state else constants[node]
            name = state[node].name if node in state else f"{_origin(node).layer}.{node.name}"
            while name in weights:
                name += "_"
            copies[node] = graph.placeholder(node.name)
            copies[node].meta = node.meta
            weights[name] = to_numpy(value)
    for node in source.nodes:
        if node in fills:
            value = constants[node]
            element = value.flatten()[0].item() if value.numel() else 0
            copies[node] = graph.call_function(
                aten.full.default, (list(value.shape), element), {"dtype": value.dtype}
            )
            copies[node].meta = node.meta
        elif node in needed and node not in copies:
            copies[node] = graph.node_copy(node, copies.__getitem__)
    return graph, weights


def _origin(node: Node) -> Origin:
    origin: Origin = node.meta.get("origin", UNKNOWN)
    return origin


def _to_torch_dialect(graph: Graph) -> ir.Module:
    context = ir.Context()
    torch_dialect.register_dialect(context)
    origin = UNKNOWN

    class Locations(ContextCache):  # type: ignore[misc]
        def get_node_location(self, node: Node) -> ir.Location:
            nonlocal origin
            origin = _origin(node)
            step = str(getattr(node.target, "overloadpacket", origin.op))
            if step != origin.op:
                origin = Origin(origin.layer, f"{origin.description}, by way of {step}")
            return origin.location(context)

    def node_importer(
        importer: FxImporter, _context: ir.Context, _cache: ContextCache, block: ir.Block
    ) -> Any:
        return GraphNodeImporter(importer, context, Locations(context), block)

    importer = FxImporter(context=context, graph_node_importer_cls=node_importer)
    try:
        importer.import_stateless_graph(graph)
    except Exception as error:
        raise origin.error(f"torch-mlir says: {summary(error)}") from None
    return importer.module
