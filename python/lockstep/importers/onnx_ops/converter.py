"""Decides what becomes of each node."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import onnx
from onnx import defs, numpy_helper

from ...errors import InputError
from ..origins import Origin
from . import (
    control,
    movement,
    quantized,
    recurrent,
    reductions,
    regions,
    resize,
    scalars,
    schemas,
    signals,
    windows,
)
from .elements import is_float, is_integer, is_numpys, is_unsigned, mlir_type
from .graph import Graph, Node, NotConstant, Refusal, Rules, Scope, Step, Value, constant, upstream

_RULES = Rules(
    movement.RULES
    | quantized.RULES
    | recurrent.RULES
    | reductions.RULES
    | resize.RULES
    | scalars.RULES
    | signals.RULES
    | windows.RULES
)

# torch-mlir passes over attributes that it does not know, so it gets only the ops on which ONNX's
# node tests found it right, with the attributes that those tests use.
_FOR_TORCH_MLIR: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(
        ("Abs", "Acos", "Add", "And", "Asin", "Atan", "Ceil", "Cos", "Div", "Erf", "Exp", "Floor"),
        (),
    ),
    **dict.fromkeys(
        ("IsNaN", "Log", "MatMul", "Max", "Min", "Mul", "Neg", "Not", "Or", "Reciprocal", "Relu"),
        (),
    ),
    **dict.fromkeys(("Round", "Sigmoid", "Sign", "Sin", "Sqrt", "Sub", "Tanh", "Xor"), ()),
    "Softmax": ("axis",),
    **dict.fromkeys(("GRU", "LSTM", "RNN"), ("hidden_size", "linear_before_reset")),
    "BatchNormalization": ("epsilon", "momentum"),
    "Conv": ("dilations", "group", "kernel_shape", "pads", "strides"),
    "Einsum": ("equation",),
    "Gelu": (),
    "Gemm": ("alpha", "beta", "transA", "transB"),
    "LayerNormalization": ("axis", "epsilon"),
    "TopK": ("axis", "largest", "sorted"),
}

_RANDOM = {
    "Bernoulli",
    "Multinomial",
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
}
_SHAPED_BY_DATA = {"Compress", "NonMaxSuppression", "NonZero", "Unique"}
# The elements of their results are those of their first input.
_CARRIERS = {
    "Cast",
    "Expand",
    "Flatten",
    "Reshape",
    "Slice",
    "Squeeze",
    "Tile",
    "Transpose",
    "Unsqueeze",
}
# Their rules take constants too, and keep a weight's name or its integers.
_NOT_EVALUATED = {
    "Cast",
    "DequantizeLinear",
    "Dropout",
    "Flatten",
    "Reshape",
    "Slice",
    "Squeeze",
    "Transpose",
    "Unsqueeze",
}
# On 16-bit floats these add in float32 and round once, as runtimes do.
_SUMS = {
    *("AveragePool", "CumSum", "GlobalAveragePool", "GroupNormalization", "InstanceNormalization"),
    *("LogSoftmax", "ReduceMean", "ReduceSum", "Softmax"),
    *("GlobalLpPool", "LpNormalization", "LpPool", "LRN", "ReduceLogSumExp"),
}
_GROWING = {"ConstantOfShape", "Expand", "Tile"}
_MOST_GROWN = 1 << 16


class NeedsInputs(Exception):
    """The values of these inputs of the model decide a shape."""

    def __init__(self, inputs: list[Value], origin: Origin) -> None:
        self.inputs, self.origin = inputs, origin


class Converter(Graph):
    def __init__(self, model: onnx.ModelProto, integer_only: bool) -> None:
        super().__init__(integer_only)
        self.scope = Scope(opsets=_opsets(model.opset_import))
        self._model = model
        self._functions = {(each.domain, each.name): each for each in model.functions}

    def convert(self, values: Mapping[str, Value]) -> list[Value]:
        """`values` holds the model's inputs and initializers."""
        scope = self.scope
        scope.values.update(values)
        for proto in self._model.graph.node:
            layer = proto.name or next(filter(None, proto.output), proto.op_type)
            self.origin = Origin(layer, f"{proto.op_type} in node '{layer}'")
            try:
                self._run_node(proto, scope)
            except Refusal as refusal:
                raise self.origin.error(str(refusal)) from None
            except NotConstant as needed:
                sources = [
                    value
                    for value in upstream([needed.value])
                    if value.step is None and value.constant is None
                ]
                raise NeedsInputs(sources, self.origin) from None
            # Besides ONNX's own errors, these are what a rule meets in operands that do not fit.
            except (
                onnx.checker.ValidationError,
                onnx.shape_inference.InferenceError,
                ArithmeticError,
                LookupError,
                RecursionError,
                TypeError,
                ValueError,
            ) as error:
                message = (
                    f"{self.origin.description} is not valid: {str(error).strip().splitlines()[0]}"
                )
                raise InputError(message, op=proto.op_type, layer=layer) from error
        outputs = [scope.values.get(each.name) for each in self._model.graph.output]
        for declared, value in zip(self._model.graph.output, outputs, strict=True):
            if declared.name not in scope.values:
                raise InputError(f"no node computes the output '{declared.name}'")
            if value is None or value.items is not None:
                raise Origin(declared.name, f"the output '{declared.name}'").error(
                    "only tensors are supported"
                )
        return [value for value in outputs if value]

    def run(
        self, body: onnx.GraphProto, inputs: Sequence[Value | None], parent: Node
    ) -> list[Value | None]:
        values: dict[str, Value | None] = {
            each.name: constant(numpy_helper.to_array(each)) for each in body.initializer
        }
        values.update(zip([each.name for each in body.input], inputs, strict=False))
        scope = replace(parent.scope, values=parent.scope.values.new_child(values))
        for proto in body.node:
            self._run_node(proto, scope)
        return [scope.values[each.name] for each in body.output]

    def make(
        self, op: str, inputs: Sequence[Value | None], outputs: int = 1, **attributes: Any
    ) -> list[Value]:
        node = Node(
            op,
            list(inputs),
            schemas.defaults_of(op, schemas.NEWEST) | attributes,
            outputs,
            schemas.NEWEST,
        )
        return [value for value in self.apply(node) if value]

    def _call(self, function: onnx.FunctionProto, node: Node) -> list[Value | None]:
        values = {name: node.optional(position) for position, name in enumerate(function.input)}
        defaults = {each.name: schemas.attribute_value(each) for each in function.attribute_proto}
        opsets = {"": schemas.NEWEST} | node.scope.opsets | _opsets(function.opset_import)
        scope = Scope(ChainMap(values), opsets, defaults | node.attributes)
        for proto in function.node:
            self._run_node(proto, scope)
        return [scope.values.get(name) for name in function.output]

    def _run_node(self, proto: onnx.NodeProto, scope: Scope) -> None:
        domain = _domain(proto.domain)
        if missing := [name for name in proto.input if name and name not in scope.values]:
            raise ValueError(f"no earlier node computes its input '{missing[0]}'")
        version = scope.opsets.get(domain, 1)
        attributes = dict(schemas.defaults_of(proto.op_type, version, domain))
        for each in proto.attribute:
            if not each.ref_attr_name:
                attributes[each.name] = schemas.attribute_value(each)
            elif each.ref_attr_name in scope.attributes:
                attributes[each.name] = scope.attributes[each.ref_attr_name]
        inputs = [scope.values[name] if name else None for name in proto.input]
        count = max((position + 1 for position, name in enumerate(proto.output) if name), default=1)
        node = Node(proto.op_type, inputs, attributes, count, version, domain, scope)
        schema = schemas.schema_of(node.op, version, domain)
        is_open = any(value.constant is None for value in node.present)
        if (
            schema
            and is_open
            and node.op not in control.RULES
            and all(x.items is None for x in node.present)
        ):
            schemas.infer(node, schema)
        for name, value in zip(proto.output, self.apply(node), strict=False):
            scope.values[name] = value
            if value and not value.name:
                value.name = name

    def apply(self, node: Node) -> Sequence[Value | None]:
        results = self._results_of(node)
        first, source = results[0], node.optional(0)
        if first and source and node.op in _CARRIERS:
            first.carries = source.carries
        if first and any(
            value.as_sum or value.as_lookup or value.as_parts for value in node.present
        ):
            regions.annotate(self, node, first)
        return results

    def _results_of(self, node: Node) -> Sequence[Value | None]:
        if function := self._functions.get((node.domain, node.op)):
            return self._call(function, node)
        if node.domain == "com.microsoft" and (
            results := self._try(quantized.MICROSOFT_RULES, node)
        ):
            return results
        schema = schemas.schema_of(node.op, node.version, node.domain)
        if schema is None or node.domain not in ("", "ai.onnx.preview"):
            where = (
                f"the domain '{node.domain}'"
                if node.domain
                else f"opset {node.version} of the installed onnx"
            )
            raise Refusal(f"{node.op} of {where} is not supported")
        if results := self._try(control.RULES, node):
            return results
        while node.inputs and node.inputs[-1] is None:
            node = replace(node, inputs=node.inputs[:-1])
        if node.op in _RANDOM:
            raise Refusal("it draws random numbers, so no output can be expected of it")
        if not node.domain and node.version < schemas.OLDEST:
            if not schemas.reads_the_same(node.op, node.version):
                graph, inputs = schemas.upgraded(node)
                return self.run(
                    graph, inputs, replace(node, scope=Scope(opsets={"": schemas.OLDEST}))
                )
            attributes = schemas.defaults_of(node.op, schemas.OLDEST) | node.attributes
            return self._results_of(replace(node, attributes=attributes, version=schemas.OLDEST))
        if _is_worth_evaluating(node, schema) and (values := schemas.evaluate(node, schema)):
            return values
        for value in node.present:
            if value.items is None:
                mlir_type(value.dtype)
        if node.op in _SUMS and is_float(node[0].dtype) and node[0].dtype.itemsize == 2:
            return self._in_float32(node)
        is_quantized = node.inputs and node.inputs[0] and node.inputs[0].as_sum
        return (
            (self._try(regions.RULES, node) if is_quantized else None)
            or self._try(_RULES, node)
            or self._for_torch_mlir(node, schema)
            or self._by_definition(node, schema)
        )

    def _in_float32(self, node: Node) -> list[Value | None]:
        half = node[0].dtype
        wide = [
            scalars.cast(self, x, np.float32) if x and x.dtype == half else x for x in node.inputs
        ]
        return [x and scalars.cast(self, x, half) for x in self.apply(replace(node, inputs=wide))]

    def _try(self, rules: Rules, node: Node) -> Sequence[Value | None] | None:
        results = rules[node.op](self, node) if node.op in rules else None
        return [results] if isinstance(results, Value) else results

    def _for_torch_mlir(self, node: Node, schema: defs.OpSchema) -> list[Value] | None:
        if node.op not in _FOR_TORCH_MLIR:
            return None
        outputs = schemas.infer(node, schema)
        if outputs and all(value.size == 0 for value in outputs):
            return [constant(np.empty(value.shape, value.dtype)) for value in outputs]
        if not outputs or _objection(node):
            return None
        self.add(Step(self.origin, node.present, outputs, node))
        return outputs

    def _by_definition(self, node: Node, schema: defs.OpSchema) -> Sequence[Value | None]:
        if function := schemas.definition(node, schema):
            return self._call(function, node)
        if node.op in _SHAPED_BY_DATA:
            raise Refusal(f"the shape that {node.op} gives depends on the data")
        objection = _objection(node) if node.op in _FOR_TORCH_MLIR else ""
        raise Refusal(f"{node.op} is not supported {objection}".strip())


def _objection(node: Node) -> str:
    """Why torch-mlir is not given a node of an op that it has."""
    for name in schemas.chosen_attributes(node).keys() - _FOR_TORCH_MLIR[node.op]:
        return f"with the attribute '{name}'"
    for value in node.present:
        is_small = value.dtype.itemsize == 1 and not is_numpys(value.dtype)
        if is_small or (is_integer(value.dtype) and is_unsigned(value.dtype)):
            return f"on {value.dtype.name}"
        if value.size == 0:
            return "on an empty tensor"
    if node.op == "Gemm" and (node[0].rank, node[1].rank) != (2, 2):
        return "on other tensors than matrices"
    return ""


def _is_worth_evaluating(node: Node, schema: defs.OpSchema) -> bool:
    # The reference has only the newest definition of a window.
    if node.op.endswith("Window"):
        return False
    if node.op in _NOT_EVALUATED or any(value.constant is None for value in node.present):
        return False
    grown = schemas.infer(node, schema) if node.op in _GROWING else None
    return not grown or grown[0].size <= _MOST_GROWN


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def _opsets(imports: Sequence[onnx.OperatorSetIdProto]) -> dict[str, int]:
    return {_domain(each.domain): each.version for each in imports}
