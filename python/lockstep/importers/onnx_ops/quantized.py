"""Rules for the ops that quantize, dequantize and multiply integers.

A dequantized value is a float, and also remembers its integers. `regions` carries those through the
ops that follow, and the next QuantizeLinear starts from them. The floats between are then computed
for nothing, and are dropped.
"""

import math
from collections.abc import Sequence

import numpy as np
from onnx import TensorProto, helper

from . import linalg, windows
from .elements import DType, is_float, is_integer, is_unsigned, limits
from .graph import Graph, Node, Rules, Value, constant
from .linalg import Body, Scalar
from .reals import Lookup, Term, WeightedSum, all_bytes, look_up, requantize
from .scalars import cast, convert

RULES = Rules()
MICROSOFT_RULES = Rules()

_INT32 = np.dtype(np.int32)


def dequantize(
    g: Graph, x: Value, scale: Value, zero: Value | None = None, reach: int | None = None
) -> Value:
    """`scale` and `zero` broadcast. `reach` bounds `x`, if more closely than its type does."""
    zero = zero or constant(0, x.dtype)
    wide = _INT32 if is_integer(x.dtype) else scale.dtype

    def compute(body: Body, element: Scalar, factor: Scalar, origin: Scalar) -> Scalar:
        element, origin = (convert(body, each, x.dtype, wide) for each in (element, origin))
        centred = body("subi" if wide == _INT32 else "subf", element, origin)
        return body("mulf", convert(body, centred, wide, scale.dtype), factor)

    real = linalg.elementwise(g, compute, [x, scale, zero], scale.dtype)
    if scale.constant is None or zero.constant is None or not is_integer(x.dtype):
        return real
    if reach is None:
        low, high = limits(x.dtype)
        reach = (
            int(np.abs(x.constant.astype(np.int64)).max(initial=0))
            if x.constant is not None and x.dtype == _INT32
            else high - low
        )
    term = Term(x, scale.constant, zero.constant.astype(np.int64), reach)
    real.as_sum = WeightedSum([term])
    if term.is_per_tensor and x.dtype in (np.int8, np.uint8):
        real.as_lookup = Lookup(
            x,
            constant(
                (all_bytes(x.dtype) - term.zero.reshape(())).astype(scale.dtype)
                * term.scale.reshape(())
            ),
        )
    return real


def quantize(g: Graph, x: Value, scale: Value, zero: Value, saturate: bool = True) -> Value:
    """`scale` and `zero` broadcast."""
    if is_float(zero.dtype):
        return cast(
            g, g.op("Add", g.op("Div", x, scale), cast(g, zero, x.dtype)), zero.dtype, saturate
        )
    if scale.constant is not None and zero.constant is not None and scale.size == 1:
        integers = _from_integers(g, x, scale, zero)
        if integers:
            return integers

    def compute(body: Body, element: Scalar, divisor: Scalar, origin: Scalar) -> Scalar:
        low, high = limits(zero.dtype)
        single = np.dtype(np.float32)
        steps = body(
            "math.roundeven", convert(body, body("divf", element, divisor), x.dtype, single)
        )
        stored = body("addf", steps, convert(body, origin, zero.dtype, single))
        return convert(
            body, body("minnumf", body("maxnumf", stored, low), high), single, zero.dtype
        )

    return linalg.elementwise(g, compute, [x, scale, zero], zero.dtype)


def _from_integers(g: Graph, x: Value, scale: Value, zero: Value) -> Value | None:
    if x.as_lookup:
        table = g.op("QuantizeLinear", x.as_lookup.table, scale, zero).known()
        if g.integer_only or np.array_equal(table, all_bytes(x.as_lookup.source.dtype)):
            return look_up(g, x.as_lookup.source, table)
    if x.as_parts:
        parts, axis = x.as_parts
        return linalg.concat(g, [quantize(g, part, scale, zero) for part in parts], axis)
    if x.as_sum and g.integer_only:
        integers = requantize(
            g, x.as_sum, scale.known().reshape(()), zero.integers()[0], zero.dtype
        )
        return integers and linalg.expand(g, integers, x.shape)
    return None


