"""How ONNX's element types are held in a program and in its files."""

from typing import Any

import ml_dtypes
import numpy as np

from ..case_folder import Array
from .graph import Refusal

DType = np.dtype[Any]

_FLOATS = {
    "float64": "f64",
    "float32": "f32",
    "float16": "f16",
    "bfloat16": "bf16",
    "float8_e4m3fn": "f8E4M3FN",
    "float8_e4m3fnuz": "f8E4M3FNUZ",
    "float8_e5m2": "f8E5M2",
    "float8_e5m2fnuz": "f8E5M2FNUZ",
    "float8_e8m0fnu": "f8E8M0FNU",
    "float6_e2m3fn": "f6E2M3FN",
    "float6_e3m2fn": "f6E3M2FN",
    "float4_e2m1fn": "f4E2M1FN",
}


def is_numpys(dtype: DType) -> bool:
    """Whether NumPy itself has the type."""
    return dtype.type.__module__ == "numpy"


def is_float(dtype: DType) -> bool:
    return dtype.name in _FLOATS


def is_integer(dtype: DType) -> bool:
    return dtype.name.startswith(("int", "uint"))


def is_unsigned(dtype: DType) -> bool:
    return dtype.name.startswith(("uint", "bool"))


def limits(dtype: DType) -> tuple[int, int]:
    info = ml_dtypes.iinfo(dtype)  # type: ignore[no-untyped-call]
    return int(info.min), int(info.max)


def largest(dtype: DType) -> float:
    return float(ml_dtypes.finfo(dtype).max)  # type: ignore[no-untyped-call]


def mlir_type(dtype: DType) -> str:
    """Integers lose their sign, and those of 2 and 4 bits are extended to a byte."""
    if is_float(dtype):
        return _FLOATS[dtype.name]
    if is_integer(dtype):
        return f"i{8 * dtype.itemsize}"
    if dtype.kind == "b":
        return "i1"
    raise Refusal(
        f"tensors of {'complex numbers' if dtype.kind == 'c' else 'strings'} are not supported"
    )


def stored(array: Array) -> Array:
    """In a type that NumPy can save."""
    if is_numpys(array.dtype):
        return array
    if is_integer(array.dtype):
        return array.astype(np.int8)
    return array.view(f"V{array.itemsize}")


def literal(array: Array) -> str:
    """The elements as an attribute, without its type."""
    if array.size == 0:
        return "dense<>"
    if array.dtype.kind == "b":
        return f"dense<{str((array.flat[0] if is_uniform(array) else array).tolist()).lower()}>"
    elements = array.reshape(-1)[: 1 if is_uniform(array) else None]
    return f'dense<"0x{stored(elements).tobytes().hex()}">'


def is_uniform(array: Array) -> bool:
    bits = array.reshape(-1).view(f"u{array.itemsize}")
    return bool((bits[:16] == bits[:1]).all() and (bits == bits[:1]).all())
