"""What the integers of a statically quantized program stand for."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lockstep.errors import InputError
from lockstep.tensors import Array, Tensor, like_inputs, to_array


@dataclass(frozen=True)
class Scale:
    """The signed integer `q` of `bits` stands for `(q - zero_point) * scale`."""

    scale: float
    zero_point: int
    bits: int


def _holds_floats(array: Array) -> bool:
    return array.dtype.kind not in "biu"


@dataclass(frozen=True)
class Quantization:
    """A slot for each input and output, None where the float program had integers too."""

    inputs: tuple[Scale | None, ...]
    outputs: tuple[Scale | None, ...]

    @classmethod
    def from_json(cls, fields: dict[str, Any] | None) -> Quantization | None:
        if fields is None:
            return None
        inputs, outputs = (
            tuple(each and Scale(**each) for each in fields[role]) for role in ("inputs", "outputs")
        )
        return cls(inputs, outputs)

    def takes_floats(self, inputs: Sequence[Tensor]) -> bool:
        """Whether floats are given where the program has a scale, or no input has one.

        Files do not count.
        """
        return not any(self.inputs) or any(
            _holds_floats(to_array(value, "inputs"))
            for slot, value in zip(self.inputs, inputs, strict=False)
            if slot and not isinstance(value, str | os.PathLike | None)
        )

    def quantize(self, arrays: Sequence[Array]) -> list[Array]:
        """Rounds floats to nearest, and saturates. Integers stay as they are."""
        _check_count("inputs", self.inputs, arrays)
        quantized = list(arrays)
        for position, (slot, array) in enumerate(zip(self.inputs, arrays, strict=True)):
            if slot is None or not _holds_floats(array):
                continue
            codes = np.rint(array.astype(np.float64) / slot.scale) + slot.zero_point
            if np.isnan(codes).any():
                raise InputError(
                    "holds a NaN, for which there is no integer", location=f"inputs[{position}]"
                )
            half = 1 << (slot.bits - 1)
            quantized[position] = np.asarray(
                np.clip(codes, -half, half - 1), np.min_scalar_type(-half)
            )
        return quantized

    def dequantize(self, arrays: Sequence[Array]) -> list[Array]:
        """Gives float32. Floats stay as they are."""
        _check_count("outputs", self.outputs, arrays)
        return [
            array
            if slot is None or _holds_floats(array)
            else np.asarray((array.astype(np.float64) - slot.zero_point) * slot.scale, np.float32)
            for slot, array in zip(self.outputs, arrays, strict=True)
        ]


def convert(
    function: Callable[[Sequence[Array]], list[Array]], tensors: Sequence[Tensor], role: str
) -> Any:
    """Applies `quantize` or `dequantize` to a user's tensors. One in gives one out."""
    arrays = [to_array(value, f"{role}[{n}]") for n, value in enumerate(tensors)]
    results = like_inputs(function(arrays), tensors)
    return results[0] if len(results) == 1 else tuple(results)


def _check_count(role: str, slots: Sequence[object], arrays: Sequence[Array]) -> None:
    if len(slots) != len(arrays):
        raise InputError(f"the program has {len(slots)} {role}, and {len(arrays)} were given")