def _aligned(g: Graph, node: Node, x: Value, parameters: Sequence[Value]) -> list[Value]:
    """`x` and its parameters, shaped so that they broadcast."""
    block = node.attributes.get("block_size", 0)
    if parameters[0].size == 1:
        return [x, *(linalg.reshape(g, each, []) for each in parameters)]
    axis = x.axis(node.attributes.get("axis", 1))
    if not block:
        return [x, *(linalg.along(g, each, axis, x.rank) for each in parameters)]
    if x.shape[axis] % block:
        owners = [position // block for position in range(x.shape[axis])]
        return [
            x,
            *(linalg.part(g, each, axis, owners) if each.rank else each for each in parameters),
        ]
    blocked = linalg.reshape(
        g, x, [*x.shape[:axis], x.shape[axis] // block, block, *x.shape[axis + 1 :]]
    )
    return [
        blocked,
        *(g.op("Unsqueeze", each, [axis + 1]) if each.rank else each for each in parameters),
    ]


def _type_named(node: Node, attribute: str, default: DType) -> DType:
    number = node.attributes.get(attribute, TensorProto.UNDEFINED)
    return helper.tensor_dtype_to_np_dtype(number) if number else default


@RULES.of("DequantizeLinear")
@MICROSOFT_RULES.of("DequantizeLinear")
def _dequantize(g: Graph, node: Node) -> Value:
    scale = cast(g, node[1], _type_named(node, "output_dtype", node[1].dtype))
    x, scale, zero = _aligned(
        g, node, node[0], [scale, node.optional(2) or constant(0, node[0].dtype)]
    )
    return linalg.reshape(g, dequantize(g, x, scale, zero), node[0].shape)


@RULES.of("QuantizeLinear")
@MICROSOFT_RULES.of("QuantizeLinear")
def _quantize(g: Graph, node: Node) -> Value:
    precision = _type_named(node, "precision", node[1].dtype)
    zero = node.optional(2) or constant(0, _type_named(node, "output_dtype", np.dtype(np.uint8)))
    x, scale, zero = _aligned(
        g, node, cast(g, node[0], precision), [cast(g, node[1], precision), zero]
    )
    return linalg.reshape(
        g, quantize(g, x, scale, zero, node.attributes.get("saturate", True)), node[0].shape
    )


def centre(g: Graph, x: Value, zero: Value | None) -> Value:
    """Bytes less their zero point, as signed integers that are no wider than they must be."""
    zero = zero or constant(0, x.dtype)
    if x.constant is not None and zero.constant is not None:
        wide = x.constant.astype(np.int16) - zero.constant.astype(np.int16)
        return constant(wide, np.int8 if (wide == wide.astype(np.int8)).all() else np.int16, x.name)
    if zero.constant is not None and not zero.constant.any() and not is_unsigned(x.dtype):
        return x

    def compute(body: Body, element: Scalar, origin: Scalar) -> Scalar:
        return body(
            "subi",
            body.resize(element, "i16", is_unsigned(x.dtype)),
            body.resize(origin, "i16", is_unsigned(zero.dtype)),
        )

    return linalg.elementwise(g, compute, [x, zero], np.int16)


def _multiply_add(body: Body, a: Scalar, b: Scalar, total: Scalar) -> Scalar:
    return body(
        "addi",
        total,
        body("muli", body.resize(a, total.type, False), body.resize(b, total.type, False)),
    )


def integer_convolution(g: Graph, node: Node, x: Value, w: Value, bias: Value | None) -> Value:
    return windows.convolve(g, node, x, w, _multiply_add, bias or constant(0, _INT32))


def integer_product(g: Graph, a: Value, b: Value, bias: Value | None = None) -> Value:
    """NumPy's matmul, in 32 bits."""
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    rows, columns = a.shape[-2:-1], b.shape[-1:] if b.rank > 1 else ()
    shape = [*batch, *rows, *columns]
    depth = f"d{len(shape)}"
    left = [
        *linalg.broadcast_indices(a.shape[:-2], batch),
        *linalg.loops(len(rows), len(batch)),
        depth,
    ]
    right = [
        *linalg.broadcast_indices(b.shape[:-2], batch),
        depth,
        *linalg.loops(len(columns), len(shape) - 1),
    ]
    return linalg.generic(
        g, _multiply_add, [(a, left), (b, right)], _INT32, shape, bias or constant(0, _INT32), 1
    )


def reach_of_sums(depth: int, bias: Value | None) -> int:
    if bias and bias.constant is None:
        return 1 << 31
    return depth * 255 * 255 + (max(map(abs, bias.integers())) if bias else 0)


def _by_row(g: Graph, parameter: Value | None) -> Value | None:
    """A list that goes with the left factor of a product has a number for each row."""
    return linalg.along(g, parameter, 0, 2) if parameter and parameter.rank == 1 else parameter


def _by_filter(g: Graph, parameter: Value | None, weights: Value) -> Value | None:
    return parameter and linalg.along(g, parameter, 0, weights.rank)


@RULES.of("MatMulInteger")
def _matmul_integer(g: Graph, node: Node) -> Value:
    return integer_product(
        g, centre(g, node[0], _by_row(g, node.optional(2))), centre(g, node[1], node.optional(3))
    )


@RULES.of("ConvInteger")
def _conv_integer(g: Graph, node: Node) -> Value:
    weights = centre(g, node[1], _by_filter(g, node.optional(3), node[1]))
    return integer_convolution(g, node, centre(g, node[0], node.optional(2)), weights, None)


def _product_of_scales(g: Graph, a: Value, b: Value) -> Value:
    return g.op("Mul", cast(g, a, np.float32), cast(g, b, np.float32))


@RULES.of("QLinearMatMul")
def _linear_matmul(g: Graph, node: Node) -> Value:
    sums = g.op("MatMulInteger", node[0], node[3], node[2], node[5])
    scale = _product_of_scales(g, _by_row(g, node[1]) or node[1], node[4])
    real = dequantize(g, sums, scale, reach=reach_of_sums(node[0].shape[-1], None))
    return g.op("QuantizeLinear", real, cast(g, node[6], np.float32), node[7], axis=-2)


@RULES.of("QLinearConv")
def _linear_convolution(g: Graph, node: Node) -> Value:
    w, bias = node[3], node.optional(8)
    sums = integer_convolution(
        g, node, centre(g, node[0], node[2]), centre(g, w, _by_filter(g, node[5], w)), bias
    )
    scale = linalg.along(g, _product_of_scales(g, node[1], node[4]), 1, sums.rank)
    real = dequantize(g, sums, scale, reach=reach_of_sums(math.prod(w.shape[1:]), bias))
    return g.op("QuantizeLinear", real, node[6], node[7])


# ONNX Runtime's quantizer writes these. Each is a standard op between a dequantization and a
# quantization.


def _operands(g: Graph, triples: Sequence[Value | None], axis: int = 1) -> list[Value]:
    return [
        g.op("DequantizeLinear", *triples[n : n + 3], axis=axis) for n in range(0, len(triples), 3)
    ]


@MICROSOFT_RULES.of(
    "QLinearAdd",
    "QLinearMul",
    "QLinearSigmoid",
    "QLinearLeakyRelu",
    "QLinearAveragePool",
    "QLinearGlobalAveragePool",
)
def _linear_op(g: Graph, node: Node) -> Value | None:
    attributes = dict(node.attributes)
    count = 6 if node.op in ("QLinearAdd", "QLinearMul") else 3
    if attributes.pop("channels_last", False):
        return None
    real = g.op(node.op.removeprefix("QLinear"), *_operands(g, node.inputs[:count]), **attributes)
    return g.op(
        "QuantizeLinear", real, node[count], node.optional(count + 1) or constant(0, node[0].dtype)
    )


@MICROSOFT_RULES.of("QLinearConcat")
def _linear_concat(g: Graph, node: Node) -> Value:
    return g.op(
        "QuantizeLinear",
        g.op("Concat", *_operands(g, node.inputs[2:]), **node.attributes),
        node[0],
        node[1],
    )


@MICROSOFT_RULES.of("QGemm")
def _linear_gemm(g: Graph, node: Node) -> Value:
    bias, scale = node.optional(6), node.optional(7)
    factors = _operands(g, node.inputs[:6], axis=0 if node.attributes.get("transB") else 1)
    addend = bias and dequantize(g, bias, _product_of_scales(g, node[1], node[4]))
    real = g.op("Gemm", *factors, addend, **node.attributes, beta=node.attributes.get("alpha", 1.0))
    return g.op("QuantizeLinear", real, scale, node[8]) if scale else real
