"""Python functions as hooks and call builders.

The library runs in another process, and takes these as programs that edit a file. Each function
gets a small script that hands the file's name to a thread here, and waits for its answer.
"""

from __future__ import annotations

import os
import shlex
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

_SCRIPT = """#!/bin/sh
printf '%s %s\\n' {number} "$1" > {requests}
read -r status < {replies}
exit "$status"
"""


class Callbacks:
    """Serves for the length of a `with` block, and then raises what a function raised."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._functions: list[tuple[Callable[[Any], Any], bool]] = []
        self._thread: threading.Thread | None = None
        self._raised: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._thread:
            os.write(self._requests, b"\n")
            self._thread.join()
            os.close(self._requests)
            os.close(self._replies)
        if self._raised:
            raise self._raised

    def as_programs(self, given: object) -> object:
        """`given`, with a script in the place of each function of a mapping."""
        if not isinstance(given, Mapping):
            return given
        return {
            key: self._script(each, takes_bytes=key == "object") if callable(each) else each
            for key, each in given.items()
        }

    def _script(self, function: Callable[[Any], Any], takes_bytes: bool) -> Path:
        pipes = {name: self._folder / name for name in ("requests", "replies")}
        if not self._thread:
            for pipe in pipes.values():
                os.mkfifo(pipe, 0o600)
            # Open at both ends, neither pipe ever blocks a side that opens it.
            self._requests, self._replies = (os.open(pipe, os.O_RDWR) for pipe in pipes.values())
            self._thread = threading.Thread(target=self._serve, daemon=True)
            self._thread.start()
        script = self._folder / f"callback_{len(self._functions)}"
        quoted = {name: shlex.quote(str(pipe)) for name, pipe in pipes.items()}
        script.write_text(_SCRIPT.format(number=len(self._functions), **quoted))
        script.chmod(0o700)
        self._functions.append((function, takes_bytes))
        return script

    def _serve(self) -> None:
        with open(self._requests, "rb", closefd=False) as requests:
            while request := requests.readline().rstrip(b"\n"):
                number, file = request.split(b" ", 1)
                try:
                    _edit(Path(os.fsdecode(file)), *self._functions[int(number)])
                except BaseException as error:
                    self._raised = self._raised or error
                os.write(self._replies, b"1\n" if self._raised else b"0\n")


def _edit(file: Path, function: Callable[[Any], Any], takes_bytes: bool) -> None:
    given = file.read_bytes() if takes_bytes else file.read_text(encoding="utf-8")
    result = function(given)
    if result is None:
        return
    if not isinstance(result, type(given)):
        raise TypeError(
            f"a hook or a call builder gives None or {type(given).__name__}, "
            f"and this one gave {type(result).__name__}"
        )
    file.write_bytes(result.encode() if isinstance(result, str) else result)
