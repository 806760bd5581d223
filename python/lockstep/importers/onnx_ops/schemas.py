"""What the ONNX package knows of a node: its defaults, its results' types, its value, and other
ways to write it.
"""

import contextlib
import functools
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import defs, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from .graph import Node, Refusal, Value, constant

NEWEST = defs.onnx_opset_version()
# The rules and torch-mlir are given nodes of this opset or later.
OLDEST = 21
# A constant of up to this many elements may be a shape, or otherwise decide one.
_SMALL = 1024


@functools.cache
def schema_of(op: str, version: int, domain: str = "") -> defs.OpSchema | None:
    return defs.get_schema(op, version, domain) if defs.has(op, version, domain) else None


def attribute_value(attribute: onnx.AttributeProto) -> Any:
    value = helper.get_attribute_value(attribute)
    if attribute.type == attribute.STRINGS:
        return [each.decode(errors="replace") for each in value]
    return value.decode(errors="replace") if attribute.type == attribute.STRING else value


@functools.cache
def defaults_of(op: str, version: int, domain: str = "") -> dict[str, Any]:
    schema = schema_of(op, version, domain)
    attributes = schema.attributes.items() if schema else ()
    return {
        name: attribute_value(each.default_value)
        for name, each in attributes
        if each.default_value.name
    }


def chosen_attributes(node: Node) -> dict[str, Any]:
    defaults = defaults_of(node.op, node.version, node.domain)
    return {
        name: value for name, value in node.attributes.items() if value != defaults.get(name, [])
    }


def _names(node: Node) -> list[str]:
    return [f"input{n}" if value else "" for n, value in enumerate(node.inputs)]


def _proto(node: Node) -> onnx.NodeProto:
    outputs = [f"output{n}" for n in range(node.output_count)]
    return helper.make_node(
        node.op, _names(node), outputs, domain=node.domain, **chosen_attributes(node)
    )


def _type(value: Value | None) -> onnx.TypeProto:
    if value is None:
        return onnx.TypeProto()
    if value.items is not None:
        return helper.make_sequence_type_proto(_type(value.items[0] if value.items else None))
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)


def _small_constants(node: Node) -> dict[str, onnx.TensorProto]:
    return {
        name: numpy_helper.from_array(value.constant, name)
        for name, value in zip(_names(node), node.inputs, strict=True)
        if value and value.constant is not None and value.size <= _SMALL
    }


def infer(node: Node, schema: defs.OpSchema) -> list[Value] | None:
    """The results, if their shapes are static. Raises one of ONNX's errors if the node is not
    valid.
    """
    proto = _proto(node)
    # Pad's inference cannot read axes of int32, which the standard allows.
    known = {} if node.op == "Pad" else _small_constants(node)
    inputs = {
        name: _type(value) for name, value in zip(proto.input, node.inputs, strict=True) if value
    }
    opsets = [helper.make_opsetid(node.domain, node.version)]
    types = onnx.shape_inference.infer_node_outputs(
        schema, proto, inputs, known, opset_imports=opsets
    )
    tensors = [types.get(name, onnx.TypeProto()).tensor_type for name in proto.output]
    if not all(
        t.HasField("shape") and all(d.HasField("dim_value") for d in t.shape.dim) for t in tensors
    ):
        return None
    return [
        Value(helper.tensor_dtype_to_np_dtype(t.elem_type), tuple(d.dim_value for d in t.shape.dim))
        for t in tensors
    ]


def evaluate(node: Node, schema: defs.OpSchema) -> list[Value] | None:
    """The results of a node of constants, if ONNX's reference can compute them."""
    feeds = {
        name: value.constant for name, value in zip(_names(node), node.inputs, strict=True) if value
    }
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            results = ReferenceEvaluator(_proto(node), opsets={node.domain: node.version}).run(
                None, feeds
            )
    except (
        Exception
    ):  # Its failures have no common type. The node is then converted like any other.
        return None
    # NumPy may have widened a result. The standard's own functions have nodes that do not pass its
    # inference.
    with contextlib.suppress(onnx.shape_inference.InferenceError):
        if types := infer(node, schema):
            return [
                constant(result, like.dtype) for result, like in zip(results, types, strict=False)
            ]
    return [constant(result) for result in results]


def definition(node: Node, schema: defs.OpSchema) -> onnx.FunctionProto | None:
    """The op as a function of others, if the standard defines it so."""
    described: Any = schema
    depends = described.has_context_dependent_function
    offered = (
        described.context_dependent_function_opset_versions
        if depends
        else described.function_opset_versions
    )
    versions = [version for version in offered if version <= node.version]
    if not versions:
        return None
    if depends:
        types = [_type(value).SerializeToString() for value in node.inputs]
        body = described.get_context_dependent_function_with_opset_version(
            max(versions), _proto(node).SerializeToString(), types
        )
    else:
        body = described.get_function_with_opset_version(max(versions))
    function = onnx.FunctionProto()
    function.ParseFromString(body)
    return function if function.node else None


@functools.cache
def reads_the_same(op: str, version: int) -> bool:
    """Whether a node of that old opset is also one of `OLDEST`, with the same meaning."""
    old, new = schema_of(op, version), schema_of(op, OLDEST)
    if old is None or new is None or new.deprecated:
        return False
    if op in ("GroupNormalization", "RoiAlign"):  # They changed their meaning, and kept their form.
        return old.since_version == new.since_version
    inputs, defaults = [each.name for each in old.inputs], defaults_of(op, OLDEST)
    return (
        old.attributes.keys() <= new.attributes.keys()
        and defaults | defaults_of(op, version) == defaults
        and inputs == [each.name for each in new.inputs[: len(inputs)]]
    )


def upgraded(node: Node) -> tuple[onnx.GraphProto, Sequence[Value]]:
    """A graph of `OLDEST` that does what the node does, and the values for its inputs."""
    proto, known = _proto(node), _small_constants(node)
    open_inputs = {
        name: x for name, x in zip(proto.input, node.inputs, strict=True) if x and name not in known
    }
    graph = helper.make_graph(
        [proto],
        "node",
        [helper.make_value_info(name, _type(value)) for name, value in open_inputs.items()],
        [helper.make_value_info(name, onnx.TypeProto()) for name in proto.output],
        list(known.values()),
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", node.version)])
    try:
        return onnx.version_converter.convert_version(model, OLDEST).graph, list(
            open_inputs.values()
        )
    except (RuntimeError, onnx.version_converter.ConvertError) as error:
        raise Refusal(
            f"ONNX cannot convert it from opset {node.version}; export the model with a newer one"
        ) from error
