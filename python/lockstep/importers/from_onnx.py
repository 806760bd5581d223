"""Imports an ONNX model as a case folder. docs/onnx.md describes the result."""

import os
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import lockstep

from ..errors import Error, InputError, RunError, UnsupportedError
from . import case_folder, onnx_inputs, onnx_model, onnx_runtime
from .case_folder import Array
from .onnx_inputs import Input
from .onnx_ops.assembly import assemble, require_value
from .onnx_ops.converter import Converter, NeedsInputs
from .onnx_ops.elements import is_float, stored
from .onnx_ops.graph import Refusal, Value, constant

# An input of up to this many elements may be fixed at its given value, where a shape depends on it.
_MOST_FIXED = 64


class ImportNote(UserWarning):
    """Something that the importer chose, and that the user may want to choose otherwise."""


@dataclass(frozen=True)
class _Conversion:
    graph: Converter
    arguments: list[Value]
    results: list[Value]
    fixed: list[str]


def write_case(
    model: onnx_model.Source | onnx_model.Model,
    folder: str | os.PathLike[str],
    inputs: Sequence[Any] | Mapping[Any, Any] | None = None,
    *,
    shapes: Mapping[Any, Sequence[int]] | None = None,
    ranges: Mapping[Any, tuple[float, float]] | None = None,
    seed: int = 0,
    cast: bool = False,
    expected: Sequence[Any] | None = None,
    integer_only: bool | None = None,
) -> None:
    """`inputs`, `shapes` and `ranges` are keyed by the inputs' names or positions. Missing inputs
    come from `seed`.

    `expected` stands in for the framework's outputs. `integer_only` says whether a quantized model
    rescales in fixed point; by default it does, if it then gives the expected outputs.
    """
    try:
        loaded = model if isinstance(model, onnx_model.Model) else onnx_model.load(model)
        declared = [onnx_inputs.declare(each) for each in loaded.inputs]
        for target, shape in onnx_inputs.by_input(declared, shapes):
            if min(shape, default=0) < 0:
                raise InputError(f"the shape for the input '{target.name}' has a negative extent")
            target.shape = tuple(shape)
        for target, tensor in onnx_inputs.by_input(
            declared, [inputs] if hasattr(inputs, "shape") else inputs
        ):
            target.given = onnx_inputs.converted(target, tensor, cast)
        for target, bounds in onnx_inputs.by_input(declared, ranges):
            target.range = bounds
        if expected is not None and any(each.given is None for each in declared):
            raise InputError("an expected output needs every input")
        if assumed := onnx_inputs.settle_shapes(declared):
            chosen = ", ".join(f"{symbol} = {extent}" for symbol, extent in assumed.items())
            _note(
                f"the model leaves extents open, and was imported with {chosen}; a given "
                "input or shape sets others"
            )
        _write(loaded, Path(folder), declared, seed, expected, integer_only)
    except Error as error:
        if error.location or not isinstance(model, str | os.PathLike):
            raise
        place = os.fspath(model)
        raise type(error)(
            error.message, kind=error.kind, location=place, op=error.op, layer=error.layer
        ) from error.__cause__


def _note(text: str) -> None:
    warnings.warn(text, ImportNote, stacklevel=2)


def _write(
    model: onnx_model.Model,
    folder: Path,
    inputs: list[Input],
    seed: int,
    expected: Sequence[Any] | None,
    integer_only: bool | None,
) -> None:
    conversion = _convert(model, inputs, integer_only is not False)
    program = _assemble(conversion)
    if conversion.fixed:
        _note(
            f"the program holds only for the given {', '.join(conversion.fixed)}, on "
            "which a shape depends"
        )
    if expected is None:
        values, expected = _run_framework(model, inputs, conversion, seed)
    else:
        values = [each.given for each in inputs if each.given is not None]
    tensors = [stored(each) for each in values], [stored(np.asarray(each)) for each in expected]
    case_folder.write(folder, *program, *tensors)
    if integer_only is None and conversion.graph.has_rescaled and not _agrees(folder):
        _note(
            "the program rescales in float32 between its integer ops: in fixed point it "
            "does not give the expected "
            "outputs, as when the framework rounds a near tie the other way"
        )
        case_folder.write(folder, *_assemble(_convert(model, inputs, False)), *tensors)


def _agrees(folder: Path) -> bool:
    with tempfile.TemporaryDirectory() as reproducer:
        report = lockstep.check(folder, paths=["interp"], sets=0, output=reproducer)
    return report.verdict != "disagree"


def _convert(model: onnx_model.Model, inputs: list[Input], integer_only: bool) -> _Conversion:
    weights = {name: constant(array, name=name) for name, array in model.weights.items()}
    given = {each.name: each.given for each in inputs if each.given is not None}
    fixed: dict[str, Value] = {}
    while True:
        graph = Converter(model.proto, integer_only)
        arguments = {each.name: Value(each.dtype, each.shape or (), each.name) for each in inputs}
        for argument in arguments.values():
            argument.carries = argument
        try:
            results = graph.convert(weights | arguments | fixed)
        except NeedsInputs as needs:
            names = ", ".join(sorted(f"'{each.name}'" for each in needs.inputs))
            if not needs.inputs or any(each.size > _MOST_FIXED for each in needs.inputs):
                raise needs.origin.error(
                    f"the shape that it gives depends on the data in {names or 'its weights'}"
                ) from None
            if any(each.name not in given for each in needs.inputs):
                raise needs.origin.error(
                    f"the shape that it gives depends on the value of {names}; give that input"
                ) from None
            fixed |= {each.name: constant(given[each.name]) for each in needs.inputs}
            continue
        graph.steps[:0] = [
            require_value(arguments[name], value.known()) for name, value in fixed.items()
        ]
        return _Conversion(graph, list(arguments.values()), results, sorted(fixed))


def _assemble(conversion: _Conversion) -> tuple[str, dict[str, Array]]:
    try:
        return assemble(conversion.graph.steps, conversion.arguments, conversion.results)
    except Refusal as refusal:
        raise UnsupportedError(f"cannot import the model: {refusal}") from None


def _run_framework(
    model: onnx_model.Model, inputs: list[Input], conversion: _Conversion, seed: int
) -> tuple[list[Array], list[Array]]:
    """Inputs and outputs. Generated inputs are tame if the model fails or overflows on others."""
    singles = {
        name
        for name, value in conversion.graph.scope.values.items()
        if value and value.dtype == np.float32
    }
    limits = [conversion.graph.index_limits.get(argument) for argument in conversion.arguments]

    def attempt(is_tame: bool) -> tuple[list[Array], list[Array]]:
        random = np.random.default_rng(seed % 2**64)
        values = {
            each.name: onnx_inputs.generate(each, random, limit, is_tame)
            if each.given is None
            else each.given
            for each, limit in zip(inputs, limits, strict=True)
        }
        return list(values.values()), onnx_runtime.run(model, values, singles)

    if all(each.given is not None for each in inputs):
        return attempt(False)
    try:
        values, outputs = attempt(False)
    except RunError:
        return attempt(True)
    is_finite = all(np.isfinite(each).all() for each in outputs if is_float(each.dtype))
    return (values, outputs) if is_finite else attempt(True)
