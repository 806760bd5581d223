"""The rule for recurrent layers. It leaves torch-mlir only forward ones, with time first."""

from collections.abc import Sequence
from dataclasses import replace

from . import linalg
from .graph import Graph, Node, Refusal, Rules, Value

RULES = Rules()

_LENGTHS = 4
_STATES = (5, 6)
_PEEPHOLES = 7


@RULES.of("GRU", "LSTM", "RNN")
def _recurrent(g: Graph, node: Node) -> Sequence[Value | None] | None:
    if node.optional(_PEEPHOLES):
        raise Refusal("peepholes are not supported, since torch-mlir ignores them")
    direction, is_batch_first = node.attributes["direction"], node.attributes["layout"]
    lengths, count = node.optional(_LENGTHS), 3 if node.op == "LSTM" else 2
    if direction == "forward" and not is_batch_first and not lengths and node.output_count == count:
        return None

    def swap(x: Value) -> Value:
        return linalg.transpose(g, x, [1, 0, 2]) if is_batch_first else x

    x = swap(node[0])
    if lengths and set(lengths.integers()) != {x.shape[0]}:
        raise Refusal("it is supported only for sequences that all have the full length")
    attributes = node.attributes | {"direction": "forward", "layout": 0}
    passes = []
    for n, runs_back in enumerate(
        [False, True] if direction == "bidirectional" else [direction == "reverse"]
    ):
        steps = range(x.shape[0])[:: -1 if runs_back else 1]
        inputs: list[Value | None] = [linalg.part(g, x, 0, steps)]
        for position, each in enumerate(node.inputs[1:], 1):
            if each is None or position == _LENGTHS:
                inputs.append(None)
            else:
                inputs.append(linalg.part(g, swap(each) if position in _STATES else each, 0, [n]))
        forward = replace(node, inputs=inputs, attributes=attributes, output_count=count)
        history, *states = filter(None, g.apply(forward))
        passes.append([linalg.part(g, history, 0, steps), *states])
    history, *states = (
        linalg.concat(g, parts, 0 if n else 1) for n, parts in enumerate(zip(*passes, strict=True))
    )
    return [
        linalg.transpose(g, history, [2, 0, 1, 3]) if is_batch_first else history,
        *map(swap, states),
    ]
