"""Post-training quantization. docs/quantizing.md describes it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from lockstep.errors import InputError
from lockstep.invocation import FINDING, Invocation
from lockstep.program import PathLike, Program, ProgramLike
from lockstep.reports import Record, Result
from lockstep.tensors import Array, Tensor, TensorType, is_torch, to_array, write_array

Calibration = Iterable[Tensor | Sequence[Tensor]] | Tensor | PathLike | None


class LayerDrift(Record):
    """Errors are relative, and saturation is a share of the elements."""

    name: str
    weights: str | None
    weight_error: float | None
    error: float | None
    saturation: float | None


class OutputDrift(Record):
    error: float | None
    max_error: float | None
    same_argmax: float | None


class QuantizeReport(Result):
    activations: str
    runs: int
    layers: list[LayerDrift]
    outputs: list[OutputDrift]
    notes: list[str]


class QuantizedProgram(Program):
    """What `quantize` gives. The scales are saved with the program, and the report is not."""

    report: QuantizeReport


def quantize(
    program: ProgramLike,
    calibration: Calibration = None,
    *,
    activations: Literal["static", "per-token"] = "static",
    weight_bits: int = 8,
    group_size: int | None = None,
    exclude: Iterable[str] | str = (),
    half: Iterable[str] | str = (),
    percentile: float | None = None,
    **flags: Any,
) -> QuantizedProgram:
    """Gives a new program with 8-bit activations, and weights of 8 or 4 bits.

    `calibration` is an iterable of inputs, each a tensor or a tuple with one for each argument, or
    a tensor or such a tuple with any number of samples. By default it is the program's own inputs.
    A `static` program has only integers. `exclude` and `half` take names or patterns of layers.
    """
    if "output" in flags:
        raise TypeError("quantize() takes no 'output'; call save() on its result")
    with Invocation("quantize") as call:
        source = call.add_program(program)
        keywords = {
            "activations": activations,
            "weight_bits": weight_bits,
            "group_size": group_size,
            "exclude": _patterns(exclude),
            "half": _patterns(half),
            "percentile": percentile,
            **flags,
        }
        if isinstance(calibration, str | os.PathLike):
            keywords["calibration"] = calibration
        elif calibration is not None:
            types = source.open_in(call.worker, flags.get("entry")).inputs
            keywords["calibration"] = _write_calibration(calibration, types, call) or None
        reports = []

        def write(folder: Path) -> None:
            given = {**keywords, "output": folder}
            reports.append(call.run(QuantizeReport, [source], given, raises_from=FINDING))

        name = source.names.get(str(source.path), source.path.name).strip("<>")
        quantized = QuantizedProgram.create(write, name=f"<quantized {name}>")
        quantized.report = reports[0]
        return quantized


def _patterns(given: Iterable[str] | str) -> list[str] | None:
    return [given] if isinstance(given, str) else list(given) or None


def _is_tensor(value: object) -> bool:
    return isinstance(value, np.ndarray | np.generic) or is_torch(value)


def _write_calibration(data: Any, types: Sequence[TensorType], call: Invocation) -> list[Path]:
    """A file for each argument, with all of its rows."""
    is_one_input = (
        len(types) > 1 and isinstance(data, tuple | list) and data and _is_tensor(data[0])
    )
    if _is_tensor(data) or is_one_input or isinstance(data, Mapping):
        named: Iterable[tuple[str, Any]] = [("calibration", data)]
    elif isinstance(data, Iterable) or hasattr(data, "__getitem__"):
        named = ((f"calibration[{n}]", each) for n, each in enumerate(data))
    else:
        raise TypeError(f"'calibration' needs tensors, found {type(data).__name__}")

    columns: list[list[Array]] = [[] for _ in types]
    for name, item in named:
        for column, type_, (place, value) in zip(
            columns, types, _arguments_of(item, len(types), name), strict=True
        ):
            column.append(_rows_of(to_array(value, place), type_, place))

    files = []
    for position, column in enumerate(columns):
        if not any(rows.size for rows in column):
            raise InputError("holds no sample to calibrate on", location="calibration")
        files.append(call.folder / f"calibration_{position}.npy")
        write_array(np.concatenate(column), files[-1])
        call.worker.names[str(files[-1])] = "calibration" + (
            f" of argument {position}" if len(types) > 1 else ""
        )
    return files


def _arguments_of(item: Any, count: int, name: str) -> list[tuple[str, Tensor]]:
    if isinstance(item, Mapping):
        raise InputError(
            "is a mapping; give a tuple in the order of the program's arguments", location=name
        )
    is_group = isinstance(item, tuple | list) and (count > 1 or any(map(_is_tensor, item)))
    values = list(item) if is_group else [item]
    if len(values) != count:
        hint = "; leave out any labels" if len(values) > count else ""
        raise InputError(
            f"has {len(values)} tensors, and the program takes {count}{hint}", location=name
        )
    return [(f"{name}[{n}]" if is_group else name, value) for n, value in enumerate(values)]


def _rows_of(array: Array, type_: TensorType, name: str) -> Array:
    """Takes one row, any number of rows, or a stack of whole arguments."""
    row = type_.shape[1:]
    # It is one sample of a program with run-time sizes, or the command says why it is refused.
    if None in type_.shape:
        return array
    if array.shape == row or array.shape[1:] == row or array.shape[1:] == type_.shape:
        # A generator may reuse its buffer.
        return array.reshape(-1, *(each or 0 for each in row)).copy()
    raise InputError(
        f"has the shape {array.shape}, and calibrating needs {type_.shape}, with any number of "
        "samples along the first dimension",
        location=name,
    )
