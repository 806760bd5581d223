"""Carries the integers behind dequantized values through the float ops of a quantized model."""

import math
from dataclasses import replace

import numpy as np

from ..case_folder import Array
from . import linalg, windows
from .graph import Graph, Node, Rules, Value, constant
from .quantized import centre, dequantize, integer_convolution, integer_product, reach_of_sums
from .reals import Lookup, Term, WeightedSum
from .reductions import reduce, reduced_axes
from .scalars import cast

# Tried first, on a node whose first input comes from quantized values.
RULES = Rules()


def _term(x: Value | None) -> Term | None:
    real = x.as_sum if x else None
    return (
        real.terms[0]
        if real and len(real.terms) == 1 and not real.offset.any() and not real.is_clamped
        else None
    )


def _bytes(x: Value, varying_axis: int | None = None) -> Term | None:
    """Its term, if that has at most 8 bits, and one scale but along that axis."""
    term = _term(x)
    if not term or term.integers.dtype.itemsize > 1:
        return None
    extents = (1,) * (x.rank - term.scale.ndim) + term.scale.shape
    return (
        term
        if all(extent == 1 or axis == varying_axis for axis, extent in enumerate(extents))
        else None
    )


def _centred(g: Graph, term: Term) -> Value:
    return centre(g, term.integers, constant(term.zero, np.int16))


def _integer_bias(bias: Value | None, scale: Array) -> Value | None:
    """The bias as a start for the sums, if it was quantized with their scale."""
    term = _term(bias)
    if not term or term.integers.dtype != np.int32 or term.zero.any() or term.integers.rank != 1:
        return None
    return (
        term.integers
        if np.allclose(term.scale.reshape(-1), scale.reshape(-1), rtol=1e-6, atol=0)
        else None
    )


@RULES.of("Conv")
def _convolution(g: Graph, node: Node) -> Value | None:
    x, w, bias = _bytes(node[0]), _bytes(node[1], 0), node.optional(2)
    if not x or not w:
        return None
    scale = x.scale.reshape(()) * w.scale.reshape(-1)
    start = _integer_bias(bias, scale)
    sums = integer_convolution(g, node, _centred(g, x), _centred(g, w), start)
    reach = reach_of_sums(math.prod(node[1].shape[1:]), start)
    real = dequantize(g, sums, linalg.along(g, constant(scale), 1, sums.rank), reach=reach)
    return g.op("Add", real, linalg.along(g, bias, 1, sums.rank)) if bias and not start else real


@RULES.of("MatMul", "Gemm")
def _product(g: Graph, node: Node) -> Value | None:
    left, right = (
        g.op("Transpose", node[n]) if node.attributes.get(f"trans{x}") else node[n]
        for n, x in enumerate("AB")
    )
    a, b, bias = (
        _bytes(left),
        _bytes(right, right.rank - 1 if right.rank > 1 else None),
        node.optional(2),
    )
    if not a or not b:
        return None
    alpha, beta = (node.attributes.get(name, 1) for name in ("alpha", "beta"))
    scale = a.scale.reshape(()) * (b.scale.reshape(-1) if b.scale.size > 1 else b.scale.reshape(()))
    start = _integer_bias(bias, scale) if alpha == beta else None
    sums = integer_product(g, _centred(g, a), _centred(g, b), start)
    real = dequantize(
        g, sums, constant(alpha * scale, left.dtype), reach=reach_of_sums(left.shape[-1], start)
    )
    return (
        g.op("Add", real, bias if beta == 1 else g.op("Mul", bias, beta))
        if bias and not start
        else real
    )


@RULES.of(
    "Reshape",
    "Flatten",
    "Squeeze",
    "Unsqueeze",
    "Transpose",
    "Slice",
    "Split",
    "Gather",
    "Expand",
    "Tile",
    "DepthToSpace",
    "SpaceToDepth",
    "MaxPool",
    "GlobalMaxPool",
    "Resize",
    "Pad",
)
def _move(g: Graph, node: Node) -> list[Value] | None:
    """These only choose among their input's elements, so they can as well choose among its
    integers.
    """
    x, inputs = node[0], node.inputs[1:]
    if not x.as_sum or len(x.as_sum.terms) > 1 or x.as_sum.offset.any():
        return None
    term = x.as_sum.terms[0]
    scale, zero = constant(term.scale, x.dtype), constant(term.zero, term.integers.dtype)
    if term.is_per_tensor:
        scale, zero = (linalg.reshape(g, each, []) for each in (scale, zero))
    elif node.op == "Transpose":
        ranked = (
            linalg.reshape(g, each, (1,) * (x.rank - each.rank) + each.shape)
            for each in (scale, zero)
        )
        scale, zero = (g.op("Transpose", each, **node.attributes) for each in ranked)
    else:
        return None
    if "Pool" in node.op and (node.output_count > 1 or term.scale <= 0):
        return None
    if node.op == "Resize" and (
        node.attributes["mode"] != "nearest"
        or "crop" in node.attributes["coordinate_transformation_mode"]
    ):
        return None
    if node.op == "Pad":
        fill = node.optional(2)
        if x.as_sum.is_clamped or (fill and (fill.constant is None or fill.constant.any())):
            return None
        inputs = [node[1], zero, node.optional(3)]
    moved = g.apply(replace(node, inputs=[term.integers, *inputs]))
    bounds = [bound if math.isfinite(bound) else None for bound in (x.as_sum.low, x.as_sum.high)]
    return [
        g.op("Clip", dequantize(g, each, scale, zero, term.reach), *bounds)
        for each in moved
        if each
    ]


