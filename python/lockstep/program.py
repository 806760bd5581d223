"""A program with its weights, inputs and expected outputs."""

from __future__ import annotations

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path

from lockstep.errors import InputError


class Program:
    """A case folder, or a lone MLIR file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        if not self.path.exists():
            raise InputError("there is no such file or folder", location=os.fspath(path))

    @classmethod
    def create(cls, write: Callable[[Path], object]) -> Program:
        """Lets `write` fill a temporary case folder, which lives as long as the result."""
        folder = Path(tempfile.mkdtemp(prefix="lockstep-case-"))
        try:
            write(folder)
            program = cls(folder)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        weakref.finalize(program, shutil.rmtree, folder, ignore_errors=True)
        return program

    def __fspath__(self) -> str:
        return str(self.path)

    def save(self, folder: str | os.PathLike[str]) -> Program:
        """Writes a case folder, and gives the program that it holds."""
        shutil.copytree(self.path, folder, dirs_exist_ok=True)
        return Program(folder)


def load(path: str | os.PathLike[str]) -> Program:
    """Opens a case folder or an MLIR file."""
    return Program(path)
