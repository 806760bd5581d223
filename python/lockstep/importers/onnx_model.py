"""Reads an ONNX model and its weights."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from onnx import external_data_helper, helper, numpy_helper

from ..errors import InputError, UnsupportedError
from .case_folder import Array
from .onnx_ops.elements import is_numpys

Source = str | os.PathLike[str] | bytes | onnx.ModelProto


@dataclass(frozen=True)
class Model:
    proto: onnx.ModelProto
    """Only initializers of its main graph may still be external."""
    weights: dict[str, Array]

    @property
    def inputs(self) -> list[onnx.ValueInfoProto]:
        """An input that has an initializer is a weight."""
        return [each for each in self.proto.graph.input if each.name not in self.weights]


def load(source: Source) -> Model:
    folder = None
    if isinstance(source, onnx.ModelProto):
        proto = source
    elif isinstance(source, bytes):
        proto = _parse(source)
    else:
        folder = Path(source).parent
        try:
            proto = _parse(Path(source).read_bytes())
        except OSError as error:
            raise InputError(f"cannot read it: {error.strerror}") from None
    if not proto.graph.output or not proto.opset_import:
        raise InputError("this is not a whole ONNX model: it names no outputs or no opset")
    if proto.graph.sparse_initializer:
        raise UnsupportedError(
            "sparse initializers are not supported; export the model with dense ones"
        )
    for tensor in _inner_tensors(proto):
        if external_data_helper.uses_external_data(tensor):
            _bring_in(tensor, _external_bytes(tensor, folder))
    return Model(proto, {tensor.name: _read(tensor, folder) for tensor in proto.graph.initializer})


def _parse(data: bytes) -> onnx.ModelProto:
    if data.startswith(b"version https://git-lfs"):
        raise InputError("this is a Git LFS pointer, not the model; fetch it with 'git lfs pull'")
    try:
        return onnx.load_model_from_string(data)
    except DecodeError:
        raise InputError("this is not an ONNX model, or it is damaged or cut short") from None


def _inner_tensors(proto: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
    nodes = [*proto.graph.node, *(node for function in proto.functions for node in function.node)]
    while nodes:
        for attribute in nodes.pop().attribute:
            nodes += attribute.g.node
            yield from (attribute.t, *attribute.g.initializer)


def _external_bytes(tensor: onnx.TensorProto, folder: Path | None) -> Array:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    place = f"the tensor '{tensor.name}' is kept in '{entries.get('location', '')}'"
    if folder is None:
        raise InputError(f"{place}; give the model's path, or load its external data first")
    path = (folder / entries.get("location", "")).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise InputError(
            f"{place}, which leads out of the model's folder; copy that file beside the model"
        )
    if not path.is_file():
        raise InputError(f"{place}, and there is no such file beside the model")
    size, offset = path.stat().st_size, int(entries.get("offset", 0))
    length = int(entries.get("length", size - offset))
    if not 0 <= offset <= offset + length <= size:
        raise InputError(f"{place}, which is too short for it")
    return (
        np.asarray(np.memmap(path, np.uint8, "r", offset, length))
        if length
        else np.empty(0, np.uint8)
    )


def _bring_in(tensor: onnx.TensorProto, data: Array) -> None:
    tensor.raw_data = data.tobytes()
    tensor.ClearField("data_location")
    tensor.ClearField("external_data")


def _read(tensor: onnx.TensorProto, folder: Path | None) -> Array:
    try:
        if external_data_helper.uses_external_data(tensor):
            data, dtype = (
                _external_bytes(tensor, folder),
                helper.tensor_dtype_to_np_dtype(tensor.data_type),
            )
            if is_numpys(dtype):
                return (
                    data[: math.prod(tensor.dims) * dtype.itemsize].view(dtype).reshape(tensor.dims)
                )
            _bring_in(tensor, data)
        return numpy_helper.to_array(tensor)
    except InputError:
        raise
    except (KeyError, OSError, TypeError, ValueError) as error:
        raise InputError(f"the initializer '{tensor.name}' is damaged: {error}") from None
