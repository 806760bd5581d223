"""Runs `lockstep estimate --synthesize` on whole designs and on every cell.

It fails if a path is deeper than its board allows, if a design uses more DSPs than it is charged,
or if its estimated LUTs, flip-flops or memory blocks are over 25% off.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import cells
from designs import DESIGNS, ROOT

TOLERANCE = 0.25
COSTS = ROOT / "hw/costs/cells.toml"
# Of the built-in boards, it allows the least depth.
FASTEST_BOARD = "u280"


def synthesize(lockstep: str, program: str, flags: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "program.mlir"
        source.write_text(program)
        command = [lockstep, "estimate", str(source), *flags.split(), "--synthesize"]
        command += ["--timeout", "3600", "--json", "-"]
        finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        sys.exit(finished.stderr)
    return dict(json.loads(finished.stdout)["estimate"])


def overall_faults(estimate: dict[str, Any]) -> list[str]:
    synthesis = estimate["synthesis"]
    path = synthesis["deepest_path"]
    faults = []
    if path["levels"] > synthesis["allowed_levels"]:
        faults.append(f"{path['levels']} levels from {path['from']} to {path['to']}")
    if synthesis["resources"]["dsp"] > estimate["resources"]["dsp"]:
        faults.append("more DSPs than charged")
    return faults


def measure_design(lockstep: str, name: str) -> list[str]:
    start = time.monotonic()
    estimate = synthesize(lockstep, DESIGNS[name].write(), DESIGNS[name].flags)
    synthesis = estimate["synthesis"]
    faults = overall_faults(estimate)
    columns = [f"DSP {synthesis['resources']['dsp']} of {estimate['resources']['dsp']}"]
    for kind in ("lut", "ff", "bram", "uram"):
        expected, found = estimate["resources"][kind], synthesis["resources"][kind]
        error = f" ({expected / found - 1:+.0%})" if found else ""
        columns.append(f"{kind.upper()} {expected} for {found}{error}")
        if abs(expected - found) > TOLERANCE * found:
            faults.append(f"the estimate of {kind} is too far off")
    columns.append(f"{synthesis['deepest_path']['levels']} of {synthesis['allowed_levels']} levels")
    print(f"{name}: {', '.join(columns)}, {time.monotonic() - start:.0f} s", flush=True)
    return [f"{name}: {fault}" for fault in faults]


def measure_cells(lockstep: str, group: str) -> tuple[list[cells.Cell], list[str]]:
    estimate = synthesize(lockstep, cells.program(group), f"--board {FASTEST_BOARD} --io stream")
    found = [cell for kernel in estimate["synthesis"]["kernels"] for cell in kernel["cells"]]
    faults = overall_faults(estimate)
    if len(found) != len(list(cells.uses(group))):
        faults.append("not every op became a cell")
    for cell in found:
        name = f"{group} {cells.key_of(cell)} {cells.bits_of(cell) or ''}"
        amounts = (f"{cell['resources'][kind]:5} {kind.upper()}" for kind in ("dsp", "lut", "ff"))
        latency = cell["parameters"]["Latency"]
        print(
            f"{name:22}{latency:3} cycles {' '.join(amounts)} {cell['levels']:3} levels", flush=True
        )
    return found, [f"{group} cells: {fault}" for fault in faults]


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/synthesis/run", description=__doc__)
    parser.add_argument("lockstep", help=argparse.SUPPRESS)
    sets = {"designs": list(DESIGNS), "cells": cells.GROUPS}
    known = [*sets, *DESIGNS, *cells.GROUPS]
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(known)}; by default all")
    parser.add_argument(
        "--write", action="store_true", help=f"put the cells in {COSTS.relative_to(ROOT)}"
    )
    options = parser.parse_args()
    if unknown := [part for part in options.parts if part not in known]:
        parser.error(f"there is no '{unknown[0]}'; there are {', '.join(known)}")
    parts = [name for part in options.parts or sets for name in sets.get(part, [part])]

    faults = []
    measured = {}
    for part in parts:
        if part in DESIGNS:
            faults += measure_design(options.lockstep, part)
        else:
            measured[part], own = measure_cells(options.lockstep, part)
            faults += own
    if options.write:
        COSTS.write_text(cells.updated_table(COSTS.read_text(), measured))
    for fault in faults:
        print(f"failed: {fault}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
