"""Finds the tensors in what a model takes and returns, and hands them to NumPy."""

import copy
import dataclasses
import types
from collections.abc import Callable, Mapping
from typing import Any

import torch

from ..errors import UnsupportedError
from .case_folder import Array

_OPAQUE = (
    *(torch.nn.Module, type, types.ModuleType, types.FunctionType, types.MethodType),
    # A traced size leads to all that the tracer knows, by more ways than can be walked.
    *(torch.SymInt, torch.SymFloat, torch.SymBool),
)
_DTYPES = {
    *(torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64),
    *(torch.float16, torch.bfloat16, torch.float32, torch.float64),
}


def tensors_in(value: object) -> list[torch.Tensor]:
    """The tensors in sequences, mappings and the public attributes of objects, in order."""
    return _tensors_in(value, ())


def with_tensors(
    value: Any, replace: Callable[[torch.Tensor], torch.Tensor], within: tuple[int, ...] = ()
) -> Any:
    """A copy of `value` with its tensors replaced, in the order of `tensors_in`."""
    if isinstance(value, torch.Tensor):
        return replace(value)
    parts = _parts(value, within)
    if parts is None:
        return value
    parts = {key: with_tensors(part, replace, (*within, id(value))) for key, part in parts.items()}
    if isinstance(value, tuple):
        return (
            type(value)(*parts.values())
            if hasattr(value, "_fields")
            else type(value)(parts.values())
        )
    # Copied even if it holds no tensor yet, since a model fills an empty cache in place.
    copied = copy.copy(value)
    for key, part in parts.items():
        if isinstance(value, list | Mapping):
            copied[key] = part
        else:
            object.__setattr__(copied, key, part)
    return copied


def _tensors_in(value: object, within: tuple[int, ...]) -> list[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        return [value]
    parts = _parts(value, within) or {}
    return [tensor for part in parts.values() for tensor in _tensors_in(part, (*within, id(value)))]


def _parts(value: object, within: tuple[int, ...]) -> dict[Any, Any] | None:
    if id(value) in within or isinstance(value, _OPAQUE):
        return None
    if isinstance(value, tuple | list):
        return dict(enumerate(value))
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    attributes = {
        name: part
        for name, part in getattr(value, "__dict__", {}).items()
        if not name.startswith("_")
    }
    return attributes or None


def check_tensor(tensor: torch.Tensor, name: str) -> None:
    if tensor.dtype not in _DTYPES:
        raise UnsupportedError(f"{name} is of type {tensor.dtype}, which is not supported")
    if tensor.layout != torch.strided or tensor.is_nested:
        raise UnsupportedError(f"{name} is sparse or nested; only dense tensors are supported")
    if tensor.device.type != "cpu":
        raise UnsupportedError(
            f"{name} is on the device '{tensor.device}'; move it to the CPU first"
        )


def to_numpy(tensor: torch.Tensor) -> Array:
    """Shares the tensor's memory. bf16 becomes raw two-byte records."""
    if tensor.dtype == torch.bfloat16:
        return tensor.detach().view(torch.int16).numpy().view("V2")
    return tensor.numpy(force=True)
