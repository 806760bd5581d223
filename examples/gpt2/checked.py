"""A compiled form whose every call is held against the interpreter and the estimate."""

import time
from typing import Any

import torch
from torch import Tensor

import lockstep


class Mismatch(Exception):
    pass


class Checked:
    """Runs the hardware, and the interpreter on the scheduled IR from which it was written."""

    def __init__(self, program: lockstep.Program, path: str, **flags: Any) -> None:
        compiled = lockstep.compile(program, path, keep=True, **flags)
        assert isinstance(compiled, lockstep.Compiled)
        self.hardware = compiled
        self.manifest = self.hardware.manifest
        scheduled = max((self.hardware.folder / "steps").glob("*.mlir"))
        self.estimate = lockstep.estimate(scheduled, **flags)
        self._interpreter = lockstep.compile(scheduled, "interp")
        self.cycles = 0
        self.seconds = 0.0
        """What the simulator has taken in all calls."""

    def __call__(self, *inputs: Tensor) -> Any:
        start = time.monotonic()
        actual = self.hardware(*inputs)
        self.seconds += time.monotonic() - start
        self.cycles = self.hardware.cycles or 0
        if self.cycles != self.estimate.cycles:
            raise Mismatch(f"{self.cycles} cycles, and the estimate is {self.estimate.cycles}")
        pairs = zip(_listed(actual), _listed(self._interpreter(*inputs)), strict=True)
        for position, (ours, expected) in enumerate(pairs):
            if not torch.equal(_bits(ours), _bits(expected)):
                raise Mismatch(f"output {position} is not the interpreter's, bit for bit")
        return actual


def _listed(outputs: Tensor | tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    return outputs if isinstance(outputs, tuple) else (outputs,)


def _bits(tensor: Tensor) -> Tensor:
    return tensor.contiguous().view(torch.uint8)
