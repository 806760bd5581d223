"""Writes small linalg programs."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    element: str

    @property
    def type(self) -> str:
        return f"tensor<{'x'.join([*map(str, self.shape), self.element])}>"


def listed(tensors: Sequence[Tensor]) -> str:
    return ", ".join(t.name for t in tensors) + " : " + ", ".join(t.type for t in tensors)


class Program:
    def __init__(self) -> None:
        self.arguments: list[Tensor] = []
        self.lines: list[str] = []
        self.random = random.Random(1)

    def argument(self, element: str, *shape: int) -> Tensor:
        self.arguments.append(Tensor(f"%arg{len(self.arguments)}", shape, element))
        return self.arguments[-1]

    def add(self, op: str, shape: Sequence[int], element: str) -> Tensor:
        """The op's text ends with the result's type."""
        result = Tensor(f"%t{len(self.lines)}", tuple(shape), element)
        self.lines.append(f"{result.name} = {op} {result.type}")
        return result

    def weights(self, *shape: int) -> Tensor:
        data = self.random.randbytes(prod(shape)).hex()
        return self.add(f'arith.constant dense<"0x{data}"> :', shape, "i8")

    def reshape(self, tensor: Tensor, *shape: int) -> Tensor:
        def groups(rank: int) -> str:
            return f"[{list(range(rank))}]"

        collapse = f"tensor.collapse_shape {tensor.name} {groups(len(tensor.shape))}"
        flat = self.add(f"{collapse} : {tensor.type} into", [prod(shape)], tensor.element)
        expand = f"tensor.expand_shape {flat.name} {groups(len(shape))} output_shape {list(shape)}"
        return self.add(f"{expand} : {flat.type} into", shape, tensor.element)

    def generic(
        self, maps: str, inputs: Sequence[Tensor], shape: Sequence[int], element: str, body: str
    ) -> Tensor:
        """`maps` is like `m, k; k, n -> m, n`, and loops that the result lacks are reductions.

        The body's ops are separated by semicolons. They read %a, %b and so on, and %sum, which
        starts at zero. The last one makes %r.
        """
        reads, write = maps.split(" -> ")
        loops = list(dict.fromkeys(filter(str.isalpha, write + reads)))
        kinds = ", ".join('"parallel"' if loop in write else '"reduction"' for loop in loops)
        affine = ", ".join(
            f"affine_map<({', '.join(loops)}) -> ({indices})>"
            for indices in [*reads.split("; "), write]
        )
        start = self.add("tensor.empty() :", shape, element)
        if "reduction" in kinds:
            zero = f"%zero{len(self.lines)}"
            value = "0.0" if "f" in element else "0"
            self.lines.append(f"{zero} = arith.constant {value} : {element}")
            fill = f"linalg.fill ins({zero} : {element}) outs({listed([start])}) ->"
            start = self.add(fill, shape, element)
        names = [f"%{letter}: {t.element}" for letter, t in zip("abc", inputs, strict=False)]
        ops = "\n".join(op.strip() for op in body.split(";"))
        return self.add(
            f"linalg.generic {{indexing_maps = [{affine}], iterator_types = [{kinds}]}} "
            f"ins({listed(inputs)}) outs({listed([start])}) {{\n"
            f"^bb0({', '.join(names)}, %sum: {element}):\n{ops}\n"
            f"linalg.yield %r : {element}\n}} ->",
            shape,
            element,
        )

    def text(self, *results: Tensor) -> str:
        arguments = ", ".join(f"{t.name}: {t.type}" for t in self.arguments)
        header = f"func.func @main({arguments}) -> ({', '.join(t.type for t in results)}) {{"
        return "\n".join([header, *self.lines, f"return {listed(results)}", "}", ""])
