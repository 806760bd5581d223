"""The commands as functions. Each takes the command's flags as keywords."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from lockstep.compiled import Compiled, Interpreted, Runnable
from lockstep.executors import run_jobs
from lockstep.flags import Flag
from lockstep.importing import as_program, is_onnx_file
from lockstep.invocation import FAULT, FINDING, Invocation, as_list
from lockstep.program import PathLike, Program, ProgramLike, quantization_in
from lockstep.reports import (
    DoctorReport,
    EstimateReport,
    FuzzReport,
    Report,
    RunReport,
    SweepReport,
    TuneReport,
)
from lockstep.scratch import Scratch
from lockstep.tensors import Tensor, like_inputs, read_array

Tensors = Sequence[Tensor | PathLike] | Tensor | None
"""One for each position from 0: a tensor, or a file as the command takes it."""


def native_target() -> str:
    return "aarch64" if os.uname().machine == "aarch64" else "x86"


def check(
    program: ProgramLike,
    inputs: Tensors = None,
    *,
    expected: Tensors = None,
    paths: Sequence[str] | str | None = None,
    **flags: Any,
) -> Report:
    """Compares the program with its expected outputs, and each path and pass with the program.

    A finding is no exception: it is in the report, which is then false.
    """
    with Invocation("check") as call:
        keywords = {"inputs": inputs, "expected": expected, "paths": paths, **flags}
        return call.run(Report, [call.add_program(_import_onnx(program, keywords))], keywords)


def run(
    program: ProgramLike, inputs: Tensors = None, *, path: str | None = None, **flags: Any
) -> RunReport:
    """Runs one path, the interpreter by default. The report's `outputs` are the tensors."""
    with Invocation("run") as call:
        folder = Path(flags.pop("output", None) or call.folder)
        keywords = {"inputs": inputs, "path": path, "output": folder, **flags}
        source = call.add_program(_import_onnx(program, keywords))
        report = call.run(RunReport, [source], keywords, raises_from=FINDING)
        types = source.open_in(call.worker, flags.get("entry")).outputs
        outputs = [read_array(folder / f"output_{n}.npy", type) for n, type in enumerate(types)]
        scales = quantization_in(call.worker)
        if scales and scales.takes_floats(as_list(inputs)):
            outputs = scales.dequantize(outputs)
        report.outputs = like_inputs(outputs, as_list(inputs))
        return report


def compile(
    program: ProgramLike,
    target: str | None = None,
    *,
    output: PathLike | None = None,
    cast: bool = False,
    **flags: Any,
) -> Runnable:
    """Gives a function from the program's inputs to its outputs.

    `target` is this processor's by default, and may be `interp`. The compiled folder is temporary
    unless `output` names it. With `cast`, inputs are converted even where values change.
    """
    program = _import_onnx(program, flags)
    if target == "interp":
        entry = flags.pop("entry", None)
        flags.pop("threads", None)
        if unknown := [*flags, *(["output"] if output else [])]:
            raise TypeError(f"compile() takes no '{unknown[0]}' for the interpreter")
        return Interpreted(as_program(program), entry, cast=cast)
    if target is None:
        target = native_target()
    folder = Scratch("compiled") if output is None else output
    with Invocation("compile") as call:
        source = call.add_program(program)
        place = folder.path if isinstance(folder, Scratch) else folder
        report = call.run(Report, [source], {"target": target, "output": place, **flags}, FINDING)
    for warning in report.warnings:
        warnings.warn(warning, stacklevel=2)
    compiled = Compiled(folder, cast=cast, source=source)
    compiled.report = report
    return compiled


def estimate(program: ProgramLike, **flags: Any) -> EstimateReport:
    """Counts the hardware's cycles, resources and FIFOs, with no data and no simulator."""
    with Invocation("estimate") as call:
        source = call.add_program(_import_onnx(program, flags))
        return call.run(EstimateReport, [source], flags, raises_from=FINDING)


def tune(program: ProgramLike, target: str, output: PathLike, **flags: Any) -> TuneReport:
    """Searches for a quicker schedule, and writes the checked winner to the file `output`."""
    with Invocation("tune") as call:
        source = call.add_program(_import_onnx(program, flags))
        return call.run(TuneReport, [source], {"target": target, "output": output, **flags})


def reduce(program: ProgramLike, output: PathLike, **flags: Any) -> Report:
    """Shrinks a case into the folder `output` while its finding stays."""
    with Invocation("reduce") as call:
        return call.run(Report, [call.add_program(program)], {"output": output, **flags})


def fuzz(*, executor: Executor | None = None, **flags: Any) -> FuzzReport:
    """Checks random programs, and reduces those that fail."""
    with Invocation("fuzz") as call:
        return run_jobs(call, FuzzReport, [], flags, executor)


def sweep(
    program: ProgramLike,
    vary: Mapping[str, Iterable[object] | int],
    *,
    executor: Executor | None = None,
    **flags: Any,
) -> SweepReport:
    """Estimates the hardware at each combination of values, as in `{"dsp": [32, 64]}`."""
    flags["vary"] = {
        name.replace("_", "-"): (
            str(values) if isinstance(values, str | int) else ",".join(map(str, values))
        )
        for name, values in vary.items()
    }
    with Invocation("sweep") as call:
        source = call.add_program(_import_onnx(program, flags))
        return run_jobs(call, SweepReport, [source], flags, executor)


def bundle(program: ProgramLike, target: str, output: PathLike, **flags: Any) -> Report:
    """Packs the checked program with its inputs and golden outputs, to be run on a device."""
    with Invocation("bundle") as call:
        source = call.add_program(_import_onnx(program, flags))
        return call.run(Report, [source], {"target": target, "output": output, **flags})


def doctor(*parts: str, **flags: Any) -> DoctorReport:
    """Tries each path and importer, or those named, and says what to install for the rest."""
    with Invocation("doctor") as call:
        return call.run(DoctorReport, parts, flags, raises_from=FAULT)


def _import_onnx(program: ProgramLike, keywords: dict[str, Any]) -> ProgramLike:
    """Imports an ONNX file as the command does, and takes from `keywords` what its case now has."""
    if not isinstance(program, str | os.PathLike) or not is_onnx_file(program):
        return program
    from lockstep.importers.onnx_command import write_case

    def given(name: str, take: Callable[[str, None], Any] = keywords.pop) -> list[Any]:
        spellings = (take(name, None), take(f"{name}s", None))
        return [value for value in spellings if value is not None]

    def texts(flag: Flag, values: list[Any]) -> list[str]:
        return [text for value in values for text in flag.arguments(value)[1::2]]

    inputs = [tensor for value in given("input") for tensor in as_list(value)]
    shapes = texts(Flag("shape", "ARG=2x8", repeats=True), given("shape"))
    # Ranges go on to steer further sets of inputs.
    ranges = texts(Flag("range", "ARG=0:99", repeats=True), given("range", keywords.get))

    def write(folder: Path) -> None:
        write_case(
            program,
            folder,
            inputs,
            shapes=shapes,
            ranges=ranges,
            seed=keywords.get("seed") or 0,
            cast=bool(keywords.get("cast")),
            every_input=keywords.get("expected") is not None,
        )

    return Program.create(write, name=f"<{Path(program).name}>")
