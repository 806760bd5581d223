"""What a worker process can be asked to do. Its caller imports this too, to name the methods."""

from __future__ import annotations

import mmap
from functools import cached_property

# `typing` is slow to import.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from _lockstep import native


class Jobs:
    """Paths are strings, and all else is plain data."""

    def __init__(self) -> None:
        global native
        from _lockstep import native

        self._folder = ""
        self._case: native.Case | None = None
        self._code: native.LoadedCode | None = None
        self._buffers: list[memoryview] = []

    def flags(self, command: list[str]) -> list[tuple[str, str, bool]]:
        return [(flag.name, flag.shape, flag.repeats) for flag in native.flags_of(command)]

    def command(self, arguments: list[str]) -> int:
        return native.run_command(["lockstep", *arguments])

    def rewrite(self, source: str, pipeline: str, destination: str | None) -> dict[str, str]:
        return native.rewrite(source, pipeline, destination)

    def open_case(self, program: str, entry: str | None) -> tuple[list[str], list[str]]:
        """Gives the types of the inputs and of the outputs."""
        self._case = native.Case.load(program, entry)
        return self._case.inputs, self._case.outputs

    def quantization(self) -> str:
        assert self._case
        return self._case.quantization

    def save_tensors(self, folder: str) -> None:
        assert self._case
        self._case.save_tensors(folder)

    def open_folder(self, folder: str) -> bool:
        """Gives whether `load_code` suits it."""
        self._folder = folder
        return native.LoadedCode.suits(folder)

    def run(self, inputs: list[str], cast: bool, folder: str) -> int | None:
        """Runs the case or the folder that is open. Gives the cycles, if the path has a clock."""
        if self._case:
            self._case.run(inputs, cast, folder)
            return None
        return self._built.run(inputs, cast, folder)

    def load_code(self, memory: int, spans: list[tuple[int, int]]) -> None:
        """The inputs and outputs of `call_code` lie at `spans` in the file `memory`."""
        shared = memoryview(mmap.mmap(memory, 0))
        self._buffers = [shared[start:stop] for start, stop in spans]
        self._code = native.LoadedCode.load(self._folder)

    def call_code(self) -> None:
        assert self._code
        self._code.call(self._buffers)

    @cached_property
    def _built(self) -> native.Folder:
        return native.Folder.load(self._folder)
