"""Programs from files and from other frameworks' models."""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from _lockstep.jobs import Jobs

from lockstep.errors import UnavailableError
from lockstep.program import HasProgram, PathLike, Program, ProgramLike
from lockstep.worker import Worker

_EXTRAS = {
    "torch": ("torch", "torch_mlir"),
    "onnx": ("onnx", "onnxruntime", "torch_mlir"),
}


def require_extra(extra: str) -> None:
    """Says what to install if a module of the extra is missing."""
    if missing := [name for name in _EXTRAS[extra] if not importlib.util.find_spec(name)]:
        raise UnavailableError(
            f'importing from {extra} needs {", ".join(missing)}; run "{sys.executable} -m pip '
            f"install '.[{extra}]'\" in Lockstep's source, or name the extra after its wheel"
        )


def from_torch(
    model: Any, args: Any = None, kwargs: Mapping[str, Any] | None = None, **options: Any
) -> Program:
    """Imports a torch model. The example arguments become its inputs, and what PyTorch computes
    from them its expected outputs. `sizes` and `dims` declare run-time sizes."""
    require_extra("torch")
    from lockstep.importers.from_torch import write_case

    return Program.create(
        lambda folder: write_case(model, args, kwargs, folder, **options),
        name=f"<{type(model).__name__}>",
    )


def from_onnx(model: Any, inputs: Any = None, **options: Any) -> Program:
    """Imports an ONNX file or `onnx.ModelProto`. What ONNX Runtime computes from the inputs, given
    or generated, becomes its expected outputs."""
    require_extra("onnx")
    from lockstep.importers.from_onnx import write_case

    is_file = isinstance(model, str | os.PathLike)
    return Program.create(
        lambda folder: write_case(model, folder, inputs, **options),
        name=f"<{Path(model).name}>" if is_file else "<onnx model>",
    )


def load(path: PathLike) -> Program:
    """Opens a case folder, an MLIR file or an ONNX file. The program has to parse and verify."""
    program = as_program(path)
    with Worker(program.names) as worker:
        worker.call(Jobs.rewrite, str(program.file), "", None)
    return program


def is_onnx_file(value: object) -> bool:
    if not isinstance(value, str | os.PathLike):
        return False
    return Path(value).suffix.lower() == ".onnx" and os.path.isfile(value)


def as_program(value: ProgramLike) -> Program:
    if isinstance(value, Program):
        return value
    if isinstance(value, HasProgram):
        return value.to_program()
    if not isinstance(value, str | os.PathLike):
        raise TypeError(
            "a program is a path, a lockstep.Program or a streamtensor.ir.Module, found "
            f"{type(value).__name__}; import a model with from_torch or from_onnx"
        )
    return from_onnx(value) if is_onnx_file(value) else Program(value)
