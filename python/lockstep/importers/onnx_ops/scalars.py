"""Rules for the elementwise ops, and the element types, that torch-mlir lacks or gets wrong."""

import functools
import math

import numpy as np
from onnx import helper

from . import linalg
from .elements import (
    DType,
    is_float,
    is_integer,
    is_numpys,
    is_unsigned,
    largest,
    limits,
    mlir_type,
)
from .graph import Graph, Node, Refusal, Rules, Value, constant
from .linalg import Body, Scalar, elementwise, signed_op

RULES = Rules()

_FLOAT32 = np.dtype(np.float32)


def _to_small_float(body: Body, x: Scalar, to: DType, saturate: bool) -> Scalar:
    if to.name.endswith("e8m0fnu"):
        raise Refusal("rounding to float8e8m0 is not supported")
    has_nan = to.name.startswith("float8")
    if saturate or not has_nan:
        x = body("minimumf", body("maximumf", x, -largest(to)), largest(to))
    if not has_nan:
        x = body("select", body.compare("uno", x, x), -0.0, x)
    return body.convert("arith.truncf", x, mlir_type(to))


def convert(body: Body, x: Scalar, source: DType, to: DType, saturate: bool = True) -> Scalar:
    """ONNX's Cast of one element."""
    kind = mlir_type(to)
    if is_float(source) and source.itemsize < 4 and source != to:
        x, source = body.convert("arith.extf", x, "f32"), _FLOAT32
    if source == to:
        return x
    if to.kind == "b":
        return body.compare("une" if is_float(source) else "ne", x, 0)
    if is_float(to):
        if not is_float(source):
            x = body.convert(
                "arith.uitofp" if is_unsigned(source) else "arith.sitofp",
                x,
                "f64" if to.itemsize == 8 else "f32",
            )
        if to.itemsize == 1:
            return _to_small_float(body, x, to, saturate)
        return body.convert("arith.extf" if to.itemsize == 8 else "arith.truncf", x, kind)
    low, high = limits(to)
    spare = 8 * to.itemsize - (high - low).bit_length()
    if is_float(source):
        # ONNX leaves a value out of range open. Its reference wraps one that fits a wider integer,
        # but gives 0 for a type narrower than a byte.
        if spare:
            fits = body("andi", body.compare("ogt", x, low - 1), body.compare("olt", x, high + 1))
            x = body("select", fits, x, 0)
        op = "arith.fptoui" if to == np.uint64 else "arith.fptosi"
        x = body.convert(op, x, "i64" if to.itemsize > 2 else "i32")
    x = body.resize(x, kind, is_unsigned(source))
    if spare:
        x = body("shrui" if is_unsigned(to) else "shrsi", body("shli", x, spare), spare)
    return x


def cast(g: Graph, x: Value, to: DType | type, saturate: bool = True) -> Value:
    dtype = np.dtype(to)
    if x.dtype == dtype:
        return x
    if x.constant is not None and is_numpys(dtype):
        return constant(x.constant.astype(dtype), name=x.name)
    return elementwise(
        g, lambda body, each: convert(body, each, x.dtype, dtype, saturate), [x], dtype
    )


@RULES.of("Cast", "CastLike")
def _cast(g: Graph, node: Node) -> Value:
    to = (
        helper.tensor_dtype_to_np_dtype(node.attributes["to"])
        if node.op == "Cast"
        else node[1].dtype
    )
    return cast(g, node[0], to, node.attributes["saturate"])


@RULES.of("BitCast")
def _bit_cast(g: Graph, node: Node) -> Value:
    to = helper.tensor_dtype_to_np_dtype(node.attributes["to"])

    def compute(body: Body, x: Scalar) -> Scalar:
        if "i1" in (x.type, mlir_type(to)):
            return convert(body, x, node[0].dtype, to)
        return body.convert("arith.bitcast", x, mlir_type(to))

    if any(each.itemsize == 1 and not is_numpys(each) for each in (to, node[0].dtype)):
        raise Refusal("it is supported only for the types that NumPy has")
    return elementwise(g, compute, [node[0]], to)


@RULES.of("Where")
def _where(g: Graph, node: Node) -> Value:
    return elementwise(g, lambda body, *each: body("select", *each), node.present, node[1].dtype)


_ON_INTEGERS = {
    "Add": "addi",
    "Sub": "subi",
    "Mul": "muli",
    "BitwiseAnd": "andi",
    "BitwiseOr": "ori",
    "BitwiseXor": "xori",
}


@RULES.of(*_ON_INTEGERS, "Div", "Max", "Min")
def _integer_arithmetic(g: Graph, node: Node) -> Value | None:
    if not is_integer(node[0].dtype):
        return None
    op = _ON_INTEGERS.get(node.op) or signed_op(node[0], node.op.lower())
    return elementwise(
        g,
        lambda body, *each: functools.reduce(lambda a, b: body(op, a, b), each),
        node.present,
        node[0].dtype,
    )


@RULES.of("BitwiseNot")
def _complement(g: Graph, node: Node) -> Value:
    return elementwise(g, lambda body, x: body("xori", x, -1), [node[0]], node[0].dtype)


