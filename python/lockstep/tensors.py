"""Tensors on their way between NumPy or torch and the library."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from lockstep.errors import InputError
from lockstep.scratch import explaining_full_disk

Array: TypeAlias = NDArray[Any]
Tensor: TypeAlias = Any
"""A NumPy array, a torch tensor, anything else with DLPack, a number, or lists of numbers."""

# torch has the same names for those that it has.
_FLOATS = {
    "f16": "float16",
    "f32": "float32",
    "f64": "float64",
    "bf16": "bfloat16",
    "f8E3M4": "float8_e3m4",
    "f8E4M3": "float8_e4m3",
    "f8E4M3B11FNUZ": "float8_e4m3b11fnuz",
    "f8E4M3FN": "float8_e4m3fn",
    "f8E4M3FNUZ": "float8_e4m3fnuz",
    "f8E5M2": "float8_e5m2",
    "f8E5M2FNUZ": "float8_e5m2fnuz",
    "f8E8M0FNU": "float8_e8m0fnu",
    "f6E2M3FN": "float6_e2m3fn",
    "f6E3M2FN": "float6_e3m2fn",
    "f4E2M1FN": "float4_e2m1fn",
}
_INTEGER = re.compile(r"(|s|u)i(\d+)")


@dataclass(frozen=True)
class TensorType:
    """The type of an input or output. A scalar has no dimensions."""

    shape: tuple[int | None, ...]
    """None for a dynamic extent."""
    element: str
    """As MLIR spells it, such as `f32`."""

    @classmethod
    def parse(cls, text: str) -> TensorType:
        """Reads such as `tensor<2x?xf32>`."""
        match = re.match(r"tensor<((?:(?:\d+|\?)x)*)(\w+)", text)
        if not match:
            raise InputError(f"'{text}' is no tensor type")
        extents = match[1].split("x")[:-1]
        return cls(tuple(None if each == "?" else int(each) for each in extents), match[2])

    @property
    def dtype(self) -> np.dtype[Any] | None:
        """The least NumPy type that holds an element. Signless integers are read as signed."""
        if self.element in _FLOATS:
            name = _FLOATS[self.element]
            return np.dtype(getattr(ml_dtypes, name, name))
        if self.element == "i1":
            return np.dtype(bool)
        integer = _INTEGER.fullmatch("i64" if self.element == "index" else self.element)
        if not integer or int(integer[2]) > 64:
            return None
        width = next(width for width in (1, 2, 4, 8) if 8 * width >= int(integer[2]))
        return np.dtype(f"{'u' if integer[1] == 'u' else 'i'}{width}")

    @property
    def is_signless(self) -> bool:
        return self.element in ("i8", "i16", "i32", "i64", "index")

    def __str__(self) -> str:
        extents = "".join(f"{'?' if each is None else each}x" for each in self.shape)
        return f"tensor<{extents}{self.element}>"


def is_torch(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def _is_extension(dtype: np.dtype[Any]) -> bool:
    """Whether the type is one of ml_dtypes', which neither DLPack in NumPy nor .npy can name."""
    return dtype.type.__module__ == "ml_dtypes"


def _from_torch(tensor: Any) -> Array:
    torch = sys.modules["torch"]
    tensor = tensor.detach().resolve_conj().resolve_neg().cpu()
    extension = getattr(ml_dtypes, str(tensor.dtype).removeprefix("torch."), None)
    if extension is None:
        return np.from_dlpack(tensor)
    bits = getattr(torch, f"int{8 * tensor.element_size()}")
    array: Array = np.from_dlpack(tensor.view(bits)).view(extension)
    return array


def to_array(value: Tensor, name: str) -> Array:
    """Shares the value's memory where it is on the CPU. `name` is for errors."""
    try:
        if is_torch(value):
            array = _from_torch(value)
        elif hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
            array = np.from_dlpack(value)
        else:
            array = np.asarray(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"cannot be read as a dense tensor: {error}", location=name) from error
    if array.dtype.kind not in "biuf" and not _is_extension(array.dtype):
        found = array.dtype.name if isinstance(value, np.ndarray) or is_torch(value) else None
        raise InputError(
            f"needs a tensor of real numbers, found {found or type(value).__name__}", location=name
        )
    return array


def to_torch(array: Array) -> Tensor:
    """Shares the array's memory. It stays an array if torch lacks its type."""
    torch = sys.modules["torch"]
    if not hasattr(torch, array.dtype.name):
        return array
    if not _is_extension(array.dtype):
        return torch.from_dlpack(array)
    bits = torch.from_dlpack(array.view(f"i{array.itemsize}"))
    return bits.view(getattr(torch, array.dtype.name))


def like_inputs(outputs: Iterable[Array], inputs: Iterable[Tensor]) -> list[Tensor]:
    """Torch in gives torch out, on the device of the first."""
    model = next(filter(is_torch, inputs), None)
    if model is None:
        return list(outputs)
    tensors = map(to_torch, outputs)
    return [each.to(model.device) if is_torch(each) else each for each in tensors]


def write_array(array: Array, file: Path) -> None:
    # As raw records these could be taken for another type of their width. f32 holds them all, and
    # the library converts it back.
    with explaining_full_disk():
        np.save(file, array.astype(np.float32) if _is_extension(array.dtype) else array)


def read_array(file: Path, type: TensorType) -> Array:
    """Reads what the library wrote for a tensor of that type."""
    array: Array = np.load(file)
    return array if type.dtype is None else array.view(type.dtype)
