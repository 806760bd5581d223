"""Rules for the ops that slide a window over images. Integer convolutions and pools are built from
the same parts.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..case_folder import Array
from . import linalg
from .elements import is_float, limits
from .graph import Graph, Node, Refusal, Rules, Value, constant
from .linalg import Body, Scalar, signed_op

RULES = Rules()


@dataclass(frozen=True)
class Sliding:
    """Each list has an entry for each spatial axis."""

    kernel: list[int]
    strides: list[int]
    dilations: list[int]
    low: list[int]
    high: list[int]
    output: list[int]

    @staticmethod
    def of(node: Node, x: Value, kernel: Sequence[int]) -> "Sliding":
        count, mode = len(kernel), node.attributes.get("auto_pad", "NOTSET")
        strides, dilations = (
            node.attributes.get(name, [1] * count) for name in ("strides", "dilations")
        )
        pads = node.attributes.get("pads", [0] * 2 * count)
        low, high, output = pads[:count], pads[count:], []
        for axis, (size, stride) in enumerate(zip(x.shape[2:], strides, strict=True)):
            span = (kernel[axis] - 1) * dilations[axis] + 1
            if mode.startswith("SAME"):
                total = max((-(-size // stride) - 1) * stride + span - size, 0)
                low[axis] = total // 2 if mode == "SAME_UPPER" else total - total // 2
                high[axis] = total - low[axis]
            room = size + low[axis] + high[axis] - span
            last = room // stride
            # A last window that would start in the padding is left out.
            if (
                node.attributes.get("ceil_mode")
                and room % stride
                and (last + 1) * stride < size + low[axis]
            ):
                last += 1
            output.append(last + 1)
        if min(output, default=1) < 1:
            raise Refusal("its window is larger than its padded input")
        return Sliding(list(kernel), strides, dilations, low, high, output)

    def pad(self, g: Graph, x: Value, fill: Value) -> Value:
        """Pads the last axes of `x` as far as the windows reach, and no farther."""
        first = x.rank - len(self.kernel)
        high = []
        for n, (size, low) in enumerate(zip(x.shape[first:], self.low, strict=True)):
            reach = (
                (self.output[n] - 1) * self.strides[n]
                + (self.kernel[n] - 1) * self.dilations[n]
                + 1
            )
            high.append(max(reach - low - size, 0))
        return linalg.pad(g, x, [0] * first + self.low, [0] * first + high, fill)

    def indices(self, first_position: int, first_tap: int) -> list[str]:
        steps = enumerate(zip(self.strides, self.dilations, strict=True))
        return [
            f"d{first_position + n} * {stride} + d{first_tap + n} * {dilation}"
            for n, (stride, dilation) in steps
        ]

    def counts(self, x: Value, with_padding: bool) -> Array:
        """How many elements each window holds."""
        counts = np.ones((), np.int64)
        for n, size in enumerate(x.shape[2:]):
            taps = (
                np.arange(self.output[n])[:, None] * self.strides[n]
                + np.arange(self.kernel[n]) * self.dilations[n]
            )
            first, past = (
                (0, self.low[n] + size + self.high[n])
                if with_padding
                else (self.low[n], self.low[n] + size)
            )
            counts = np.multiply.outer(counts, ((taps >= first) & (taps < past)).sum(1))
        return np.asarray(counts.flat[0]) if (counts == counts.flat[0]).all() else counts


def sliding_of_pool(node: Node) -> Sliding:
    return Sliding.of(node, node[0], node.attributes.get("kernel_shape", node[0].shape[2:]))


def pool(
    g: Graph,
    x: Value,
    sliding: Sliding,
    combine: Callable[[Body, Scalar, Scalar], Scalar],
    start: Value,
) -> Value:
    """`start` is also the value of the padding."""
    count = len(sliding.kernel)
    padded = sliding.pad(g, x, constant(start.known(), x.dtype))
    # An operand that nothing reads gives the loops over the window their extents.
    window = constant(np.zeros(sliding.kernel, x.dtype))
    operands = [
        (padded, ["d0", "d1", *sliding.indices(2, x.rank)]),
        (window, linalg.loops(count, x.rank)),
    ]
    shape = [*x.shape[:2], *sliding.output]
    return linalg.generic(
        g, lambda body, a, _, b: combine(body, b, a), operands, start.dtype, shape, start, count
    )


def _add_windows(g: Graph, x: Value, sliding: Sliding) -> Value:
    return pool(g, x, sliding, lambda body, a, b: body("addf", a, b), constant(0, x.dtype))


@RULES.of("MaxPool", "GlobalMaxPool")
def _max_pool(g: Graph, node: Node) -> list[Value]:
    x, sliding = node[0], sliding_of_pool(node)
    op, least = (
        ("maximumf", -math.inf) if is_float(x.dtype) else (signed_op(x, "max"), limits(x.dtype)[0])
    )
    greatest = pool(g, x, sliding, lambda body, a, b: body(op, a, b), constant(least, x.dtype))
    return (
        [greatest]
        if node.output_count == 1
        else [greatest, _positions_of(g, node, sliding, greatest)]
    )


def _positions_of(g: Graph, node: Node, sliding: Sliding, greatest: Value) -> Value:
    x, count = node[0], len(sliding.kernel)
    none = constant(x.size, np.int64)
    numbers = np.arange(x.size).reshape(x.shape)
    window = ["d0", "d1", *sliding.indices(2, x.rank)]

    def compute(
        body: Body, value: Scalar, position: Scalar, best: Scalar, _: Scalar, first: Scalar
    ) -> Scalar:
        wins = body.compare("ueq" if is_float(x.dtype) else "eq", value, best)
        return body("select", wins, body("minsi", first, position), first)

    operands = [
        (sliding.pad(g, x, constant(0, x.dtype)), window),
        (sliding.pad(g, constant(numbers), none), window),
        (greatest, linalg.loops(x.rank)),
        (constant(np.zeros(sliding.kernel, x.dtype)), linalg.loops(count, x.rank)),
    ]
    positions = linalg.generic(g, compute, operands, np.int64, greatest.shape, none, count)
    if not node.attributes["storage_order"]:
        return positions
    columns_first = numbers.reshape(*x.shape[:2], *x.shape[:1:-1]).transpose(
        0, 1, *range(x.rank - 1, 1, -1)
    )
    return linalg.take(g, constant(columns_first.reshape(-1)), positions, 0)


@RULES.of("AveragePool", "GlobalAveragePool")
def _average_pool(g: Graph, node: Node) -> Value:
    x, sliding = node[0], sliding_of_pool(node)
    counts = sliding.counts(x, node.attributes.get("count_include_pad", False))
    return g.op("Div", _add_windows(g, x, sliding), constant(counts, x.dtype))


@RULES.of("LpPool", "GlobalLpPool")
def _lp_pool(g: Graph, node: Node) -> Value:
    p = node.attributes["p"]
    return g.op(
        "Pow", _add_windows(g, g.op("Pow", g.op("Abs", node[0]), p), sliding_of_pool(node)), 1 / p
    )


@RULES.of("LRN")
def _local_response(g: Graph, node: Node) -> Value:
    x, size = node[0], node.attributes["size"]
    squares = linalg.reshape(
        g, g.op("Mul", x, x), [x.shape[0], 1, x.shape[1], math.prod(x.shape[2:])]
    )
    sliding = Sliding(
        [size, 1], [1, 1], [1, 1], [(size - 1) // 2, 0], [size // 2, 0], list(squares.shape[2:])
    )
    sums = linalg.reshape(g, _add_windows(g, squares, sliding), x.shape)
    base = g.op("Add", g.op("Mul", sums, node.attributes["alpha"] / size), node.attributes["bias"])
    return g.op("Div", x, g.op("Pow", base, node.attributes["beta"]))


def convolve(
    g: Graph, node: Node, x: Value, w: Value, multiply_add: Callable[..., Scalar], start: Value
) -> Value:
    """`start` is a number, or has one for each output channel."""
    sliding, groups, count = Sliding.of(node, x, w.shape[2:]), node.attributes["group"], x.rank - 2
    if x.shape[1] != groups * w.shape[1] or w.shape[0] % groups:
        raise Refusal("its input and its weights differ in their channels")
    x = sliding.pad(g, x, constant(0, x.dtype))
    batch, outputs, depth = x.shape[0], w.shape[0], w.shape[1]
    split = [groups] if groups > 1 else []
    shape = [batch, *split, outputs // groups, *sliding.output]
    group, rank = ["d1"] * len(split), len(shape)
    operands = [
        (
            linalg.reshape(g, x, [batch, *split, depth, *x.shape[2:]]),
            ["d0", *group, f"d{rank}", *sliding.indices(rank - count, rank + 1)],
        ),
        (
            linalg.reshape(g, w, [*split, outputs // groups, *w.shape[1:]]),
            [*group, f"d{1 + len(split)}", *linalg.loops(1 + count, rank)],
        ),
    ]
    if start.size > 1:
        start = linalg.reshape(g, start, [*split, outputs // groups, *[1] * count])
    sums = linalg.generic(g, multiply_add, operands, start.dtype, shape, start, 1 + count)
    return linalg.reshape(g, sums, [batch, outputs, *sliding.output])


@RULES.of("Conv")
def _convolution(g: Graph, node: Node) -> Sequence[Value | None] | None:
    """torch-mlir takes groups only in two dimensions, and is given padding that is explicit and
    even.
    """
    x, w = node[0], node[1]
    sliding = Sliding.of(node, x, w.shape[2:])
    if x.rank != 4 and (node.attributes["group"] > 1 or x.rank > 5):
        start = node.optional(2) or constant(0, x.dtype)
        return [
            convolve(
                g, node, x, w, lambda body, a, b, c: body("addf", c, body("mulf", a, b)), start
            )
        ]
    if (
        node.attributes["auto_pad"] == "NOTSET"
        and sliding.low == sliding.high
        and "kernel_shape" in node.attributes
    ):
        return None
    pads = sliding.low * 2
    if sliding.low != sliding.high:
        x, pads = sliding.pad(g, x, constant(0, x.dtype)), [0] * len(pads)
    attributes = node.attributes | {
        "auto_pad": "NOTSET",
        "pads": pads,
        "kernel_shape": sliding.kernel,
    }
    return g.apply(replace(node, inputs=[x, *node.inputs[1:]], attributes=attributes))


@RULES.of("ConvTranspose")
def _transposed_convolution(g: Graph, node: Node) -> Value:
    """An ordinary convolution, of the input spread out with zeros and the kernel turned around."""
    x, w, groups, count = node[0], node[1], node.attributes["group"], node[0].rank - 2
    strides, dilations = (
        node.attributes.get(name, [1] * count) for name in ("strides", "dilations")
    )
    extra, pads = (
        node.attributes.get("output_padding", [0] * count),
        node.attributes.get("pads", [0] * 2 * count),
    )
    mode = node.attributes["auto_pad"]
    low, high = [0, 0], [0, 0]
    for n, (size, stride) in enumerate(zip(x.shape[2:], strides, strict=True)):
        axis, span, before, after = (
            2 + n,
            (w.shape[2 + n] - 1) * dilations[n],
            pads[n],
            pads[count + n],
        )
        if "output_shape" in node.attributes or mode.startswith("SAME"):
            wanted = (
                node.attributes["output_shape"][n - count]
                if "output_shape" in node.attributes
                else size * stride
            )
            total = (size - 1) * stride + span + 1 + extra[n] - wanted
            before = max(total // 2 if mode == "SAME_UPPER" else total - total // 2, 0)
            after = total - before
        gaps = [stride - 1 if each == axis + 1 else 0 for each in range(x.rank + 1)]
        spread = linalg.pad(
            g, g.op("Unsqueeze", x, [axis + 1]), [0] * len(gaps), gaps, constant(0, x.dtype)
        )
        x = linalg.reshape(g, spread, [*x.shape[:axis], size * stride, *x.shape[axis + 1 :]])
        w = linalg.part(g, w, axis, range(w.shape[axis])[::-1])
        low.append(span - before)
        high.append(span - after + extra[n] - (stride - 1))
    by_group = linalg.reshape(g, w, [groups, w.shape[0] // groups, *w.shape[1:]])
    swapped = linalg.transpose(g, by_group, [0, 2, 1, *range(3, by_group.rank)])
    w = linalg.reshape(g, swapped, [groups * w.shape[1], w.shape[0] // groups, *w.shape[2:]])
    return g.op(
        "Conv", g.op("Pad", x, low + high), w, node.optional(2), group=groups, dilations=dilations
    )
