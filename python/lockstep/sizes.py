"""The run-time sizes of a compiled folder, whose code takes tensors padded to their maxima."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lockstep.errors import InputError
from lockstep.tensors import Array, TensorType

FORMAT = 1


class Sizes:
    def __init__(self, fields: Mapping[str, Any]) -> None:
        """From the manifest's `sizes`."""
        if fields["format"] != FORMAT:
            raise ValueError(f"the run-time sizes are not in format {FORMAT}")
        self._bounds = {each["name"]: (each["least"], each["most"]) for each in fields["bounds"]}
        self._shapes = {role: fields[role] for role in ("inputs", "outputs")}

    def outside(self, role: str, padded: Sequence[TensorType]) -> tuple[TensorType, ...]:
        """The `inputs` or `outputs` as callers see them."""
        return tuple(
            replace(type, shape=tuple(each if isinstance(each, int) else None for each in shape))
            for type, shape in zip(padded, self._shapes[role], strict=False)
        )

    def measure(self, arrays: Sequence[Array]) -> dict[str, int]:
        values: dict[str, int] = {}
        for position, (array, shape) in enumerate(zip(arrays, self._shapes["inputs"], strict=True)):
            for extent, found in zip(shape, array.shape, strict=False):
                if not isinstance(extent, int):
                    [name] = extent["times"]
                    least, most = self._bounds[name]
                    if not least <= found == values.setdefault(name, found) <= most:
                        takes = f"the program takes {least} to {most}"
                        raise InputError(
                            f"makes the size '{name}' {found}, and "
                            + (
                                takes
                                if values.get(name, found) == found
                                else f"elsewhere it is {values[name]}"
                            ),
                            location=f"inputs[{position}]",
                        )
            if array.ndim != len(shape) or array.shape != _shape_at(shape, values):
                wanted = tuple(
                    each if isinstance(each, int) else min(each["times"]) for each in shape
                )
                raise InputError(
                    f"has the shape {array.shape}, and the program takes {wanted}",
                    location=f"inputs[{position}]",
                )
        return values

    def pad(self, arrays: Sequence[Array], values: Mapping[str, int]) -> list[Array]:
        most = {name: most for name, (_, most) in self._bounds.items()}
        padded = []
        for array, shape in zip(arrays, self._shapes["inputs"], strict=True):
            padded.append(np.zeros(_shape_at(shape, most), array.dtype))
            padded[-1][_box(array.shape)] = array
        return padded + [np.array(values[name], np.int32) for name in self._bounds]

    def crop(self, arrays: Sequence[Array], values: Mapping[str, int]) -> list[Array]:
        return [
            array[_box(_shape_at(shape, values))].copy()
            for array, shape in zip(arrays, self._shapes["outputs"], strict=True)
        ]


def _shape_at(shape: Sequence[Any], values: Mapping[str, int]) -> tuple[int, ...]:
    return tuple(
        each
        if isinstance(each, int)
        else each["plus"] + sum(factor * values[name] for name, factor in each["times"].items())
        for each in shape
    )


def _box(shape: Sequence[int]) -> tuple[Any, ...]:
    return (..., *(slice(max(0, extent)) for extent in shape))
