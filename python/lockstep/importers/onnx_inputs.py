"""Settles the shapes of an ONNX model's inputs, and generates the inputs that were not given."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import onnx
from onnx import helper

from ..errors import InputError, UnsupportedError
from .case_folder import Array
from .onnx_ops.elements import DType, is_float, is_integer, limits, mlir_type
from .onnx_ops.graph import Refusal

_T = TypeVar("_T")
# For an extent that nothing settles.
_DEFAULT_BATCH = 1
_DEFAULT_EXTENT = 16


@dataclass
class Input:
    name: str
    dtype: DType
    declared: list[int | str] | None
    """A string is a symbol."""
    shape: tuple[int, ...] | None = None
    given: Array | None = None
    range: tuple[float, float] | None = None


def declare(info: onnx.ValueInfoProto) -> Input:
    tensor = info.type.tensor_type
    try:
        if not info.type.HasField("tensor_type"):
            raise Refusal("only tensors are supported")
        dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        mlir_type(dtype)
    except (KeyError, Refusal) as reason:
        raise UnsupportedError(f"cannot import the input '{info.name}': {reason}") from None
    extents = [
        dim.dim_value
        if dim.HasField("dim_value") and dim.dim_value >= 0
        else dim.dim_param or f"{info.name}[{axis}]"
        for axis, dim in enumerate(tensor.shape.dim)
    ]
    return Input(info.name, dtype, extents if tensor.HasField("shape") else None)


def by_input(
    inputs: Sequence[Input], chosen: Mapping[Any, _T] | Sequence[_T] | None
) -> Iterator[tuple[Input, _T]]:
    """`chosen` is in the order of the inputs, or is keyed by their names or positions."""
    known: dict[Any, Input] = {key: each for n, each in enumerate(inputs) for key in (n, str(n))}
    known |= {each.name: each for each in inputs}
    for key, value in chosen.items() if isinstance(chosen, Mapping) else enumerate(chosen or ()):
        if key not in known:
            names = ", ".join(f"{n} '{each.name}'" for n, each in enumerate(inputs)) or "none"
            raise InputError(f"the model has no input {key!r}; its inputs are {names}")
        if value is not None:
            yield known[key], value


def _from_bytes(target: Input, data: bytes) -> Array:
    shape = target.shape or [
        extent if isinstance(extent, int) else -1 for extent in target.declared or ()
    ]
    try:
        return np.frombuffer(data, target.dtype).reshape(shape)
    except ValueError:
        raise InputError(
            f"{len(data)} bytes do not settle or fill the shape of the input '{target.name}'"
        ) from None


def converted(target: Input, tensor: Any, may_change: bool) -> Array:
    if isinstance(tensor, bytes):
        return _from_bytes(target, tensor)
    array = np.asarray(tensor.detach().cpu() if hasattr(tensor, "detach") else tensor)
    if (
        array.dtype.kind == "V"
        and array.dtype.name.startswith("void")
        and array.itemsize == target.dtype.itemsize
    ):
        return array.view(target.dtype)
    if array.dtype.kind in "OSUc":
        raise InputError(
            f"the input '{target.name}' takes {target.dtype.name}, and was given {array.dtype.name}"
        )
    with np.errstate(all="ignore"):
        result = array.astype(target.dtype, copy=False)
        if (
            result is not array
            and not may_change
            and not np.array_equal(result.astype(array.dtype), array, equal_nan=True)
        ):
            raise InputError(
                f"the input '{target.name}' takes {target.dtype.name}, which cannot hold "
                f"these {array.dtype.name} values"
            )
    return result


def first_batches(
    infos: Sequence[onnx.ValueInfoProto],
    samples: Mapping[int, Array | bytes],
    shapes: Mapping[Any, Sequence[int]],
) -> dict[int, Array | bytes]:
    """Of arrays with any number of samples along their first axis, what one run takes."""
    inputs = [declare(info) for info in infos]
    for each, shape in by_input(inputs, shapes):
        each.declared = list(shape)
    batches: dict[int, Array | bytes] = {}
    for position, each in enumerate(inputs):
        array = samples.get(position)
        # Quantizing refuses what fits no input, in its own words.
        if array is None or isinstance(array, bytes) or array.size == 0:
            continue
        declared = [*array.shape] if each.declared is None else each.declared
        if declared and array.ndim == len(declared):
            rows = declared[0] if isinstance(declared[0], int) else _DEFAULT_BATCH
            batch = np.resize(array, (rows, *array.shape[1:]))
        else:
            batch = np.asarray(array[0]) if array.ndim else array
        pairs = zip(declared, batch.shape, strict=False)
        if batch.ndim == len(declared) and all(isinstance(d, str) or d == n for d, n in pairs):
            batches[position] = batch
    return batches


def settle_shapes(inputs: Sequence[Input]) -> dict[str, int]:
    """Gives every input a shape. Returns the symbols that took a default."""
    symbols: dict[str, int] = {}
    for each in inputs:
        if each.given is not None and each.shape not in (None, each.given.shape):
            raise InputError(
                f"the input '{each.name}' was given the shape {each.shape} and a tensor "
                f"of {each.given.shape}"
            )
        each.shape = each.shape if each.given is None else each.given.shape
        if each.shape is None or each.declared is None:
            continue
        wanted = [
            symbols.setdefault(d, n) if isinstance(d, str) else d
            for d, n in zip(each.declared, each.shape, strict=False)
        ]
        if len(each.declared) != len(each.shape) or tuple(wanted) != each.shape:
            declared = ", ".join(
                f"{d}={symbols[d]}" if d in symbols else str(d) for d in each.declared
            )
            raise InputError(
                f"the input '{each.name}' has the shape [{declared}], and was given "
                f"{list(each.shape)}"
            )
    assumed: dict[str, int] = {}
    for each in inputs:
        if each.shape is not None:
            continue
        if each.declared is None:
            raise InputError(
                f"the model does not say what rank the input '{each.name}' has; give it a "
                "tensor or a shape"
            )
        for axis, extent in enumerate(each.declared):
            if isinstance(extent, str) and extent not in symbols:
                symbols[extent] = assumed[extent] = _DEFAULT_EXTENT if axis else _DEFAULT_BATCH
        each.shape = tuple(
            symbols[extent] if isinstance(extent, str) else extent for extent in each.declared
        )
    return assumed


def generate(target: Input, random: np.random.Generator, limit: int | None, is_tame: bool) -> Array:
    """An index stays under `limit`. Tame values suit divisors, logarithms and masks."""
    if target.range:
        low, high = target.range
    elif is_float(target.dtype):
        low, high = (0.125, 1) if is_tame else (-1, 1)
    elif limit:
        low, high = 0, limit - 1
    elif is_integer(target.dtype) and target.dtype.itemsize == 1 and not is_tame:
        low, high = limits(target.dtype)
    else:
        low, high = int(is_tame), 1
    if is_float(target.dtype):
        return np.asarray(random.uniform(low, high, target.shape)).astype(target.dtype)
    least, most = limits(target.dtype) if is_integer(target.dtype) else (0, 1)
    if not least <= low <= high <= most:
        raise InputError(
            f"the input '{target.name}' takes {target.dtype.name}, which has no range {low}:{high}"
        )
    return np.asarray(random.integers(int(low), int(high), target.shape, endpoint=True)).astype(
        target.dtype
    )
