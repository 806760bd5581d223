"""Builds the floating cells in Verilator, and compares them with the host's arithmetic."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from cells import SOURCES, Cell, every_cell, retimed_cells


def top_module(cells: list[Cell]) -> str:
    """Every lane of every cell gets a slot in the arrays of ports."""
    slots = sum(cell.lanes for cell in cells)
    lines = [
        "/* verilator lint_off UNUSED */",
        "module cells (input logic clk_i, input logic enable_i,",
        f"  input logic [63:0] a_i[{slots}], b_i[{slots}], c_i[{slots}],",
        f"  output logic [63:0] result_o[{slots}]);",
    ]
    first = 0
    for cell in cells:
        own = range(first + cell.lanes - 1, first - 1, -1)
        parameters = ", ".join(f".{key}({value})" for key, value in cell.all_parameters().items())
        ports = [".clk_i", ".enable_i", f".result_o(r{first})"]
        for operand in "abc"[: cell.operands]:
            lanes = ", ".join(f"{operand}_i[{slot}][{cell.operand_bits - 1}:0]" for slot in own)
            ports.append(f".{operand}_i({{{lanes}}})")
        lines.append(f"  logic [{cell.lanes * cell.result_bits - 1}:0] r{first};")
        lines.append(f"  lockstep_float_{cell.op} #({parameters}) u{first} ({', '.join(ports)});")
        for slot in own:
            lane = f"r{first}[{(slot - first) * cell.result_bits}+:{cell.result_bits}]"
            lines.append(f"  assign result_o[{slot}] = 64'({lane});")
        first += cell.lanes
    return "\n".join([*lines, "endmodule", ""])


def slot_table(cells: list[Cell]) -> str:
    """What compare.cc reads: for each slot a line with its name, and one with its op."""
    return "".join(
        f"{cell.name}\n{cell.op} "
        + " ".join(f"{key} {value}" for key, value in cell.all_parameters().items())
        + "\n"
        for cell in cells
        for _ in range(cell.lanes)
    )


def build(cells: list[Cell], folder: Path, level: str) -> Path:
    (folder / "cells.sv").write_text(top_module(cells))
    cache = "ccache" if shutil.which("ccache") else ""
    command = ["verilator", "--cc", "--exe", "--build", "-Wall", "--top-module", "cells"]
    command += ["--Mdir", ".", "-o", "compare", "--x-initial", "unique", "--output-split", "0"]
    command += ["-CFLAGS", "-std=c++20 -ffp-contract=off -frounding-math"]
    command += ["-MAKEFLAGS", f"OBJCACHE={cache} OPT_GLOBAL=-O0 OPT_FAST={level}"]
    command += ["cells.sv", *map(str, SOURCES), str(Path(__file__).resolve().parent / "compare.cc")]
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return folder / "compare"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10_000, help="operand sets for each lane")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.count < 1:
        parser.error("--count must be at least 1")
    cells = every_cell() + retimed_cells()
    with tempfile.TemporaryDirectory() as folder:
        program = build(cells, Path(folder), "-O1" if options.count > 100_000 else "-O0")
        command = [str(program), str(options.count), str(options.seed)]
        return subprocess.run(command, input=slot_table(cells), text=True, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
