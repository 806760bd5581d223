"""An MLIR module that passes change in place."""

from __future__ import annotations

import os
import threading
from dataclasses import dataclass, field
from pathlib import Path

from _lockstep.jobs import Jobs

from lockstep.errors import InputError, InternalError
from lockstep.importing import as_program
from lockstep.program import PROGRAM_FILE, WEIGHTS_FILE, PathLike, Program, ProgramLike
from lockstep.worker import Worker, WorkerDied


@dataclass(frozen=True)
class NamedSequence:
    """A `transform.named_sequence` in a module."""

    name: str
    text: str = field(repr=False)
    module: Module = field(repr=False)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class _Form:
    """One state of a module. It never changes, so clones share it."""

    program: Program
    sequences: dict[str, str]

    @classmethod
    def after(cls, source: Program, pipeline: str) -> _Form:
        sequences = {}

        def write(folder: Path) -> None:
            _share_weights(source.file.with_name(WEIGHTS_FILE), folder / WEIGHTS_FILE)
            with Worker(source.names) as worker:
                file = str(folder / PROGRAM_FILE)
                sequences.update(worker.call(Jobs.rewrite, str(source.file), pipeline, file))

        return cls(Program.create(write, name="<module>", lone=True), sequences)


class Module:
    """Places in messages about a module are lines of `str(module)`."""

    def __init__(self, program: ProgramLike) -> None:
        """Reads a Program or a path. Its weights stay in their file, and out of the text."""
        source = as_program(program)
        if source.path.is_dir():
            # This refuses links that lead out of the case.
            source.files()
        self._form = _Form.after(source, "")
        self._lock = threading.Lock()

    @classmethod
    def parse(cls, text: str | bytes) -> Module:
        """Reads and verifies MLIR text, or bytecode."""
        if not isinstance(text, str | bytes):
            raise TypeError(
                f"Module.parse takes MLIR text, found {type(text).__name__}; "
                "Module(program) takes a path or a Program"
            )
        contents = text.encode(errors="surrogatepass") if isinstance(text, str) else text
        return cls(
            Program.create(
                lambda folder: (folder / PROGRAM_FILE).write_bytes(contents),
                name="<text>",
                lone=True,
            )
        )

    def __str__(self) -> str:
        program = self._form.program
        return program.file.read_text(encoding="utf-8", errors="replace")

    def clone(self) -> Module:
        """A module that changes apart from this one. Nothing is copied."""
        other = object.__new__(type(self))
        other._form, other._lock = self._form, threading.Lock()
        return other

    __copy__ = clone

    def __deepcopy__(self, _: object) -> Module:
        return self.clone()

    def named_sequence(self, name: str) -> NamedSequence:
        sequences = self._form.sequences
        if name not in sequences:
            raise InputError(
                f"the module has no named sequence '{name}'; "
                f"it has {', '.join(sequences) or 'none'}"
            )
        return NamedSequence(name, sequences[name], self)

    def apply(self, pipeline: str) -> None:
        """Runs passes in `mlir-opt` syntax. If they fail, the module stays as it was."""
        with self._lock:
            try:
                self._form = _Form.after(self._form.program, pipeline)
            except WorkerDied as death:
                raise InternalError(f"in '{pipeline}': {death.message}", kind="crash") from None

    def to_program(self) -> Program:
        """The module as it is now. Later passes leave the result alone."""
        return self._form.program

    def save(self, folder: PathLike) -> Program:
        """Writes a case folder, with the weights."""
        return self.to_program().save(folder)


def _share_weights(file: Path, link: Path) -> None:
    """The library replaces a weights file and never writes into one, so forms can share it."""
    if not file.exists():
        return
    try:
        os.link(file.resolve(), link)
    except OSError:
        # It is on another device, and so in no temporary folder that could go.
        link.symlink_to(file.resolve())
