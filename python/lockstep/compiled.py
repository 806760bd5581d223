"""Programs as functions, to be called many times."""

from __future__ import annotations

import abc
import contextlib
import json
import math
import mmap
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from _lockstep.jobs import Jobs

from lockstep.errors import InputError
from lockstep.program import PathLike, Program, Signature, quantization_in
from lockstep.reports import Report
from lockstep.scales import Quantization
from lockstep.scratch import Scratch
from lockstep.sizes import Sizes
from lockstep.tensors import (
    Array,
    Tensor,
    TensorType,
    like_inputs,
    read_array,
    to_array,
    write_array,
)
from lockstep.worker import Worker, WorkerDied

_ALIGNMENT = 64
# Their bytes in NumPy are their bytes in compiled code.
_PLAIN = {"i1", "index", "f16", "bf16", "f32", "f64"} | {
    f"{sign}i{bits}" for sign in ("", "s", "u") for bits in (8, 16, 32, 64)
}


class Runnable(abc.ABC):
    """Takes a tensor for each input, and gives the only output, or else a tuple of them.

    It keeps a process, which is started again after a crash, an interrupt or `close`. Calls from
    several threads take turns.
    """

    signature: Signature
    quantization: Quantization | None
    """If there is one, float inputs are quantized, and the outputs are then dequantized."""
    report: Report | None = None
    """What `compile` said, such as the intrinsics that it used."""

    cycles: int | None = None
    """The clock cycles that the latest call took, on a simulated path."""

    def __init__(self, cast: bool) -> None:
        self._cast = cast
        self._lock = threading.Lock()
        self._worker: Worker | None = None

    def __call__(self, *inputs: Tensor) -> Any:
        if len(inputs) != len(self.signature.inputs):
            types = ", ".join(map(str, self.signature.inputs))
            raise InputError(
                f"the program takes {len(self.signature.inputs)} inputs ({types}), "
                f"and {len(inputs)} were given"
            )
        arrays = [to_array(value, f"inputs[{n}]") for n, value in enumerate(inputs)]
        scales = self.quantization
        with self._lock:
            if scales and scales.takes_floats(arrays):
                results = scales.dequantize(self._run(scales.quantize(arrays)))
            else:
                results = self._run(arrays)
        outputs = like_inputs(results, inputs)
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def close(self) -> None:
        """Ends the process now, in place of when the last reference goes."""
        with self._lock:
            if self._worker:
                self._worker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abc.abstractmethod
    def _start(self) -> Worker:
        """A process in which `Jobs.run` runs the program."""

    def _running_worker(self) -> Worker:
        if not (self._worker and self._worker.is_usable):
            self._worker = self._start()
        return self._worker

    def _run(self, arrays: Sequence[Array]) -> list[Array]:
        worker = self._running_worker()
        with Scratch("call") as folder:
            names = {str(folder / f"input_{n}.npy"): f"inputs[{n}]" for n in range(len(arrays))}
            for array, file in zip(arrays, names, strict=True):
                write_array(array, Path(file))
            with worker.naming(names | {"--cast": "cast=True"}):
                self.cycles = worker.call(Jobs.run, list(names), self._cast, str(folder))
            outputs = enumerate(self.signature.outputs)
            return [read_array(folder / f"output_{n}.npy", type) for n, type in outputs]


class Interpreted(Runnable):
    """A program in the interpreter. Its shapes may be dynamic."""

    def __init__(self, program: Program, entry: str | None = None, *, cast: bool = False) -> None:
        super().__init__(cast)
        self._program = program
        self._entry = entry
        self._running_worker()

    def _start(self) -> Worker:
        with contextlib.ExitStack() as on_failure:
            worker = on_failure.enter_context(Worker(self._program.names))
            self.signature = self._program.open_in(worker, self._entry)
            self.quantization = quantization_in(worker)
            on_failure.pop_all()
        return worker


