"""Rules for the ops that only move elements. Their shapes are settled here, so none is left open in
the program.
"""

import math
from dataclasses import replace

import numpy as np
from onnx import numpy_helper

from . import linalg
from .graph import Graph, Node, Refusal, Rules, Value, constant
from .linalg import Body, Scalar

RULES = Rules()


def note_index(g: Graph, indices: Value, extent: int) -> None:
    if indices.carries:
        g.index_limits[indices.carries] = min(extent, g.index_limits.get(indices.carries, extent))
    if indices.constant is not None and not all(
        -extent <= each < extent for each in indices.integers()
    ):
        raise Refusal(f"an index is outside an axis of {extent} elements")


@RULES.of("Reshape")
def _reshape(g: Graph, node: Node) -> Value:
    x, shape = node[0], node[1].integers()
    if not node.attributes["allowzero"]:
        shape = [extent or x.shape[x.axis(axis)] for axis, extent in enumerate(shape)]
    rest = math.prod(extent for extent in shape if extent != -1)
    return linalg.reshape(
        g, x, [x.size // max(rest, 1) if extent == -1 else extent for extent in shape]
    )


@RULES.of("Flatten")
def _flatten(g: Graph, node: Node) -> Value:
    x, axis = node[0], node.attributes["axis"]
    return linalg.reshape(g, x, [math.prod(x.shape[:axis]), math.prod(x.shape[axis:])])


@RULES.of("Squeeze")
def _squeeze(g: Graph, node: Node) -> Value:
    x, axes = node[0], node.optional(1)
    dropped = (
        [x.axis(axis) for axis in axes.integers()]
        if axes
        else [a for a in range(x.rank) if x.shape[a] == 1]
    )
    return linalg.reshape(
        g, x, [extent for axis, extent in enumerate(x.shape) if axis not in dropped]
    )


@RULES.of("Unsqueeze")
def _unsqueeze(g: Graph, node: Node) -> Value:
    shape, axes = list(node[0].shape), node[1].integers()
    for axis in sorted(axis % (len(shape) + len(axes)) for axis in axes):
        shape.insert(axis, 1)
    return linalg.reshape(g, node[0], shape)


@RULES.of("Transpose")
def _transpose(g: Graph, node: Node) -> Value:
    return linalg.transpose(g, node[0], node.attributes.get("perm", range(node[0].rank)[::-1]))


@RULES.of("Expand")
def _expand(g: Graph, node: Node) -> Value:
    return linalg.expand(g, node[0], np.broadcast_shapes(node[0].shape, tuple(node[1].integers())))


@RULES.of("ConstantOfShape")
def _fill(g: Graph, node: Node) -> Value:
    value = (
        numpy_helper.to_array(node.attributes["value"])
        if "value" in node.attributes
        else np.float32(0)
    )
    return linalg.expand(g, constant(value.reshape(())), node[0].integers())


@RULES.of("Range", "BlackmanWindow", "HammingWindow", "HannWindow", "MelWeightMatrix")
def _table(g: Graph, node: Node) -> None:
    """These are computed while converting, once their inputs are known."""
    for value in node.present:
        value.known()


@RULES.of("Tile")
def _tile(g: Graph, node: Node) -> Value:
    x, pairs = node[0], list(zip(node[1].integers(), node[0].shape, strict=True))
    spaced = linalg.reshape(g, x, [each for extent in x.shape for each in (1, extent)])
    repeated = linalg.expand(g, spaced, [each for pair in pairs for each in pair])
    return linalg.reshape(g, repeated, [math.prod(pair) for pair in pairs])


@RULES.of("Concat")
def _concat(g: Graph, node: Node) -> Value:
    return linalg.concat(g, node.present, node[0].axis(node.attributes["axis"]))


@RULES.of("Slice")
def _slice(g: Graph, node: Node) -> Value:
    x, starts, axes, steps = node[0], node[1].integers(), node.optional(3), node.optional(4)
    for start, end, number, step in zip(
        starts,
        node[2].integers(),
        axes.integers() if axes else range(len(starts)),
        steps.integers() if steps else [1] * len(starts),
        strict=True,
    ):
        axis = x.axis(number)
        x = linalg.part(g, x, axis, range(x.shape[axis])[max(start, -x.shape[axis]) : end : step])
    return x


def split(g: Graph, x: Value, axis: int, sizes: list[int]) -> list[Value]:
    if sum(sizes) != x.shape[axis]:
        raise Refusal(f"parts of {sizes} elements do not make an axis of {x.shape[axis]}")
    ends = np.cumsum(sizes).tolist()
    return [
        linalg.part(g, x, axis, range(end - size, end))
        for size, end in zip(sizes, ends, strict=True)
    ]


@RULES.of("Split")
def _split(g: Graph, node: Node) -> list[Value]:
    x, sizes, count = node[0], node.optional(1), node.output_count
    axis = x.axis(node.attributes["axis"])
    most = -(-x.shape[axis] // count)
    even = [max(0, min(most, x.shape[axis] - n * most)) for n in range(count)]
    return split(g, x, axis, sizes.integers() if sizes else even)


@RULES.of("Pad")
def _pad(g: Graph, node: Node) -> Value:
    x, pads, axes, mode = node[0], node[1].integers(), node.optional(3), node.attributes["mode"]
    low, high = [0] * x.rank, [0] * x.rank
    for n, axis in enumerate(axes.integers() if axes else range(x.rank)):
        low[axis], high[axis] = pads[n], pads[n + len(pads) // 2]
    if mode == "constant":
        before, after = ([max(each, 0) for each in side] for side in (low, high))
        x = linalg.pad(g, x, before, after, node.optional(2) or constant(0, x.dtype))
    for axis in range(x.rank):
        positions = np.arange(max(-low[axis], 0), x.shape[axis] + min(high[axis], 0))
        if mode != "constant":
            positions = np.pad(positions, (max(low[axis], 0), max(high[axis], 0)), mode)
        x = linalg.part(g, x, axis, positions.tolist())
    return x


@RULES.of("Gather")
def _gather(g: Graph, node: Node) -> Value:
    x, indices = node[0], node[1]
    axis = x.axis(node.attributes["axis"])
    note_index(g, indices, x.shape[axis])
    if indices.constant is None:
        return linalg.take(g, x, indices, axis)
    taken = linalg.part(g, x, axis, [each % x.shape[axis] for each in indices.integers()])
    return linalg.reshape(g, taken, [*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]])


@RULES.of("GatherElements")
def _gather_elements(g: Graph, node: Node) -> Value:
    x, indices = node[0], node[1]
    axis = x.axis(node.attributes["axis"])
    note_index(g, indices, x.shape[axis])

    def compute(body: Body, index: Scalar) -> Scalar:
        return body.read(
            x,
            [
                body.position(index, x.shape[a]) if a == axis else body.index(a)
                for a in range(x.rank)
            ],
        )

    return linalg.generic(g, compute, [(indices, linalg.loops(x.rank))], x.dtype, indices.shape)


@RULES.of("GatherND")
def _gather_nd(g: Graph, node: Node) -> Value:
    x, indices, batch = node[0], node[1], node.attributes["batch_dims"]
    depth, outer = indices.shape[-1], indices.rank - 1
    shape = [*indices.shape[:-1], *x.shape[batch + depth :]]
    if indices.constant is None:
        note_index(g, indices, min(x.shape[batch : batch + depth], default=1))

    def compute(body: Body, *coordinates: Scalar) -> Scalar:
        chosen = [
            body.position(each, x.shape[axis]) for axis, each in enumerate(coordinates, batch)
        ]
        return body.read(
            x, [*map(body.index, range(batch)), *chosen, *map(body.index, range(outer, len(shape)))]
        )

    operands = [
        (linalg.part(g, indices, outer, [n]), [*linalg.loops(outer), "0"]) for n in range(depth)
    ]
    return linalg.generic(g, compute, operands, x.dtype, shape)


def counting(g: Graph, extent: int, axis: int, rank: int) -> Value:
    return linalg.along(g, constant(np.arange(extent, dtype=np.int64)), axis, rank)


@RULES.of("Trilu")
def _triangle(g: Graph, node: Node) -> Value:
    x, diagonal = node[0], node.optional(1)
    above = g.op("Sub", counting(g, x.shape[-1], 1, 2), counting(g, x.shape[-2], 0, 2))
    kept = g.op(
        "GreaterOrEqual" if node.attributes["upper"] else "LessOrEqual", above, diagonal or 0
    )
    return g.op("Where", kept, x, 0)


@RULES.of("EyeLike")
def _eye(g: Graph, node: Node) -> Value:
    rows, columns = node[0].shape
    eye = constant(np.eye(rows, columns, node.attributes["k"], node[0].dtype))
    return g.op("Cast", eye, to=node.attributes["dtype"]) if "dtype" in node.attributes else eye


@RULES.of("OneHot")
def _one_hot(g: Graph, node: Node) -> Value:
    depth, values = node[1].integers()[0], node[2]
    note_index(g, replace(node[0], constant=None), depth)
    indices = g.op(
        "Unsqueeze", g.op("CastLike", node[0], constant(0, np.int64)), [node.attributes["axis"]]
    )
    indices = g.op("Where", g.op("Less", indices, 0), g.op("Add", indices, depth), indices)
    hot = g.op(
        "Equal", indices, counting(g, depth, indices.axis(node.attributes["axis"]), indices.rank)
    )
    return g.op("Where", hot, linalg.part(g, values, 0, [1]), linalg.part(g, values, 0, [0]))


@RULES.of("ReverseSequence")
def _reverse_sequence(g: Graph, node: Node) -> Value:
    x, time = node[0], node.attributes["time_axis"]
    note_index(g, node[1], x.shape[time] + 1)
    lengths = linalg.along(g, node[1], node.attributes["batch_axis"], x.rank)
    steps = counting(g, x.shape[time], time, x.rank)
    sources = g.op(
        "Where", g.op("Less", steps, lengths), g.op("Sub", g.op("Sub", lengths, 1), steps), steps
    )
    return g.op("GatherElements", x, linalg.expand(g, sources, x.shape), axis=time)
