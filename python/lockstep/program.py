"""A program with its weights, inputs and expected outputs."""

from __future__ import annotations

import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, Self, TypeAlias, runtime_checkable

import numpy as np
from _lockstep.jobs import Jobs

from lockstep.errors import InputError
from lockstep.scales import Quantization, convert
from lockstep.scratch import Scratch, explaining_full_disk
from lockstep.tensors import Array, Tensor, TensorType, read_array
from lockstep.worker import Worker

PathLike: TypeAlias = str | os.PathLike[str]

PROGRAM_FILE = "program.mlir"
WEIGHTS_FILE = "weights.safetensors"
_CASE_FILE = re.compile(
    r"program\.mlir|weights\.safetensors|case\.toml"
    r"|(in|out)put(_\d+|s)\.(npy|bin|npz|safetensors)"
)


@dataclass(frozen=True)
class Signature:
    """The outputs are the entry's results, then each memref argument as it leaves it."""

    inputs: tuple[TensorType, ...]
    outputs: tuple[TensorType, ...]


class Program:
    """A case folder, or a lone MLIR file. It is read afresh for each use."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).absolute()
        self._scratch: Scratch | None = None
        self._name = ""
        if not os.path.exists(path):
            raise InputError(_explain_missing(os.fspath(path)), location=os.fspath(path)[:200])

    @classmethod
    def create(
        cls, write: Callable[[Path], object], *, name: str = "<program>", lone: bool = False
    ) -> Self:
        """Lets `write` fill a temporary case folder, which lives as long as the result.

        Reports call it `name`. If `lone`, the result is the folder's `program.mlir`.
        """
        scratch = Scratch("case")
        try:
            with explaining_full_disk():
                write(scratch.path)
            program = cls(scratch.path / PROGRAM_FILE if lone else scratch.path)
        except BaseException:
            scratch.remove()
            raise
        program._scratch, program._name = scratch, name
        return program

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"lockstep.Program({str(self.path)!r})"

    @property
    def file(self) -> Path:
        """The MLIR file."""
        return self.path / PROGRAM_FILE if self.path.is_dir() else self.path

    @property
    def names(self) -> dict[str, str]:
        """What messages call its paths, where they are temporary."""
        return {str(self.path): self._name} if self._scratch else {}

    @property
    def signature(self) -> Signature:
        with Worker(self.names) as worker:
            return self.open_in(worker)

    @property
    def inputs(self) -> list[Array | None]:
        """The case's own inputs, with None for each that it lacks."""
        return self._read_tensors()[0]

    @property
    def expected(self) -> list[Array | None]:
        """The case's expected outputs, with None for each that it lacks."""
        return self._read_tensors()[1]

    @property
    def quantization(self) -> Quantization | None:
        """The scales of a statically quantized program."""
        with Worker(self.names) as worker:
            self.open_in(worker)
            return quantization_in(worker)

    def quantize_inputs(self, *inputs: Tensor) -> Any:
        """The integers for a static program's float inputs: a tensor, or a tuple of several."""
        return convert(self._scales().quantize, inputs, "inputs")

    def dequantize_outputs(self, *outputs: Tensor) -> Any:
        """The floats that its integer outputs stand for: a tensor, or a tuple of several."""
        return convert(self._scales().dequantize, outputs, "outputs")

    def _scales(self) -> Quantization:
        if quantization := self.quantization:
            return quantization
        raise InputError("the program has no scales: only static quantization gives it any")

    def save(self, folder: PathLike) -> Program:
        """Writes a case folder, and gives the program that it holds.

        A case that is there already is replaced. Files that belong to no case stay.
        """
        folder = Path(folder)
        if folder.exists() and folder.samefile(self.path):
            return self
        try:
            files = self.files()
            folder.mkdir(parents=True, exist_ok=True)
            replaced = [
                old
                for old in folder.iterdir()
                if old.name in files or _CASE_FILE.fullmatch(old.name)
            ]
            for old in [] if (folder / PROGRAM_FILE).exists() else replaced:
                if not any(map(old.samefile, files.values())):
                    raise InputError(
                        "this would replace a file of no case; name another folder",
                        location=str(old),
                    )
            # Copied first, so that a full disk or an interrupt leaves the old case whole.
            with tempfile.TemporaryDirectory(prefix=".saving-", dir=folder) as draft:
                for name, file in files.items():
                    shutil.copyfile(file, Path(draft, name))
                for old in replaced:
                    if old.name not in files:
                        old.unlink()
                for name in files:
                    Path(draft, name).replace(folder / name)
        except OSError as error:
            place = str(folder if error.filename2 else error.filename or folder)
            raise InputError(f"cannot save the case: {error.strerror}", location=place) from error
        return Program(folder)

    def open_in(self, worker: Worker, entry: str | None = None) -> Signature:
        inputs, outputs = worker.call(Jobs.open_case, str(self.path), entry)
        return Signature(self._types("input", inputs), self._types("output", outputs))

    def stored(self, role: str, position: int) -> Array | None:
        """Maps the case's `input_N.npy` or `output_N.npy` as it is, if there is a sound one."""
        try:
            array: Array = np.load(self.path / f"{role}_{position}.npy", mmap_mode="r")
        except (OSError, ValueError, EOFError):
            return None
        return array if isinstance(array, np.ndarray) else None

    def read_as_stored(self, role: str, position: int, type: TensorType) -> TensorType:
        """A signless integer is unsigned if the case's own tensor is."""
        stored = self.stored(role, position) if type.is_signless else None
        if stored is not None and stored.dtype.kind == "u":
            unsigned = replace(type, element=f"ui{8 * stored.itemsize}")
            return unsigned if unsigned.element == f"u{type.element}" else type
        return type

    def _types(self, role: str, texts: list[str]) -> tuple[TensorType, ...]:
        types = map(TensorType.parse, texts)
        return tuple(self.read_as_stored(role, *each) for each in enumerate(types))

    def _read_tensors(self) -> tuple[list[Array | None], list[Array | None]]:
        def read(role: str, types: tuple[TensorType, ...]) -> list[Array | None]:
            files = {folder / f"{role}_{n}.npy": type for n, type in enumerate(types)}
            return [read_array(file, files[file]) if file.exists() else None for file in files]

        with Scratch("tensors") as folder, Worker(self.names) as worker:
            signature = self.open_in(worker)
            worker.call(Jobs.save_tensors, str(folder))
            return read("input", signature.inputs), read("output", signature.outputs)

    def files(self) -> dict[str, Path]:
        """Its files, by their names in a case folder."""
        if not self.path.is_dir():
            weights = self.path.with_name(WEIGHTS_FILE)
            return {PROGRAM_FILE: self.path} | ({WEIGHTS_FILE: weights} if weights.exists() else {})
        files = {file.name: file for file in sorted(self.path.iterdir()) if file.is_file()}
        for file in files.values():
            # Cases come from strangers.
            if not file.resolve().is_relative_to(self.path.resolve()):
                raise InputError("this link leads out of the case's folder", location=str(file))
        return files


@runtime_checkable
class HasProgram(Protocol):
    """Such as a `streamtensor.ir.Module`."""

    def to_program(self) -> Program: ...


ProgramLike: TypeAlias = Program | HasProgram | PathLike


def quantization_in(worker: Worker) -> Quantization | None:
    """Of the case that is open there."""
    return Quantization.from_json(json.loads(worker.call(Jobs.quantization)))


def _explain_missing(path: str) -> str:
    if "\n" in path or "func.func" in path:
        return "this is MLIR where a path is needed; read it with streamtensor.ir.Module.parse"
    return "there is no such file or folder"
