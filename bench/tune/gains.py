"""Tunes programs for this processor, for hardware and for a GPU, and prints what each gains."""

import argparse
import platform
import shutil
import sys
import tempfile
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import torch
from formulas import Formula, networks, polybench

import lockstep

NATIVE = "aarch64" if platform.machine() == "aarch64" else "x86"
LEAST_GAIN = 0.15


@dataclass(frozen=True)
class Subject:
    target: str
    model: torch.nn.Module
    shapes: list[tuple[int, ...]]
    flags: dict[str, Any] = field(default_factory=dict)


def subjects() -> dict[str, Subject]:
    kernels = polybench() | networks()

    def kernel(name: str, target: str, **flags: Any) -> Subject:
        return Subject(target, kernels[name].model, kernels[name].shapes, flags)

    convolution = Formula(partial(torch.nn.functional.conv2d, padding=1))
    return {
        "cpu-residual": kernel("residual", NATIVE),
        "cpu-odd-matmul": Subject(NATIVE, Formula(torch.matmul), [(67, 131), (131, 97)]),
        "cpu-convolution": Subject(NATIVE, convolution, [(1, 48, 30, 30), (96, 48, 3, 3)]),
        "rtl-3mm-500": kernel("3mm", "rtl", dsp=500),
        "rtl-3mm-1000": kernel("3mm", "rtl", dsp=1000),
        "rtl-2mm-1000": kernel("2mm", "rtl", dsp=1000),
        "rtl-attention": kernel("attention", "rtl", dsp=512),
        "cuda-attention": kernel("attention", "cuda"),
    }


def main() -> int:
    torch.manual_seed(0)
    known = subjects()
    parser = argparse.ArgumentParser(prog="bench/tune/run", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"by default all of: {', '.join(known)}")
    parser.add_argument("--budget", type=float, default=300, help="seconds for each search")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"there is no program {min(unknown)}")

    print(f"{'program':17} {'trials':>6} {'default':>10} {'tuned':>10} {'gain':>6}  unit")
    winners = set()
    for name in options.names or known:
        subject = known[name]
        if subject.target == "cuda" and not shutil.which("ptxas"):
            print(f"{name:17} needs ptxas")
            continue
        program = lockstep.from_torch(subject.model.eval(), tuple(map(torch.rand, subject.shapes)))
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "schedule.mlir"
            report = lockstep.tune(
                program, subject.target, file, budget=options.budget, **subject.flags
            )
        if not report.tuning:
            print(report)
            return 1
        tuning = report.tuning
        gain = 1 - tuning.best / tuning.default
        print(
            f"{name:17} {tuning.trials:6} {tuning.default:10.6g} {tuning.best:10.6g} "
            f"{gain:6.1%}  {tuning.unit}",
            flush=True,
        )
        winners |= {name} if gain >= LEAST_GAIN else set()
    if options.names or (len(winners) > 1 and any(name.startswith("rtl") for name in winners)):
        return 0
    print(f"missed: no two programs, one of them hardware, gain {LEAST_GAIN:.0%}")
    return 1


if __name__ == "__main__":
    sys.exit(main())
