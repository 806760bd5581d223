"""One run of a command: keywords and tensors in, a report or an exception out."""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from _lockstep.jobs import Jobs

from lockstep.callbacks import Callbacks
from lockstep.errors import Diagnostic, InputError, error_for
from lockstep.flags import Flag, Flags
from lockstep.importing import as_program
from lockstep.program import Program, ProgramLike
from lockstep.reports import Result
from lockstep.scratch import Scratch, require_room
from lockstep.tensors import Array, Tensor, to_array, write_array
from lockstep.worker import Worker

_Result = TypeVar("_Result", bound=Result)

FINDING, BAD_INPUT, UNAVAILABLE, FAULT = 1, 2, 3, 4
_KINDS = {
    FINDING: {"limit", "undefined", "assertion", "deadlock", "race"},
    BAD_INPUT: {"bad-input", "unsupported"},
    UNAVAILABLE: {"unavailable"},
}
_DEFAULT_KINDS = {FINDING: "undefined", BAD_INPUT: "bad-input", UNAVAILABLE: "unavailable"}
_ERROR_LINE = re.compile(r"^lockstep: error: ", re.MULTILINE)


def as_list(tensors: object) -> list[Tensor]:
    """A lone tensor stands for a list of one."""
    return list(tensors) if isinstance(tensors, list | tuple) else [tensors]


class Invocation(contextlib.ExitStack):
    """Holds the command's process and temporary files for a `with` block."""

    def __init__(self, *command: str) -> None:
        super().__init__()
        self.folder = self.enter_context(Scratch("call"))
        self.worker = self.enter_context(Worker(keeps_files=True))
        self._callbacks = self.enter_context(Callbacks(self.folder))
        self.command = list(command)
        self._programs: list[Program] = []

    def add_program(self, value: ProgramLike) -> Program:
        """Keeps it alive, and has messages use its name."""
        program = as_program(value)
        self._programs.append(program)
        self.worker.names |= program.names
        return program

    def run(
        self,
        kind: type[_Result],
        operands: Sequence[str | os.PathLike[str]],
        keywords: Mapping[str, Any],
        raises_from: int = BAD_INPUT,
    ) -> _Result:
        """An exit code of `raises_from` or more is an exception."""
        known = self.worker.call(Jobs.flags, self.command)
        flags = Flags(".".join(self.command), (Flag(*each) for each in known))
        json_file = self.folder / "report.json"
        arguments = [*self.command, "--json", str(json_file)]
        for flag, value in flags.match({**keywords, "json": None}).items():
            if flag.name in ("input", "expect"):
                value = self._tensor_files(flag, as_list(value))
            elif flag.name == "against":
                value = self.add_program(keywords["against"]).file
            elif flag.name in ("hook", "call-builder"):
                value = self._callbacks.as_programs(value)
            elif flag.name == "winograd" and value is False:
                arguments.append("--no-winograd")
            if not (flag.name in ("input", "expect") and value == []):
                arguments += flag.arguments(value)
        words = [os.fspath(operand) for operand in operands]
        code = self.worker.call(Jobs.command, arguments + (["--", *words] if words else []))

        fields = self._rename(json.loads(json_file.read_bytes())) if json_file.exists() else None
        report = None if fields is None else kind(fields, self.worker.stdout, code)
        if report is not None and keywords.get("json") is not None:
            _save_json(report, keywords["json"])
        if report is None:
            require_room()
        if report is None or code >= raises_from:
            raise error_for(self._diagnostics(fields or {}, code, flags), report)
        return report

    def _tensor_files(self, flag: Flag, values: list[Tensor]) -> list[str]:
        role, listed = ("input", "inputs") if flag.name == "input" else ("output", "expected")
        files = []
        for position, value in enumerate(values):
            if isinstance(value, str | os.PathLike):
                files.append(os.fsdecode(value))
                continue
            name = f"{listed}[{position}]"
            array = to_array(value, name)
            file = self._own_file(role, position, array)
            if file is None:
                file = self.folder / f"{flag.name}_{position}.npy"
                write_array(array, file)
                self.worker.names[str(file)] = name
            files.append(str(file))
        return files

    def _own_file(self, role: str, position: int, array: Array) -> Path | None:
        """The case's file, if it holds the same. Another file would set its outputs aside."""
        stored = self._programs[0].stored(role, position) if self._programs else None
        if stored is None or stored.shape != array.shape:
            return None
        is_record = stored.dtype.kind == "V" and stored.itemsize == array.itemsize
        if (is_record or stored.dtype == array.dtype) and stored.tobytes() == array.tobytes():
            return self._programs[0].path / f"{role}_{position}.npy"
        return None

    def _rename(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._rename(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self._rename(each) for each in value]
        return self.worker.rename(value) if isinstance(value, str) else value

    def _diagnostics(self, fields: dict[str, Any], code: int, flags: Flags) -> list[Diagnostic]:
        """The first is one that explains the exit code."""
        found = [Diagnostic.from_json(each, flags.respell) for each in fields.get("errors", [])]
        found.sort(key=lambda each: each.kind not in _KINDS.get(code, {"internal", "crash"}))
        if found:
            return found
        # Mistakes in the flags come before there is a report.
        stderr = self.worker.stderr
        messages = _ERROR_LINE.split(stderr)[1:] or [
            fields.get("reason") or self.worker.stdout or stderr
        ]
        if code == FINDING and (blame := fields.get("blame", {})).get("intrinsic"):
            return [Diagnostic("disagree", blame["reason"], blame.get("location"))]
        kind = _DEFAULT_KINDS.get(code, "internal")
        return [Diagnostic(kind, flags.respell(message.strip())) for message in messages]


def _save_json(report: Result, file: str | os.PathLike[str]) -> None:
    if file == "-":
        print(report.to_json())
        return
    try:
        Path(file).write_text(report.to_json() + "\n")
    except OSError as error:
        raise InputError(
            f"cannot write the report: {error.strerror}", location=os.fspath(file), report=report
        ) from error
