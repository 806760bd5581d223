"""Programs that use one lane of every cell, and the table of costs that the compiler reads."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from mlir_text import Program

FORMATS = {(5, 10): "f16", (8, 7): "bf16", (8, 23): "f32", (11, 52): "f64"}
GROUPS = ["integer", *FORMATS.values()]

Cell = dict[str, Any]
"""An entry of a synthesized kernel's `cells`."""


def uses(group: str) -> Iterator[tuple[str, str, str]]:
    """The types of the operands and of the result, and an op."""
    if group == "integer":
        for integer in ("i8", "i16", "i32"):
            yield integer, integer, f"arith.divsi %a, %b : {integer}"
        return
    for op in ("addf", "mulf", "divf", "maximumf"):
        yield group, group, f"arith.{op} %a, %b : {group}"
    yield group, group, f"math.fma %a, %b, %c : {group}"
    for op in ("sqrt", "roundeven"):
        yield group, group, f"math.{op} %a : {group}"
    yield group, "i1", f"arith.cmpf ole, %a, %b : {group}"
    yield group, "i1", f"math.isnan %a : {group}"
    for other in FORMATS.values():
        if other[-2:] != group[-2:]:
            op = "extf" if other[-2:] > group[-2:] else "truncf"
            yield group, other, f"arith.{op} %a : {group} to {other}"
    for integer in ("i8", "i32", "i64"):
        yield integer, group, f"arith.sitofp %a : {integer} to {group}"
        yield group, integer, f"arith.fptosi %a : {group} to {integer}"


def program(group: str) -> str:
    """One task does all the ops, and gives the exclusive or of their bits."""
    p = Program()
    ops = ["%all0 = arith.constant 0 : i64"]
    for n, (operand, result, op) in enumerate(uses(group)):
        for letter in "abc":
            ops += as_type(f"%{letter}", f"%{letter}{n}", "i64", operand)
            op = op.replace(f"%{letter}", f"%{letter}{n}")
        ops += [f"%y{n} = {op}", *as_type(f"%y{n}", f"%z{n}", result, "i64")]
        ops.append(f"%all{n + 1} = arith.xori %all{n}, %z{n} : i64")
    ops[-1] = "%r =" + ops[-1].split("=")[1]
    inputs = [p.argument("i64", 1) for _ in "abc"]
    return p.text(p.generic("n; n; n -> n", inputs, [1], "i64", ";".join(ops)))


def as_type(value: str, name: str, old: str, new: str) -> list[str]:
    """Ops that give a value's bits another type, cut or padded."""
    old_bits, new_bits = (int(type_.lstrip("bfi")) for type_ in (old, new))
    resize = "bitcast" if old_bits == new_bits else "extui" if old_bits < new_bits else "trunci"
    return [
        f"{name}_old = arith.bitcast {value} : {old} to i{old_bits}",
        f"{name}_new = arith.{resize} {name}_old : i{old_bits} to i{new_bits}",
        f"{name} = arith.bitcast {name}_new : i{new_bits} to {new}",
    ]


def key_of(cell: Cell) -> str:
    parameters = cell["parameters"]
    name: str = cell["name"].removeprefix("lockstep_").removeprefix("float_")
    if name == "resize":
        return f"{name}_{FORMATS[parameters['ToExponentBits'], parameters['ToFractionBits']]}"
    return name


def bits_of(cell: Cell) -> int:
    return int(cell["parameters"].get("IntegerBits", cell["parameters"].get("Width", 0)))


def section(group: str, cells: list[Cell]) -> str:
    entries = defaultdict(list)
    for cell in sorted(cells, key=lambda cell: (key_of(cell), bits_of(cell))):
        fields = {"bits": bits_of(cell)} if bits_of(cell) else {}
        fields["latency"] = cell["parameters"]["Latency"]
        fields |= {kind: cell["resources"][kind] for kind in ("dsp", "lut", "ff")}
        pairs = ", ".join(f"{key} = {value}" for key, value in fields.items())
        entries[key_of(cell)].append(f"{{ {pairs} }}")
    text = f"[{group}]"
    for key, sizes in entries.items():
        rows = sizes[0] if len(sizes) == 1 else "".join(f"\n  {s}," for s in sizes) + "\n"
        text += f"\n{key} = [{rows}]"
    return text


def updated_table(table: str, measured: dict[str, list[Cell]]) -> str:
    """Groups that were not measured stay as they are."""
    header, *sections = table.strip().split("\n\n")
    kept = {text[1 : text.index("]")]: text for text in sections}
    kept |= {group: section(group, cells) for group, cells in measured.items()}
    return "\n\n".join([header, *kept.values()]) + "\n"
