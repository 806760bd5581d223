"""Writes a GPT-2 block in 8-bit integers, with its weights as arguments.

The scales are arbitrary: the block has a model's shapes and operators, and no trained values.
"""

import argparse
import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    element: str

    @property
    def type(self) -> str:
        return f"tensor<{'x'.join(map(str, self.shape))}x{self.element}>"


class Body:
    """The scalar ops of one generic, all in 32 bits."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, text: str) -> str:
        self.lines.append(f"    %v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def op(self, name: str, *operands: str | int) -> str:
        values = [
            self.add(f"arith.constant {each} : i32") if isinstance(each, int) else each
            for each in operands
        ]
        return self.add(f"arith.{name} {', '.join(values)} : i32")

    def wide(self, value: str) -> str:
        return self.add(f"arith.extsi {value} : i8 to i32")

    def narrow(self, value: str, shift: int = 0) -> str:
        shifted = self.op("shrsi", value, shift) if shift else value
        clamped = self.op("minsi", self.op("maxsi", shifted, -128), 127)
        return self.add(f"arith.trunci {clamped} : i32 to i8")


class Block:
    def __init__(self) -> None:
        self.arguments: list[Tensor] = []
        self.lines: list[str] = []

    def argument(self, name: str, shape: tuple[int, ...], element: str = "i8") -> Tensor:
        self.arguments.append(Tensor(f"%{name}", shape, element))
        return self.arguments[-1]

    def define(self, shape: Sequence[int], element: str, text: str, layer: str = "") -> Tensor:
        """`TYPE` in the text stands for the result's type."""
        result = Tensor(f"%t{len(self.lines)}", tuple(shape), element)
        place = f' loc("{layer}")' if layer else ""
        self.lines.append(f"  {result.name} = {text.replace('TYPE', result.type)}{place}")
        return result

    def generic(
        self,
        layer: str,
        spec: str,
        inputs: Sequence[Tensor],
        body: Body,
        element: str,
        start: int | None = None,
    ) -> Tensor:
        """`spec` is as einsum's. The body reads %x0, %x1... and %out, and yields its last value."""
        sources, target = spec.split("->")
        extents: dict[str, int] = {}
        for letters, tensor in zip(sources.split(","), inputs, strict=True):
            extents.update(zip(letters, tensor.shape, strict=True))
        loops = list(target) + [letter for letter in extents if letter not in target]
        maps = ", ".join(
            f"affine_map<({', '.join(loops)}) -> ({', '.join(letters)})>"
            for letters in [*sources.split(","), target]
        )
        kinds = ", ".join('"parallel"' if loop in target else '"reduction"' for loop in loops)
        shape = [extents[letter] for letter in target]
        empty = "tensor.empty()" if start is None else f"arith.constant dense<{start}>"
        init = self.define(shape, element, f"{empty} : TYPE")
        elements = [f"%x{number}: {tensor.element}" for number, tensor in enumerate(inputs)]
        text = [
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}",
            f"      ins({', '.join(t.name for t in inputs)} : {', '.join(t.type for t in inputs)})"
            f" outs({init.name} : TYPE) {{",
            f"  ^bb0({', '.join(elements)}, %out: {element}):",
            *body.lines,
            f"    linalg.yield %v{len(body.lines) - 1} : {element}",
            "  } -> TYPE",
        ]
        return self.define(shape, element, "\n".join(text), layer)

    def product(self, layer: str, spec: str, left: Tensor, right: Tensor) -> Tensor:
        body = Body()
        body.op("addi", "%out", body.op("muli", body.wide("%x0"), body.wide("%x1")))
        return self.generic(layer, spec, [left, right], body, "i32", start=0)

    def rescale(self, layer: str, sums: Tensor, shift: int) -> Tensor:
        body = Body()
        body.narrow("%x0", shift)
        letters = "abc"[: len(sums.shape)]
        return self.generic(f"{layer}.scale", f"{letters}->{letters}", [sums], body, "i8")

    def linear(self, layer: str, x: Tensor, outputs: int) -> Tensor:
        weight = self.argument(f"{layer}.weight", (x.shape[1], outputs))
        bias = self.argument(f"{layer}.bias", (outputs,), "i32")
        sums = self.product(layer, "tk,kn->tn", x, weight)
        body = Body()
        body.narrow(body.op("addi", "%x0", "%x1"), 6 + x.shape[1].bit_length() // 2)
        return self.generic(f"{layer}.scale", "tn,n->tn", [sums, bias], body, "i8")

    def norm(self, layer: str, x: Tensor) -> Tensor:
        width = x.shape[1]
        gain = self.argument(f"{layer}.weight", (width,))
        bias = self.argument(f"{layer}.bias", (width,))
        body = Body()
        body.op("addi", "%out", body.wide("%x0"))
        total = self.generic(f"{layer}.sum", "tn->t", [x], body, "i32", start=0)
        body = Body()
        body.op("divsi", "%x0", width)
        mean = self.generic(f"{layer}.mean", "t->t", [total], body, "i32")
        body = Body()
        body.op("subi", body.wide("%x0"), "%x1")
        centered = self.generic(f"{layer}.center", "tn,t->tn", [x, mean], body, "i32")
        body = Body()
        body.op("addi", "%out", body.op("muli", "%x0", "%x0"))
        squares = self.generic(f"{layer}.squares", "tn->t", [centered], body, "i32", start=0)
        body = Body()
        variance = body.op("divsi", "%x0", width)
        root = body.op("addi", body.op("shrsi", variance, 6), 16)
        for _ in range(3):  # Newton's method.
            root = body.op("shrsi", body.op("addi", root, body.op("divsi", variance, root)), 1)
        deviation = self.generic(f"{layer}.root", "t->t", [squares], body, "i32")
        body = Body()
        scaled = body.op("divsi", body.op("muli", "%x0", body.wide("%x2")), "%x1")
        body.narrow(body.op("addi", scaled, body.wide("%x3")), 1)
        return self.generic(layer, "tn,t,n,n->tn", [centered, deviation, gain, bias], body, "i8")

    def softmax(self, layer: str, scores: Tensor) -> Tensor:
        body = Body()
        body.op("maxsi", "%out", body.wide("%x0"))
        top = self.generic(f"{layer}.max", "hts->ht", [scores], body, "i32", start=-128)
        body = Body()
        below = body.op("shrsi", body.op("subi", "%x1", body.wide("%x0")), 3)
        body.op("shrsi", 4096, body.op("minsi", below, 31))
        powers = self.generic(f"{layer}.exp", "hts,ht->hts", [scores, top], body, "i32")
        body = Body()
        body.op("addi", "%out", "%x0")
        total = self.generic(f"{layer}.sum", "hts->ht", [powers], body, "i32", start=0)
        body = Body()
        body.narrow(body.op("divsi", body.op("shli", "%x0", 7), "%x1"))
        return self.generic(layer, "hts,ht->hts", [powers, total], body, "i8")

    def attention(self, x: Tensor, heads: int) -> Tensor:
        tokens, width = x.shape
        joint = self.linear("attn.qkv", x, 3 * width)
        parts = []
        for number in range(3):
            box = f"[0, {number * width}] [{tokens}, {width}] [1, 1]"
            text = f"tensor.extract_slice {joint.name}{box} : {joint.type} to TYPE"
            part = self.define(x.shape, "i8", text)
            shape = [tokens, heads, width // heads]
            text = f"tensor.expand_shape {part.name} [[0], [1, 2]] output_shape {shape}"
            parts.append(self.define(shape, "i8", f"{text} : {part.type} into TYPE"))
        query, key, value = parts
        scores = self.product("attn.scores", "thd,shd->hts", query, key)
        weights = self.softmax("attn.softmax", self.rescale("attn.scores", scores, 9))
        mixed = self.rescale(
            "attn.mix", self.product("attn.mix", "hts,shd->thd", weights, value), 7
        )
        text = f"tensor.collapse_shape {mixed.name} [[0], [1, 2]] : {mixed.type} into TYPE"
        return self.linear("attn.proj", self.define(x.shape, "i8", text), width)

    def gelu(self, x: Tensor) -> Tensor:
        levels = [(bits - 256 * (bits > 127)) / 32 for bits in range(256)]
        values = [round(16 * level * (1 + math.erf(level / math.sqrt(2)))) for level in levels]
        table = self.define([256], "i8", f"arith.constant dense<{values}> : TYPE")
        body = Body()
        index = body.add("arith.index_castui %x0 : i8 to index")
        body.add(f"tensor.extract {table.name}[{index}] : {table.type}")
        return self.generic("mlp.gelu", "tn->tn", [x], body, "i8")

    def add(self, layer: str, x: Tensor, y: Tensor) -> Tensor:
        body = Body()
        body.narrow(body.op("addi", body.wide("%x0"), body.wide("%x1")))
        return self.generic(layer, "tn,tn->tn", [x, y], body, "i8")


def write_block(tokens: int, width: int, heads: int, hidden: int) -> str:
    block = Block()
    x = block.argument("x", (tokens, width))
    x = block.add("attn.add", x, block.attention(block.norm("ln_1", x), heads))
    inner = block.gelu(block.linear("mlp.fc", block.norm("ln_2", x), hidden))
    x = block.add("mlp.add", x, block.linear("mlp.proj", inner, width))
    arguments = ", ".join(f"{each.name}: {each.type}" for each in block.arguments)
    head = f"func.func @main({arguments}) -> {x.type} {{"
    return "\n".join([head, *block.lines, f"  return {x.name} : {x.type}", "}"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, default in {"tokens": 64, "width": 1024, "heads": 16, "hidden": 4096}.items():
        parser.add_argument(f"--{flag}", type=int, default=default)
    print(write_block(**vars(parser.parse_args())))