@RULES.of("AveragePool", "GlobalAveragePool", "ReduceMean")
def _average(g: Graph, node: Node) -> Value | None:
    x, term = node[0], _bytes(node[0])
    if not term or not g.integer_only:
        return None
    if node.op == "ReduceMean":
        axes = reduced_axes(node)
        counts = np.asarray(math.prod(x.shape[axis] for axis in axes))
        sums = reduce(
            g, cast(g, _centred(g, term), np.int32), axes, "add", node.attributes["keepdims"]
        )
    else:
        sliding = windows.sliding_of_pool(node)
        counts = sliding.counts(x, node.attributes.get("count_include_pad", False))
        sums = windows.pool(
            g,
            _centred(g, term),
            sliding,
            lambda body, a, b: body("addi", a, body.resize(b, a.type, False)),
            constant(0, np.int32),
        )
    return dequantize(
        g,
        sums,
        constant(term.scale.reshape(()) / counts, x.dtype),
        reach=term.reach * int(counts.max()),
    )


_POINTWISE = {
    *(
        "Abs",
        "Add",
        "Celu",
        "Clip",
        "Div",
        "Elu",
        "Erf",
        "Exp",
        "Gelu",
        "HardSigmoid",
        "HardSwish",
        "LeakyRelu",
        "Log",
    ),
    *(
        "Max",
        "Min",
        "Mish",
        "Mul",
        "Neg",
        "Pow",
        "PRelu",
        "Reciprocal",
        "Relu",
        "Selu",
        "Sigmoid",
        "Softplus",
    ),
    *("Softsign", "Sqrt", "Sub", "Swish", "Tanh"),
}


def annotate(g: Graph, node: Node, result: Value) -> None:
    """Records how else `result` can be computed, for a node that has an input that comes from
    quantized values.
    """
    if result in node.inputs:
        return
    if node.op == "Concat":
        result.as_parts = (node.present, result.axis(node.attributes["axis"]))
    elif node.op in _POINTWISE:
        result.as_lookup = _as_lookup(g, node, result)
        result.as_sum = _as_sum(g, node)


def _as_lookup(g: Graph, node: Node, result: Value) -> Lookup | None:
    sources = {
        x.as_lookup.source if x.as_lookup else None
        for x in node.present
        if x.constant is None or x.size > 1
    }
    source = sources.pop()
    if sources or not source or source.shape != result.shape:
        return None
    tables = [
        x and (x.as_lookup.table if x.as_lookup else linalg.reshape(g, x, [])) for x in node.inputs
    ]
    table = g.apply(replace(node, inputs=tables))[0]
    return Lookup(source, table) if table and table.constant is not None else None


def _as_sum(g: Graph, node: Node) -> WeightedSum | None:
    real = node[0].as_sum
    if real and node.op in ("Relu", "Clip"):
        bounds = [constant(0), None] if node.op == "Relu" else [node.optional(1), node.optional(2)]
        if any(bound and bound.constant is None for bound in bounds):
            return None
        low, high = (
            b.known().item() if b else far
            for b, far in zip(bounds, (-math.inf, math.inf), strict=True)
        )
        return replace(real, low=min(max(real.low, low), high), high=min(max(real.high, low), high))
    if node.op == "Mul" and (a := _bytes(node[0])) and (b := _bytes(node[1])):
        product = g.op("Mul", *(cast(g, _centred(g, each), np.int32) for each in (a, b)))
        return WeightedSum(
            [Term(product, a.scale * b.scale, np.zeros((), np.int64), a.reach * b.reach)]
        )
    if node.op not in ("Add", "Sub"):
        return None
    left, right = (
        x.as_sum if x.constant is None else WeightedSum([], x.constant.astype(np.float64))
        for x in node.present
    )
    if not left or not right or left.is_clamped or right.is_clamped:
        return None
    sign = 1 if node.op == "Add" else -1
    return WeightedSum(
        left.terms + [replace(t, scale=sign * t.scale) for t in right.terms],
        left.offset + sign * right.offset,
    )
