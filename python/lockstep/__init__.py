"""A tensor compiler that checks itself. docs/python.md is the manual."""

from lockstep.errors import (
    Diagnostic,
    Error,
    InputError,
    InternalError,
    RunError,
    UnavailableError,
    UnsupportedError,
)
from lockstep.program import Program, load

__all__ = [
    "Diagnostic",
    "Error",
    "InputError",
    "InternalError",
    "Program",
    "RunError",
    "UnavailableError",
    "UnsupportedError",
    "load",
]
