"""Maps one lane of each floating cell with Yosys, and prints what it takes.

Levels are the most LUTs on a path between registers; carry chains and DSP blocks come on top. It
fails if a cell's registers do not shorten that path, as against the same cell with only one.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from cells import FORMATS, SOURCES, Cell, every_cell

Part = dict[str, Any]


def synthesize(cell: Cell) -> list[Part]:
    top = f"lockstep_float_{cell.op}"
    settings = " ".join(f"-chparam {key} {value}" for key, value in cell.all_parameters().items())
    script = (
        f"hierarchy -top {top} {settings}; rename -top top; "
        "synth_xilinx -family xcup -flatten -noiopad -noclkbuf -nowidelut -top top; "
        "write_json netlist.json"
    )
    with tempfile.TemporaryDirectory() as folder:
        command = ["yosys", "-q", "-f", "verilog -sv -defer", "-p", script, *map(str, SOURCES)]
        subprocess.run(command, cwd=folder, check=True)
        netlist = json.loads((Path(folder) / "netlist.json").read_text())
    return list(netlist["modules"]["top"]["cells"].values())


def wires(part: Part, direction: str) -> list[int | str]:
    ports = [port for port, way in part["port_directions"].items() if way == direction]
    return [wire for port in ports for wire in part["connections"][port]]


def levels(parts: list[Part]) -> int:
    logic = [part for part in parts if not part["type"].startswith(("FD", "SRL"))]
    drivers = {wire: number for number, part in enumerate(logic) for wire in wires(part, "output")}

    @cache
    def depth(number: int) -> int:
        sources = {drivers[wire] for wire in wires(logic[number], "input") if wire in drivers}
        return logic[number]["type"].startswith("LUT") + max(map(depth, sources), default=0)

    sys.setrecursionlimit(100_000)
    return max(map(depth, range(len(logic))))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", choices=FORMATS, action="append", help="default: all")
    parser.add_argument("--op", action="append", help="such as add; default: all")
    options = parser.parse_args()
    # One form of each op: the first, or that for 32-bit integers.
    chosen: dict[tuple[str, str], Cell] = {}
    for cell in every_cell():
        is_wanted = cell.format in (options.format or FORMATS) and cell.op in (
            options.op or [cell.op]
        )
        if is_wanted and ("integer" not in cell.op or cell.variant in ("32", "i32")):
            chosen.setdefault((cell.format, cell.op), cell)
    if not chosen:
        parser.error("there is no such op")

    print(f"{'cell':28} cycles   DSP    LUT     FF levels  in one cycle")
    is_pipelined = True
    for cell in chosen.values():
        parts = synthesize(cell)
        counts = Counter(part["type"][:3].replace("SRL", "LUT") for part in parts)
        deepest = levels(parts)
        whole = levels(synthesize(replace(cell, latency=1))) if cell.latency > 1 else deepest
        is_pipelined &= cell.latency == 1 or deepest < whole
        figures = [cell.latency, counts["DSP"], counts["LUT"], counts["FDR"], deepest, whole]
        print(f"{cell.name:28}" + "".join(f"{figure:7}" for figure in figures), flush=True)
    return 0 if is_pipelined else 1


if __name__ == "__main__":
    sys.exit(main())
