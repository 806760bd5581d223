"""The floating cells in the forms that are tested: each op in each format."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = sorted((ROOT / "hw/cells/floats").glob("*.sv"))
# The bits of the exponent and of the fraction.
FORMATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}
ROUNDINGS = ["even", "down", "up", "zero", "away"]
# Between them, these tell each relation and each class from every other.
MASKS = [0b0011, 0b0101, 0b1110]


def width(format_name: str) -> int:
    return 1 + sum(FORMATS[format_name])


@dataclass(frozen=True)
class Cell:
    op: str
    """The module is lockstep_float_OP."""
    format: str
    latency: int
    operands: int
    result_bits: int
    variant: str = ""
    parameters: dict[str, int] = field(default_factory=dict)
    lanes: int = 1

    @property
    def name(self) -> str:
        return f"{self.format} {self.op} {self.variant}".strip()

    @property
    def operand_bits(self) -> int:
        return self.parameters["IntegerBits"] if self.op == "from_integer" else width(self.format)

    def all_parameters(self) -> dict[str, int]:
        exponent, fraction = FORMATS[self.format]
        common = {"ExponentBits": exponent, "FractionBits": fraction}
        return common | self.parameters | {"Lanes": self.lanes, "Latency": self.latency}


def default_latency(format_name: str, core: str) -> int:
    defaults = tomllib.loads((ROOT / "hw/operators/defaults.toml").read_text())
    return int(defaults["floats"][format_name][core]["latency"])


def arithmetic(name: str) -> Iterator[Cell]:
    bits = width(name)
    add, multiply = default_latency(name, "add"), default_latency(name, "multiply")
    yield Cell("add", name, add, 2, bits, "", {"Subtract": 0})
    yield Cell("add", name, add, 2, bits, "subtract", {"Subtract": 1})
    yield Cell("multiply", name, multiply, 2, bits)
    yield Cell("fma", name, multiply + add, 3, bits)
    yield Cell("divide", name, default_latency(name, "divide"), 2, bits)
    yield Cell("sqrt", name, default_latency(name, "sqrt"), 1, bits)


def comparisons(name: str) -> Iterator[Cell]:
    latency = default_latency(name, "compare")
    for mask in MASKS:
        yield Cell("compare", name, latency, 2, 1, f"{mask:04b}", {"Relations": mask})
        yield Cell("classify", name, latency, 1, 1, f"{mask:04b}", {"Classes": mask})
    for number, variant in enumerate(["minimum", "maximum", "minnum", "maxnum"]):
        parameters = {"Greater": number % 2, "SkipsNan": number // 2}
        yield Cell("extremum", name, latency, 2, width(name), variant, parameters)


def conversions(name: str) -> Iterator[Cell]:
    bits, latency = width(name), default_latency(name, "convert")
    for number, rounding in enumerate(ROUNDINGS):
        yield Cell("whole", name, latency, 1, bits, rounding, {"Rounding": number})
    for to, (exponent, fraction) in FORMATS.items():
        if width(to) == bits:
            continue
        wider = default_latency(max(name, to, key=width), "convert")
        for number, rounding in enumerate(ROUNDINGS if width(to) < bits else ROUNDINGS[:1]):
            target = {"ToExponentBits": exponent, "ToFractionBits": fraction, "Rounding": number}
            yield Cell("resize", name, wider, 1, width(to), f"{to} {rounding}", target)
    for size in (2, 16, 32, 64):
        yield Cell("to_integer", name, latency, 1, size, str(size), {"IntegerBits": size})
        for signed, letter in enumerate("ui"):
            parameters = {"IntegerBits": size, "Signed": signed}
            yield Cell("from_integer", name, latency, 1, bits, f"{letter}{size}", parameters)


def every_cell() -> list[Cell]:
    """At the default latencies."""
    groups = (arithmetic, comparisons, conversions)
    return [cell for name in FORMATS for group in groups for cell in group(name)]


def retimed_cells() -> list[Cell]:
    """One of each op with a single register, and with more registers than steps in three lanes."""
    one_of_each = {cell.op: cell for cell in every_cell() if cell.format == "bf16"}
    return [
        replace(cell, latency=latency, lanes=lanes, variant=f"{cell.variant} in {latency}".strip())
        for cell in one_of_each.values()
        for latency, lanes in ((1, 1), (17, 3))
    ]