class Compiled(Runnable):
    """A folder that `compile` wrote. Calling it runs the folder's code."""

    def __init__(
        self, folder: PathLike | Scratch, *, cast: bool = False, source: Program | None = None
    ) -> None:
        super().__init__(cast)
        self._scratch = folder if isinstance(folder, Scratch) else None
        self.folder = folder.path if isinstance(folder, Scratch) else Path(folder).absolute()
        self._shared: _SharedBuffers | None = None
        file = self.folder / "manifest.json"
        try:
            self.manifest: dict[str, Any] = json.loads(file.read_bytes())
            inputs, outputs = (
                [TensorType(tuple(each["shape"]), each["dtype"]) for each in self.manifest[role]]
                for role in ("inputs", "outputs")
            )
            self.quantization = Quantization.from_json(self.manifest.get("quantization"))
            self._sizes = Sizes(self.manifest["sizes"]) if "sizes" in self.manifest else None
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"cannot read the manifest: {error}", location=str(file)) from error
        if source:
            inputs = [source.read_as_stored("input", *each) for each in enumerate(inputs)]
            outputs = [source.read_as_stored("output", *each) for each in enumerate(outputs)]
        self.signature = self._padded = Signature(tuple(inputs), tuple(outputs))
        if sizes := self._sizes:
            self.signature = Signature(
                sizes.outside("inputs", inputs), sizes.outside("outputs", outputs)
            )

    def __repr__(self) -> str:
        return f"lockstep.Compiled({str(self.folder)!r})"

    def _start(self) -> Worker:
        with contextlib.ExitStack() as on_failure:
            memory = os.memfd_create("lockstep-tensors")
            try:
                worker = on_failure.enter_context(Worker(shared=(memory,)))
                types = self._padded.inputs + self._padded.outputs
                self._shared = None
                if worker.call(Jobs.open_folder, str(self.folder)) and all(
                    type.element in _PLAIN for type in types
                ):
                    self._shared = _SharedBuffers(self._padded, memory)
                    worker.call(Jobs.load_code, memory, self._shared.spans)
            finally:
                os.close(memory)
            on_failure.pop_all()
        return worker

    def _run(self, arrays: Sequence[Array]) -> list[Array]:
        if not self._sizes:
            return self._run_padded(arrays)
        values = self._sizes.measure(arrays)
        return self._sizes.crop(self._run_padded(self._sizes.pad(arrays, values)), values)

    def _run_padded(self, arrays: Sequence[Array]) -> list[Array]:
        worker = self._running_worker()
        if self._shared and self._shared.store(arrays):
            # If the code ends the process, the path's runner runs it again and says why.
            with contextlib.suppress(WorkerDied):
                worker.call(Jobs.call_code)
                return self._shared.fetch()
        return super()._run(arrays)


class _SharedBuffers:
    """Inputs and outputs in memory that native code in the worker uses directly."""

    def __init__(self, signature: Signature, memory: int) -> None:
        types = signature.inputs + signature.outputs
        layouts = [
            (tuple(each or 0 for each in type.shape), np.dtype(type.dtype)) for type in types
        ]
        self.spans: list[tuple[int, int]] = []
        end = 0
        for shape, dtype in layouts:
            size = math.prod(shape) * dtype.itemsize
            self.spans.append((end, end + size))
            end += size + -size % _ALIGNMENT
        os.ftruncate(memory, end + _ALIGNMENT)
        mapped = mmap.mmap(memory, 0)
        arrays: list[Array] = [
            np.ndarray(shape, dtype, mapped, start)
            for (shape, dtype), (start, _) in zip(layouts, self.spans, strict=True)
        ]
        self._types = signature.inputs
        self._inputs, self._outputs = arrays[: len(self._types)], arrays[len(self._types) :]

    def store(self, arrays: Sequence[Array]) -> bool:
        """False if one needs to be converted or refused, which is the library's job."""
        for array, buffer, type in zip(arrays, self._inputs, self._types, strict=True):
            if type.is_signless and array.dtype == f"u{buffer.itemsize}":
                array = array.view(buffer.dtype)
            if array.shape != buffer.shape or array.dtype != buffer.dtype:
                return False
            np.copyto(buffer, array)
        return True

    def fetch(self) -> list[Array]:
        outputs = [output.copy() for output in self._outputs]
        for output in outputs:
            if output.dtype == bool:
                # Compiled code defines only the lowest bit.
                bits = output.view(np.uint8)
                bits &= 1
        return outputs
