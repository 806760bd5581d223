"""Counts each kernel's cycles for the U280 with operands on chip, beside Stream-HLS's.

Each is estimated, then built and simulated in Verilator, which must agree in values and cycles.
"""

import argparse
import statistics
import sys
import time
from typing import Any

import torch
from formulas import Kernel, networks, polybench

import lockstep

POLYBENCH_DSP = 2560


def measure(name: str, kernel: Kernel, dsp: int, options: argparse.Namespace) -> float | None:
    """Prints a row, and gives our cycles over theirs. None if the simulation does not agree."""
    inputs = tuple(torch.rand(shape) for shape in kernel.shapes)
    program = lockstep.from_torch(kernel.model.eval(), inputs)
    flags: dict[str, Any] = {"board": "u280", "memory": options.memory, "dsp": dsp}
    start = time.monotonic()
    estimate = lockstep.estimate(program, **flags)
    ratio = estimate.cycles / kernel.their_cycles
    row = (
        f"{name:14}{estimate.cycles:>10,}{estimate.resources.dsp:>7,}{kernel.their_cycles:>14,}"
        f"{kernel.their_dsp:>12,}{ratio:>7.2f}{time.monotonic() - start:>10.1f} s"
    )
    if options.estimate_only:
        print(row, flush=True)
        return ratio
    start = time.monotonic()
    report = lockstep.check(program, paths=["rtl"], sets=0, **flags)
    print(f"{row}{time.monotonic() - start:>8.0f} s", flush=True)
    if report and report.paths["rtl"].cycles == estimate.cycles:
        return ratio
    print(report)
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="by default all")
    parser.add_argument("--memory", choices=["on-chip", "external"], default="on-chip")
    parser.add_argument("--estimate-only", action="store_true", help="runs no simulator")
    options = parser.parse_args()

    torch.manual_seed(0)
    small = polybench()
    kernels = small | networks()
    if unknown := set(options.names) - set(kernels):
        parser.error(f"there is no kernel '{min(unknown)}'; there are {', '.join(kernels)}")
    print("program           cycles   DSPs  their cycles  their DSPs  ratio    estimate     check")
    ratios = {
        name: measure(name, kernel, POLYBENCH_DSP if name in small else kernel.their_dsp, options)
        for name, kernel in kernels.items()
        if name in (options.names or kernels)
    }
    counted = [ratio for name in small if (ratio := ratios.get(name))]
    if len(counted) == len(small):
        print(f"Polybench's geometric mean: {statistics.geometric_mean(counted):.2f}")
    return 0 if all(ratios.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