_COMPARISONS = {
    "Equal": "eq",
    "Less": "lt",
    "LessOrEqual": "le",
    "Greater": "gt",
    "GreaterOrEqual": "ge",
}


@RULES.of(*_COMPARISONS)
def _compare(g: Graph, node: Node) -> Value:
    dtype = node[0].dtype
    prefix = (
        "o" if is_float(dtype) else "" if node.op == "Equal" else "u" if is_unsigned(dtype) else "s"
    )
    return elementwise(
        g, lambda body, a, b: body.compare(prefix + _COMPARISONS[node.op], a, b), node.present, bool
    )


@RULES.of("BitShift")
def _shift(g: Graph, node: Node) -> Value:
    x, bits = node[0], 8 * node[0].dtype.itemsize
    op = "shli" if node.attributes["direction"] == "LEFT" else signed_op(x, "shr")

    def compute(body: Body, value: Scalar, places: Scalar) -> Scalar:
        shifted = body(op, value, body("minui", places, bits - 1))
        return (
            shifted
            if op == "shrsi"
            else body("select", body.compare("ult", places, bits), shifted, 0)
        )

    return elementwise(g, compute, node.present, x.dtype)


@RULES.of("Mod")
def _remainder(g: Graph, node: Node) -> Value:
    x = node[0]
    add, less, differs = ("addf", "olt", "one") if is_float(x.dtype) else ("addi", "slt", "ne")

    def compute(body: Body, a: Scalar, b: Scalar) -> Scalar:
        rest = body("remf" if is_float(x.dtype) else signed_op(x, "rem"), a, b)
        if node.attributes["fmod"] or is_unsigned(x.dtype):
            return rest
        opposed = body("xori", body.compare(less, rest, 0), body.compare(less, b, 0))
        rest = body(
            "select",
            body("andi", opposed, body.compare(differs, rest, 0)),
            body(add, rest, b),
            rest,
        )
        return body("math.copysign", rest, b) if is_float(x.dtype) else rest

    return elementwise(g, compute, node.present, x.dtype)


# torch-mlir has none of these, or writes them as formulas that lose their digits near zero.
_FUNCTIONS = ("Acosh", "Asinh", "Atanh", "Cosh", "Sinh", "Tan", "Log1p", "Expm1")


@RULES.of(*_FUNCTIONS)
def _function(g: Graph, node: Node) -> Value:
    return elementwise(
        g, lambda body, x: body(f"math.{node.op.lower()}", x), [node[0]], node[0].dtype
    )


@RULES.of("Softplus")
def _softplus(g: Graph, node: Node) -> Value:
    def compute(body: Body, x: Scalar) -> Scalar:
        return body(
            "addf",
            body("maximumf", x, 0),
            body("math.log1p", body("math.exp", body("negf", body("math.absf", x)))),
        )

    return elementwise(g, compute, [node[0]], node[0].dtype)


@RULES.of("IsInf")
def _is_infinite(g: Graph, node: Node) -> Value:
    def compute(body: Body, x: Scalar) -> Scalar:
        signs = [
            sign
            for sign, name in ((1, "positive"), (-1, "negative"))
            if node.attributes[f"detect_{name}"]
        ]
        tests = (body.compare("oeq", x, sign * math.inf) for sign in signs)
        return functools.reduce(lambda a, b: body("ori", a, b), tests, body.number(0, "i1"))

    return elementwise(
        g, compute, [cast(g, node[0], np.float32) if node[0].dtype.itemsize < 4 else node[0]], bool
    )


@RULES.of("Pow")
def _power(g: Graph, node: Node) -> Value:
    x, y = node[0], node[1]
    if y.constant is not None and y.rank == 0 and y.constant == 2:
        return g.op("Mul", x, x)
    if is_integer(x.dtype) and is_integer(y.dtype):
        return elementwise(
            g, lambda body, a, b: body("math.ipowi", a, b), [x, cast(g, y, x.dtype)], x.dtype
        )
    wide = x.dtype if x.dtype == y.dtype else np.dtype(np.float64)
    power = elementwise(
        g, lambda body, a, b: body("math.powf", a, b), [cast(g, x, wide), cast(g, y, wide)], wide
    )
    return cast(g, power, x.dtype)


@RULES.of("Clip")
def _clip(g: Graph, node: Node) -> Value:
    x = node[0]
    for op, bound in (("Max", node.optional(1)), ("Min", node.optional(2))):
        x = g.op(op, x, linalg.reshape(g, bound, [])) if bound else x
    return x


@RULES.of("Sum", "Mean")
def _sum(g: Graph, node: Node) -> Value:
    total = functools.reduce(lambda a, b: g.op("Add", a, b), node.present)
    return total if node.op == "Sum" else g.op("Div", total, len(node.present))


@RULES.of("Dropout")
def _dropout(g: Graph, node: Node) -> list[Value]:
    ratio, training = node.optional(1), node.optional(2)
    if training and training.known().item() and (not ratio or ratio.known().item()):
        raise Refusal("it draws random numbers, so no output can be expected of it")
    return [node[0], linalg.expand(g, constant(True), node[0].shape)]
