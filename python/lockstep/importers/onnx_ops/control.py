"""Rules for constants, shapes, sequences and control flow, all of which are resolved while
converting.
"""

from collections.abc import Sequence

import numpy as np
from onnx import numpy_helper

from . import linalg
from .graph import Graph, Node, Refusal, Rules, Value, constant
from .movement import split

RULES = Rules()

_MOST_TRIPS = 4096


@RULES.of("Constant")
def _constant(g: Graph, node: Node) -> Value:
    for name, value in node.attributes.items():
        if name == "value":
            return constant(numpy_helper.to_array(value))
        if name.startswith(("value_float", "value_int")):
            return constant(value, np.float32 if name.startswith("value_float") else np.int64)
    raise Refusal("only dense tensors of numbers are supported")


@RULES.of("Shape")
def _shape(g: Graph, node: Node) -> Value:
    return constant(
        node[0].shape[node.attributes.get("start") : node.attributes.get("end")], np.int64
    )


@RULES.of("Size")
def _size(g: Graph, node: Node) -> Value:
    return constant(node[0].size, np.int64)


@RULES.of("Identity", "Optional", "OptionalGetElement")
def _identity(g: Graph, node: Node) -> list[Value | None]:
    return [node.optional(0)]


@RULES.of("OptionalHasElement")
def _is_present(g: Graph, node: Node) -> Value:
    return constant(node.optional(0) is not None)


def _sequence(items: Sequence[Value]) -> Value:
    return Value(np.dtype(object), (), items=list(items))


def _items(value: Value) -> list[Value]:
    if value.items is None:
        raise Refusal("it needs a sequence")
    return list(value.items)


def _stack(g: Graph, parts: Sequence[Value | None], axis: int) -> Value:
    if not parts:
        raise Refusal("it has nothing to stack, so its result has no shape")
    return g.op("Concat", *(g.op("Unsqueeze", each, [axis]) for each in parts), axis=axis)


@RULES.of("SequenceConstruct", "SequenceEmpty")
def _construct(g: Graph, node: Node) -> Value:
    return _sequence(node.present)


@RULES.of("SequenceAt")
def _at(g: Graph, node: Node) -> Value:
    return _items(node[0])[node[1].integers()[0]]


@RULES.of("SequenceLength")
def _length(g: Graph, node: Node) -> Value:
    return constant(len(_items(node[0])), np.int64)


@RULES.of("SequenceInsert")
def _insert(g: Graph, node: Node) -> Value:
    items, position = _items(node[0]), node.optional(2)
    items.insert(position.integers()[0] if position else len(items), node[1])
    return _sequence(items)


@RULES.of("SequenceErase")
def _erase(g: Graph, node: Node) -> Value:
    items, position = _items(node[0]), node.optional(1)
    del items[position.integers()[0] if position else -1]
    return _sequence(items)


@RULES.of("SplitToSequence")
def _split(g: Graph, node: Node) -> Value:
    x, given = node[0], node.optional(1)
    axis = x.axis(node.attributes["axis"])
    sizes = given.integers() if given else [1]
    if not given or given.rank == 0:
        sizes = [
            min(sizes[0], x.shape[axis] - start) for start in range(0, x.shape[axis], sizes[0])
        ]
    parts = split(g, x, axis, sizes)
    return _sequence(
        parts
        if given or node.attributes["keepdims"]
        else [g.op("Squeeze", p, [axis]) for p in parts]
    )


@RULES.of("ConcatFromSequence")
def _join(g: Graph, node: Node) -> Value:
    items, axis = _items(node[0]), node.attributes["axis"]
    return (
        _stack(g, items, axis) if node.attributes["new_axis"] else g.op("Concat", *items, axis=axis)
    )


@RULES.of("If")
def _if(g: Graph, node: Node) -> Sequence[Value | None]:
    """A condition that depends on the inputs chooses between the results of both branches, if they
    are alike.
    """
    condition, branches = node[0], [node.attributes["then_branch"], node.attributes["else_branch"]]
    if condition.constant is None:
        pairs = list(zip(*(g.run(branch, [], node) for branch in branches), strict=True))
        if all(a and b and a.shape == b.shape and a.items is None for a, b in pairs):
            return [g.op("Where", linalg.reshape(g, condition, []), a, b) for a, b in pairs]
    return g.run(branches[0 if condition.known().item() else 1], [], node)


@RULES.of("Loop")
def _loop(g: Graph, node: Node) -> Sequence[Value | None]:
    limit, condition, carried = node.optional(0), node.optional(1), node.inputs[2:]
    goes_on: Value | None = condition or constant(True)
    scanned: list[list[Value | None]] = [[] for _ in range(node.output_count - len(carried))]
    for trip in range(limit.integers()[0] if limit else _MOST_TRIPS + 1):
        if condition and goes_on and not goes_on.known().item():
            break
        if trip == _MOST_TRIPS:
            raise Refusal(f"loops are unrolled, and this has more than {_MOST_TRIPS} trips")
        goes_on, *results = g.run(
            node.attributes["body"], [constant(trip, np.int64), goes_on, *carried], node
        )
        carried = results[: len(carried)]
        for parts, result in zip(scanned, results[len(carried) :], strict=True):
            parts.append(result)
    return [*carried, *(_stack(g, parts, 0) for parts in scanned)]


@RULES.of("Scan")
def _scan(g: Graph, node: Node) -> Sequence[Value | None]:
    if node.version < 9:
        raise Refusal("its form of opset 8 is not supported; export the model with a newer opset")
    count = node.attributes["num_scan_inputs"]
    carried, sources = node.inputs[:-count], node.present[-count:]
    scanned: list[list[Value | None]] = [[] for _ in range(node.output_count - len(carried))]

    def setting(name: str, position: int) -> int:
        return int(node.attributes[name][position]) if name in node.attributes else 0

    for trip in range(sources[0].shape[setting("scan_input_axes", 0)]):
        slices = [
            g.op(
                "Gather",
                x,
                constant(~trip if setting("scan_input_directions", n) else trip, np.int64),
                axis=setting("scan_input_axes", n),
            )
            for n, x in enumerate(sources)
        ]
        results = g.run(node.attributes["body"], [*carried, *slices], node)
        carried = results[: len(carried)]
        for n, result in enumerate(results[len(carried) :]):
            scanned[n].insert(0 if setting("scan_output_directions", n) else trip, result)
    return [
        *carried,
        *(_stack(g, parts, setting("scan_output_axes", n)) for n, parts in enumerate(scanned)),
    ]
