"""Rules for reductions, scans, normalizations and scatters, where torch-mlir needs help or lacks
them.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from . import linalg
from .elements import is_float, is_unsigned, limits, mlir_type
from .graph import Graph, Node, Refusal, Rules, Value, constant
from .linalg import Body, Scalar, signed_op
from .movement import counting, note_index
from .windows import Sliding

RULES = Rules()


def combining(x: Value, kind: str) -> tuple[str, Value]:
    """The op that combines elements of `x` by "add", "mul", "max" or "min", and its neutral
    element.
    """
    if kind in ("add", "mul"):
        return kind + ("f" if is_float(x.dtype) else "i"), constant(kind == "mul", x.dtype)
    if is_float(x.dtype):
        return f"{kind}imumf", constant(-math.inf if kind == "max" else math.inf, x.dtype)
    low, high = (0, 1) if x.dtype.kind == "b" else limits(x.dtype)
    return signed_op(x, kind), constant(low if kind == "max" else high, x.dtype)


def reduced_axes(node: Node) -> list[int]:
    x, axes = node[0], node.optional(1)
    if axes and axes.size:
        return sorted({x.axis(axis) for axis in axes.integers()})
    return [] if node.attributes["noop_with_empty_axes"] else list(range(x.rank))


def reduce(g: Graph, x: Value, axes: Sequence[int], kind: str, keep_axes: bool) -> Value:
    op, start = combining(x, kind)
    kept = [axis for axis in range(x.rank) if axis not in axes]
    indices = [f"d{[*kept, *axes].index(axis)}" for axis in range(x.rank)]
    shape = [x.shape[axis] for axis in kept]
    result = linalg.generic(
        g, lambda body, a, b: body(op, b, a), [(x, indices)], x.dtype, shape, start, len(axes)
    )
    return (
        linalg.reshape(g, result, [1 if a in axes else n for a, n in enumerate(x.shape)])
        if keep_axes
        else result
    )


_KINDS = {
    "ReduceSum": "add",
    "ReduceMean": "add",
    "ReduceProd": "mul",
    "ReduceMax": "max",
    "ReduceMin": "min",
}


@RULES.of(*_KINDS)
def _reduce(g: Graph, node: Node) -> Value:
    x, axes = node[0], reduced_axes(node)
    result = reduce(g, x, axes, _KINDS[node.op], node.attributes["keepdims"]) if axes else x
    return (
        g.op("Div", result, math.prod(x.shape[axis] for axis in axes))
        if node.op == "ReduceMean"
        else result
    )


@RULES.of("MatMul")
def _product(g: Graph, node: Node) -> Value | None:
    """torch-mlir takes neither a vector beside a batch, nor a sum of no terms."""
    a, b = node[0], node[1]
    if a.shape[-1] == 0:
        return constant(np.empty(a.shape, a.dtype) @ np.empty(b.shape, a.dtype), a.dtype)
    if b.rank == 1:
        return g.op("Squeeze", g.op("MatMul", a, g.op("Unsqueeze", b, [1])), [-1])
    if a.rank == 1:
        return g.op("Squeeze", g.op("MatMul", g.op("Unsqueeze", a, [0]), b), [-2])
    return None


@RULES.of("LogSoftmax")
def _log_softmax(g: Graph, node: Node) -> Value:
    """The sum leaves out the 1 of a greatest element, so that a result near 0 keeps its digits."""
    x, axes = node[0], [node[0].axis(node.attributes["axis"])]
    shifted = g.op("Sub", x, reduce(g, x, axes, "max", True))
    is_greatest = g.op("Equal", shifted, 0)
    ties = g.op("Sub", reduce(g, g.op("CastLike", is_greatest, x), axes, "add", True), 1)
    others = reduce(g, g.op("Where", is_greatest, 0, g.op("Exp", shifted)), axes, "add", True)
    return g.op("Sub", shifted, g.op("Log1p", g.op("Add", others, ties)))


@RULES.of("ReduceLogSumExp")
def _log_sum_exp(g: Graph, node: Node) -> Value:
    x, axes = node[0], reduced_axes(node)
    greatest = reduce(g, x, axes, "max", True)
    offset = g.op("Where", g.op("IsInf", greatest), 0, greatest)
    sums = reduce(g, g.op("Exp", g.op("Sub", x, offset)), axes, "add", node.attributes["keepdims"])
    return g.op("Add", g.op("Log", sums), linalg.reshape(g, offset, sums.shape))


@RULES.of("ArgMax", "ArgMin")
def _position_of_extremum(g: Graph, node: Node) -> Value:
    x, last = node[0], node.attributes["select_last_index"]
    axis = x.axis(node.attributes["axis"])
    wins = g.op("Equal", x, reduce(g, x, [axis], node.op[3:].lower(), True))
    if is_float(x.dtype):
        wins = g.op("Or", wins, g.op("IsNaN", x))
    positions = g.op(
        "Where", wins, counting(g, x.shape[axis], axis, x.rank), 0 if last else x.shape[axis] - 1
    )
    return reduce(g, positions, [axis], "max" if last else "min", node.attributes["keepdims"])


@RULES.of("Hardmax")
def _hardmax(g: Graph, node: Node) -> Value:
    x, axis = node[0], node[0].axis(node.attributes["axis"])
    return g.op(
        "CastLike",
        g.op("Equal", g.op("ArgMax", x, axis=axis), counting(g, x.shape[axis], axis, x.rank)),
        x,
    )


@RULES.of("CumSum", "CumProd")
def _scan(g: Graph, node: Node) -> Value:
    """In as many rounds as it takes to double the reach up to the whole axis."""
    x, axis = node[0], node[0].axis(node[1].integers()[0])
    neutral = int(node.op == "CumProd")

    def shifted(x: Value, distance: int) -> Value:
        pads = [-distance, distance] if node.attributes["reverse"] else [distance, -distance]
        return g.op("Pad", x, pads, neutral, [axis])

    if node.attributes["exclusive"]:
        x = shifted(x, 1)
    for power in range(max(x.shape[axis] - 1, 0).bit_length()):
        x = g.op("Mul" if neutral else "Add", x, shifted(x, 1 << power))
    return x


@RULES.of("TopK")
def _top(g: Graph, node: Node) -> Sequence[Value | None] | None:
    """torch-mlir sorts as signed."""
    x = node[0]
    node[1].known()
    if not is_unsigned(x.dtype):
        return None
    signed, flip = np.dtype(f"i{x.dtype.itemsize}"), 1 << (8 * x.dtype.itemsize - 1)
    ordered = g.op("CastLike", g.op("BitwiseXor", x, flip), constant(0, signed))
    values, indices = g.apply(replace(node, inputs=[ordered, node[1]]))
    return [g.op("BitwiseXor", g.op("CastLike", values, x), flip), indices]


def _normalize(g: Graph, x: Value, axes: list[int], epsilon: float) -> tuple[Value, Value, Value]:
    """The result, the mean and the variance."""
    mean = g.op("ReduceMean", x, axes)
    centred = g.op("Sub", x, mean)
    variance = g.op("ReduceMean", g.op("Mul", centred, centred), axes)
    return g.op("Div", centred, g.op("Sqrt", g.op("Add", variance, epsilon))), mean, variance


def _scale_channels(g: Graph, x: Value, node: Node) -> Value:
    scale, bias = (g.op("CastLike", linalg.along(g, node[n], 1, x.rank), x) for n in (1, 2))
    return g.op("Add", g.op("Mul", x, scale), bias)


@RULES.of("BatchNormalization")
def _batch_norm(g: Graph, node: Node) -> list[Value] | None:
    if not node.attributes["training_mode"]:
        return None
    x, momentum = node[0], node.attributes["momentum"]
    normal, *moments = _normalize(g, x, [0, *range(2, x.rank)], node.attributes["epsilon"])
    running = [
        g.op(
            "Add",
            g.op("Mul", old, momentum),
            g.op("Mul", linalg.reshape(g, new, old.shape), 1 - momentum),
        )
        for old, new in zip(node.present[3:], moments, strict=True)
    ]
    return [_scale_channels(g, normal, node), *running]


@RULES.of("InstanceNormalization", "GroupNormalization")
def _group_norm(g: Graph, node: Node) -> Value:
    """The definition of GroupNormalization takes a difference of squares, which loses digits."""
    x, groups = node[0], node.attributes.get("num_groups", node[0].shape[1])
    grouped = linalg.reshape(g, x, [x.shape[0], groups, math.prod(x.shape[1:]) // groups])
    normal = _normalize(g, grouped, [2], node.attributes["epsilon"])[0]
    return _scale_channels(g, linalg.reshape(g, normal, x.shape), node)


@RULES.of("LpNormalization")
def _lp_norm(g: Graph, node: Node) -> Value:
    norm = g.op(f"ReduceL{node.attributes['p']}", node[0], [node.attributes["axis"]])
    return g.op("Where", g.op("Equal", norm, 0), 0, g.op("Div", node[0], norm))


def _scatter(g: Graph, x: Value, targets: Value, updates: Value, kind: str) -> Value:
    """Puts each update, in order, at its target: a position among all elements of `x`."""
    flat, targets, updates = (
        linalg.reshape(g, each, [each.size]) for each in (x, targets, updates)
    )
    if kind not in ("none", "add", "mul", "max", "min"):
        raise Refusal(f"the reduction '{kind}' is not supported")
    if updates.size == 0:
        return x
    element, whole = mlir_type(x.dtype), linalg.type_of(flat)
    combine = (
        f"""%old = tensor.extract %so_far[%at] : {whole}
        %new = arith.{combining(x, kind)[0]} %old, %update : {element}"""
        if kind != "none"
        else ""
    )
    loop = f"""%out = scf.for %n = %zero to %count step %one iter_args(%so_far = %in0) -> {whole} {{
        %target = tensor.extract %in1[%n] : {linalg.type_of(targets)}
        %at = arith.index_cast %target : i64 to index
        %update = tensor.extract %in2[%n] : {linalg.type_of(updates)}
        {combine}
        %next = tensor.insert {"%new" if combine else "%update"} into %so_far[%at] : {whole}
        scf.yield %next : {whole}
    }}"""
    bounds = (
        f"%{name} = arith.constant {n} : index"
        for name, n in (("zero", 0), ("one", 1), ("count", updates.size))
    )
    return linalg.reshape(
        g, linalg.emit(g, [flat, targets, updates], x.dtype, flat.shape, *bounds, loop), x.shape
    )


def _offsets(g: Graph, x: Value, axis: int, indices: Value) -> Value:
    """Among all elements of `x`. An index out of range gives an offset that is out of range too."""
    extent = x.shape[axis]

    def compute(body: Body, index: Scalar) -> Scalar:
        at = body.position(index, extent)
        offset = body(
            "select",
            body.compare("ult", at, extent),
            body("muli", at, math.prod(x.shape[axis + 1 :])),
            x.size,
        )
        return body.convert("arith.index_cast", offset, "i64")

    return linalg.elementwise(g, compute, [indices], np.int64)


@RULES.of("ScatterElements")
def _scatter_elements(g: Graph, node: Node) -> Value:
    x, indices = node[0], node[1]
    axis = x.axis(node.attributes["axis"])
    note_index(g, indices, x.shape[axis])
    window = tuple(slice(1 if a == axis else extent) for a, extent in enumerate(indices.shape))
    others = constant(np.arange(x.size, dtype=np.int64).reshape(x.shape)[window])
    return _scatter(
        g,
        x,
        g.op("Add", _offsets(g, x, axis, indices), others),
        node[2],
        node.attributes["reduction"],
    )


@RULES.of("ScatterND")
def _scatter_nd(g: Graph, node: Node) -> Value:
    x, indices = node[0], node[1]
    depth = indices.shape[-1]
    if node[2].shape != (*indices.shape[:-1], *x.shape[depth:]):
        raise Refusal("its updates do not have the shape that its indices call for")
    if indices.constant is None:
        note_index(g, indices, min(x.shape[:depth], default=1))
    targets = linalg.expand(
        g,
        counting(g, math.prod(x.shape[depth:]), 0, 1),
        [*indices.shape[:-1], math.prod(x.shape[depth:])],
    )
    for axis in range(depth):
        targets = g.op(
            "Add", targets, _offsets(g, x, axis, linalg.part(g, indices, indices.rank - 1, [axis]))
        )
    return _scatter(g, x, targets, node[2], node.attributes["reduction"])


@RULES.of("TensorScatter")
def _update_cache(g: Graph, node: Node) -> Value:
    cache, update, starts = node[0], node[1], node.optional(2) or constant(0, np.int64)
    axis = cache.axis(node.attributes["axis"])
    if starts.constant is None:
        note_index(g, starts, cache.shape[axis] - update.shape[axis] + 1)
    positions = g.op(
        "Add",
        linalg.along(g, starts, 0, cache.rank),
        counting(g, update.shape[axis], axis, cache.rank),
    )
    if node.attributes["mode"] == "circular":
        positions = g.op("Mod", positions, cache.shape[axis])
    return g.op(
        "ScatterElements", cache, linalg.expand(g, positions, update.shape), update, axis=axis
    )


@RULES.of("MaxUnpool")
def _unpool(g: Graph, node: Node) -> Value:
    x, kernel = node[0], node.attributes["kernel_shape"]
    if node.optional(2):
        raise Refusal("it is not supported with 'output_shape'")
    strides, pads = (
        node.attributes.get("strides", [1] * len(kernel)),
        node.attributes.get("pads", [0] * 2 * len(kernel)),
    )
    extents = [
        (size - 1) * strides[n] + kernel[n] - pads[n] - pads[len(kernel) + n]
        for n, size in enumerate(x.shape[2:])
    ]
    zeros = linalg.expand(g, constant(0, x.dtype), [*x.shape[:2], *extents])
    return _scatter(g, zeros, node[1], x, "none")


@RULES.of("Col2Im")
def _columns_to_image(g: Graph, node: Node) -> Value:
    x, extents, block = node[0], node[1].integers(), node[2].integers()
    shape = [x.shape[0], x.shape[1] // math.prod(block), *extents]
    sliding = Sliding.of(node, Value(x.dtype, tuple(shape)), block)
    padded = [*shape[:2], *map(sum, zip(sliding.low, extents, sliding.high, strict=True))]
    batch, channel, *rest = np.indices([*shape[:2], *block, *sliding.output], sparse=True)
    steps = zip(rest, sliding.dilations, rest[len(block) :], sliding.strides, strict=False)
    places = [tap * dilation + position * stride for tap, dilation, position, stride in steps]
    targets = constant(
        np.ravel_multi_index([batch, channel, *places], padded).reshape(x.shape), np.int64
    )
    image = _scatter(g, linalg.expand(g, constant(0, x.dtype), padded), targets, x, "add")
    return g.op("Pad", image, [-each for each in (0, 0, *sliding.low, 0, 0, *sliding.high)])
