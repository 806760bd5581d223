"""Computes what an ONNX model is expected to give: with ONNX Runtime, or else with ONNX's reference
evaluator.
"""

import warnings
from collections.abc import Container, Mapping

import numpy as np
import onnx
from onnx import external_data_helper, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from ..errors import RunError
from .case_folder import Array
from .onnx_model import Model


def run(model: Model, inputs: Mapping[str, Array], singles: Container[str]) -> list[Array]:
    """`singles` names the model's float32 values."""
    # Neither has a common type for its failures.
    try:
        return _on_onnx_runtime(model, inputs, singles)
    except Exception as error:
        complaint = error
    try:
        return _on_reference(model, inputs)
    except Exception as error:
        complaint = error if isinstance(complaint, ImportError) else complaint
    raise RunError(f"the framework cannot run the model on these inputs: {complaint}".strip())


def _copy(proto: onnx.ModelProto) -> onnx.ModelProto:
    copy = onnx.ModelProto()
    copy.CopyFrom(proto)
    return copy


def _in_float64(proto: onnx.ModelProto, op_type: str, singles: Container[str]) -> onnx.ModelProto:
    """The model with its float32 nodes of that type computed in float64."""
    chosen = {
        n
        for n, node in enumerate(proto.graph.node)
        if node.op_type == op_type and node.output[0] in singles
    }
    if not chosen:
        return proto
    copy = _copy(proto)
    del copy.graph.node[:]
    for position, node in enumerate(proto.graph.node):
        if position not in chosen:
            copy.graph.node.append(node)
            continue
        wide, result = (f"{node.output[0]}/lockstep.{n}" for n in range(2))
        copy.graph.node.append(
            helper.make_node("Cast", node.input, [wide], to=onnx.TensorProto.DOUBLE)
        )
        copy.graph.node.append(helper.make_node(op_type, [wide], [result]))
        copy.graph.node[-1].attribute.extend(node.attribute)
        copy.graph.node.append(
            helper.make_node("Cast", [result], node.output, to=onnx.TensorProto.FLOAT)
        )
    return copy


def _on_onnx_runtime(
    model: Model, inputs: Mapping[str, Array], singles: Container[str]
) -> list[Array]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    # Only its optimizer joins the ops of a QDQ model into integer ones. Other models run as they
    # are written.
    is_quantized = any(node.op_type == "DequantizeLinear" for node in model.proto.graph.node)
    levels = onnxruntime.GraphOptimizationLevel
    options.graph_optimization_level = (
        levels.ORT_ENABLE_EXTENDED if is_quantized else levels.ORT_DISABLE_ALL
    )
    # Without VNNI, its quickest product of bytes saturates at 16 bits.
    options.add_session_config_entry("session.x64quantprecision", "1")
    external = [
        each.name
        for each in model.proto.graph.initializer
        if external_data_helper.uses_external_data(each)
    ]
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(model.weights[name]) for name in external]
    if external:
        options.add_external_initializers(external, values)
    # No rounding explains these: its float32 sigmoid is accurate to 1e-7 of 1, not of its result,
    # and the softmax that it puts between quantizations is a table that may be a step off.
    inaccurate = "Softmax" if is_quantized else "Sigmoid"
    session = onnxruntime.InferenceSession(
        _in_float64(model.proto, inaccurate, singles).SerializeToString(),
        options,
        providers=["CPUExecutionProvider"],
        # These round what the model leaves exact.
        disabled_optimizers=["WeightBiasQuantization", "DoubleQDQPairsRemover"],
    )
    return list(session.run(None, inputs))


def _on_reference(model: Model, inputs: Mapping[str, Array]) -> list[Array]:
    proto = _copy(model.proto)
    for tensor in proto.graph.initializer:
        if external_data_helper.uses_external_data(tensor):
            tensor.CopyFrom(numpy_helper.from_array(model.weights[tensor.name], tensor.name))
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        return [np.asarray(each) for each in ReferenceEvaluator(proto).run(None, dict(inputs))]
