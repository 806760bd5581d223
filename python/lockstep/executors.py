"""Spreads a command's jobs over a `concurrent.futures` executor, such as a Dask cluster's.

Each task runs one shard and gives back its journal. The command then runs here on all of those, so
its report is the same as without an executor.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, as_completed
from pathlib import Path
from typing import Any, TypeVar

from lockstep.errors import Diagnostic, Error, InputError, error_for
from lockstep.invocation import Invocation
from lockstep.program import PathLike
from lockstep.reports import Result
from lockstep.scratch import Scratch

_Result = TypeVar("_Result", bound=Result)

_HEADING = b'{"format":1,"kind":"lockstep-journal"}'
_SHARDS = 32
# These are written once, here.
_LOCAL = ("json", "junit", "report", "journal", "shards")


def run_jobs(
    call: Invocation,
    kind: type[_Result],
    operands: Sequence[PathLike],
    flags: Mapping[str, Any],
    executor: Executor | None,
) -> _Result:
    if executor is None:
        return call.run(kind, operands, flags)
    if not isinstance(executor, Executor):
        raise TypeError(
            "'executor' needs a concurrent.futures one; Dask's is client.get_executor()"
        )
    shards = flags.get("shards", _SHARDS)
    if not isinstance(shards, int) or shards < 1 or flags.get("shard"):
        raise InputError("an executor takes a number of 'shards' from 1, and no 'shard'")
    # A worker may be in another folder.
    operands = [os.path.abspath(each) for each in operands[:1]] + [*operands[1:]]
    if flags.get("output"):
        flags = {**flags, "output": os.path.abspath(flags["output"])}
    journal = Path(flags.get("journal") or call.folder / "journal")
    shared = {name: value for name, value in flags.items() if name not in _LOCAL}
    task = (call.command, [os.fspath(each) for each in operands], shared)
    marks = {f"{number}/{shards}": _mark_of(task, number, shards) for number in range(shards)}
    earlier = _open_journal(journal)
    pending = {
        executor.submit(_run_shard, *task, shard): mark
        for shard, mark in marks.items()
        if mark not in earlier
    }
    try:
        for future in as_completed(pending):
            lines, diagnostics = future.result()
            if diagnostics:
                raise error_for(diagnostics, None)
            with journal.open("ab") as file:
                file.write(lines + b"\n" + pending[future])
    finally:
        for future in pending:
            future.cancel()
    local = {name: value for name, value in flags.items() if name != "shards"}
    return call.run(kind, operands, local | {"journal": journal})


def _mark_of(task: object, number: int, shards: int) -> bytes:
    """Says that a shard need not be sent again. A job that has changed since is done here."""
    digest = hashlib.sha256(repr((task, number, shards)).encode(errors="replace")).hexdigest()
    return json.dumps({"shard": digest}).encode()


def _open_journal(file: Path) -> set[bytes]:
    try:
        if not file.exists() or not file.stat().st_size:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(_HEADING)
        lines = file.read_bytes().split(b"\n")
    except OSError as error:
        raise InputError(f"cannot use this file: {error.strerror}", location=str(file)) from error
    if lines[0] != _HEADING:
        raise InputError(
            "this is no journal in format 1, so it is left as it is; name another file",
            location=str(file),
        )
    return set(lines)


def _run_shard(
    command: Sequence[str], operands: Sequence[str], flags: dict[str, Any], shard: str
) -> tuple[bytes, Sequence[Diagnostic]]:
    """Gives the journal's lines. A finding is one of them, and only a refusal is a diagnostic."""
    with Scratch("shard") as scratch, Invocation(*command) as call:
        journal = scratch / "journal"
        try:
            call.run(Result, operands, flags | {"shard": shard, "journal": journal})
        except Error as error:
            if not journal.exists() or journal.read_bytes() == _HEADING:
                return b"", error.diagnostics
        return journal.read_bytes().removeprefix(_HEADING), []
