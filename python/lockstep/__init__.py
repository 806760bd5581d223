"""A tensor compiler that checks itself. docs/python.md is the manual."""

from lockstep import golden, torch_backend
from lockstep.commands import (
    bundle,
    check,
    compile,
    doctor,
    estimate,
    fuzz,
    reduce,
    run,
    sweep,
    tune,
)
from lockstep.compiled import Compiled
from lockstep.errors import (
    Diagnostic,
    Error,
    InputError,
    InternalError,
    RunError,
    UnavailableError,
    UnsupportedError,
)
from lockstep.importing import from_onnx, from_torch, load
from lockstep.program import Program
from lockstep.quantizing import quantize
from lockstep.reports import Report

__version__ = "0.1.0"

torch_backend.register()

__all__ = [
    "Compiled",
    "Diagnostic",
    "Error",
    "InputError",
    "InternalError",
    "Program",
    "Report",
    "RunError",
    "UnavailableError",
    "UnsupportedError",
    "bundle",
    "check",
    "compile",
    "doctor",
    "estimate",
    "from_onnx",
    "from_torch",
    "fuzz",
    "golden",
    "load",
    "quantize",
    "reduce",
    "run",
    "sweep",
    "tune",
]
