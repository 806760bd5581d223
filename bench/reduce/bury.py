"""Buries a case's `main` in a larger program that has the same fault."""

import random
import re
from dataclasses import dataclass, field

# How the case's own ops sit among the others.
WAYS = ["around", "between", "called", "nested", "inside"]
HARMLESS_PASSES = ["symbol-dce", "func.func(loop-invariant-code-motion)", "strip-debuginfo"]


@dataclass(frozen=True)
class Value:
    name: str
    type: str

    @property
    def is_buffer(self) -> bool:
        return self.type.startswith("memref")

    @property
    def shape(self) -> list[int]:
        return [int(extent) for extent in re.findall(r"(\d+)x", self.type)]

    @property
    def element(self) -> str:
        return self.type[:-1].split("x")[-1]


@dataclass
class Program:
    """A case's text, taken apart around `main`."""

    before: str
    arguments: list[Value]
    body: list[str]
    results: list[Value]
    after: str

    @staticmethod
    def parse(text: str) -> "Program":
        found = re.search(
            r"func\.func @main\((.*?)\)[^\n]*\{\n(.*?)\n  return(.*?)\n\}", text, re.S
        )
        assert found, "the case needs a function 'main' of one block"
        arguments = [Value(*pair) for pair in re.findall(r"(%\w+): (\w+<.*?>)", found[1])]
        names, _, types = found[3].partition(":")
        results = list(map(Value, re.findall(r"%\w+", names), re.findall(r"\w+<.*?>", types)))
        return Program(text[: found.start()], arguments, [found[2]], results, text[found.end() :])

    def function(self, heading: str) -> str:
        arguments = ", ".join(f"{value.name}: {value.type}" for value in self.arguments)
        names = ", ".join(value.name for value in self.results)
        types = ", ".join(value.type for value in self.results)
        ending = f"  return {names} : {types}" if self.results else "  return"
        return "\n".join([f"{heading}({arguments}) -> ({types}) {{", *self.body, ending, "}"])


@dataclass
class Filler:
    """Writes ops that lose no information, so that a wrong value stays wrong behind them."""

    rng: random.Random
    lines: list[str] = field(default_factory=list)
    names: int = 0

    def fresh(self) -> str:
        self.names += 1
        return f"%n{self.names}"

    def emit(self, op: str) -> str:
        name = self.fresh()
        self.lines.append(f"  {name} = {op}")
        return name

    def scalars(self, name: str, element: str) -> str:
        for _ in range(self.rng.randint(1, 2)):
            number = self.rng.randint(1, 9)
            floats = element.startswith("f")
            constant = self.emit(
                f"arith.constant {float(number) if floats else number} : {element}"
            )
            op = self.rng.choice(["addf", "subf"] if floats else ["addi", "subi", "xori"])
            name = self.emit(f"arith.{op} {constant}, {name} : {element}")
        return name

    def generic(self, value: Value) -> Value:
        loops = ", ".join(f"d{axis}" for axis in range(len(value.shape)))
        maps = ", ".join([f"affine_map<({loops}) -> ({loops})>"] * 2)
        kinds = ", ".join(['"parallel"'] * len(value.shape))
        empty = self.emit(f"tensor.empty() : {value.type}")
        result = self.emit(
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
            f" ins({value.name} : {value.type}) outs({empty} : {value.type}) {{"
        )
        cell = self.fresh()
        self.lines.append(f"  ^bb0({cell}: {value.element}, {self.fresh()}: {value.element}):")
        self.lines.append(f"  linalg.yield {self.scalars(cell, value.element)} : {value.element}")
        self.lines.append(f"  }} -> {value.type}")
        return Value(result, value.type)

    def doubled(self, value: Value) -> Value:
        empty = self.emit(f"tensor.empty() : {value.type}")
        operands = f"{value.name}, {value.name} : {value.type}, {value.type}"
        op = f"linalg.add ins({operands}) outs({empty} : {value.type}) -> {value.type}"
        return Value(self.emit(op), value.type)

    def transposed_twice(self, value: Value) -> Value:
        order = list(reversed(range(len(value.shape))))
        for _ in range(2):
            extents = "x".join(map(str, reversed(value.shape)))
            turned = f"tensor<{extents}x{value.element}>"
            empty = self.emit(f"tensor.empty() : {turned}")
            op = f"linalg.transpose ins({value.name} : {value.type}) outs({empty} : {turned})"
            value = Value(self.emit(f"{op} permutation = {order}"), turned)
        return value

    def loops(self, source: Value, target: Value) -> Value:
        counters = [self.fresh() for _ in source.shape]
        for counter, extent in zip(counters, source.shape, strict=True):
            self.lines.append(f"  affine.for {counter} = 0 to {extent} {{")
        place = f"[{', '.join(counters)}] : {source.type}"
        cell = self.scalars(self.emit(f"affine.load {source.name}{place}"), source.element)
        self.lines.append(f"  affine.store {cell}, {target.name}{place}")
        self.lines += ["  }"] * len(counters)
        return target

    def step(self, value: Value) -> Value:
        if not value.is_buffer:
            doubling = [self.doubled] if value.element.startswith("f") else []
            return self.rng.choice([self.generic] * 3 + [self.transposed_twice] + doubling)(value)
        if self.rng.random() < 0.3:
            return self.loops(value, value)
        target = Value(self.emit(f"memref.alloc() : {value.type}"), value.type)
        if self.rng.random() < 0.7:
            return self.loops(value, target)
        self.lines.append(
            f"  memref.copy {value.name}, {target.name} : {value.type} to {value.type}"
        )
        return target

    def chain(self, value: Value, length: int) -> Value:
        for _ in range(length):
            value = self.step(value)
        return value

    def unrelated(self, whole: Program, length: int) -> None:
        """Adds a chain from a new argument to a new output."""
        if length == 0:
            return
        kind = self.rng.choice(["tensor", "memref"]) if whole.arguments[0].is_buffer else "tensor"
        shape = "".join(f"{self.rng.randint(3, 9)}x" for _ in range(self.rng.randint(1, 2)))
        start = Value(self.fresh(), f"{kind}<{shape}{self.rng.choice(['f32', 'i32', 'i8'])}>")
        whole.arguments.append(start)
        end = self.chain(start, length)
        if end.is_buffer:
            self.loops(end, start)
        else:
            whole.results.append(end)


def thicken(body: str, length: int, filler: Filler) -> str:
    """Sends each value that the case stores or yields as an element through more arithmetic."""

    def lengthen(found: re.Match[str]) -> str:
        start, name = len(filler.lines), found[2]
        for _ in range(length):
            name = filler.scalars(name, found[4])
        added, filler.lines[start:] = filler.lines[start:], []
        return "\n".join([*added, f"  {found[1]} {name}{found[3]}"])

    return re.sub(
        r"(\w+\.store|linalg\.yield) (%[\w#]+)(.*([fi]\d+)>?)$", lengthen, body, flags=re.M
    )


def place_core(core: Program, fed: list[Value], way: str, filler: Filler) -> list[Value]:
    """Writes the case's own ops on the values `fed`, and gives their results."""
    types = ", ".join(value.type for value in core.results)
    names = [filler.fresh() for _ in core.results]
    assigned = f"{', '.join(names)} = " if names else ""
    results = [Value(name, value.type) for name, value in zip(names, core.results, strict=True)]
    if way == "called":
        operands = ", ".join(value.name for value in fed)
        given = ", ".join(value.type for value in fed)
        filler.lines.append(f"  {assigned}func.call @core({operands}) : ({given}) -> ({types})")
        return results

    body = "\n".join(core.body)
    for argument, value in zip(core.arguments, fed, strict=True):
        body = re.sub(rf"{argument.name}\b", value.name, body)
    if way != "nested":
        filler.lines.append(body)
        return core.results
    always = filler.emit("arith.cmpi eq, %any, %any : i32")
    yielded = f"{', '.join(value.name for value in core.results)} : {types}" if names else ""
    others = [
        filler.emit(f"arith.constant dense<1{'.0' * ('f' in v.element)}> : {v.type}")
        for v in core.results
    ]
    filler.lines += [f"  {assigned}scf.if {always} -> ({types}) {{", body, f"  scf.yield {yielded}"]
    otherwise = f"{', '.join(others)} : {types}" if names else ""
    filler.lines += ["  } else {", f"  scf.yield {otherwise}", "  }"]
    return results


def bury(text: str, way: str, length: int, seed: int, first: bool) -> str:
    """Each chain of added ops has `length` steps. With `first`, none comes before the case's."""
    core = Program.parse(text)
    filler = Filler(random.Random(seed))
    outer = [Value(filler.fresh(), value.type) for value in core.arguments]
    whole = Program(core.before, [*outer, Value("%any", "i32")], filler.lines, [], core.after)
    attached = 0 if way == "around" else length

    if way == "inside":
        core.body = [thicken(core.body[0], 8 * length, filler)]
    filler.unrelated(whole, 0 if first else length)
    fed = [filler.chain(value, 0 if first else attached) for value in outer]
    filler.unrelated(whole, 0 if first else length)
    for result in place_core(core, fed, way, filler):
        whole.results.append(filler.chain(result, attached))
    for argument, value in zip(outer, fed, strict=True):
        if value.is_buffer and attached:
            filler.loops(filler.chain(value, attached), argument)
    filler.unrelated(whole, length)

    helpers = [core.function("func.func private @core")] if way == "called" else []
    unused = Program("", [Value("%x", "tensor<4xi32>")], [], [], "")
    spare = Filler(filler.rng, unused.body)
    unused.results = [spare.chain(unused.arguments[0], 2)]
    functions = [
        *helpers,
        unused.function("func.func private @unused"),
        whole.function("func.func @main"),
    ]
    return core.before + "\n".join(functions) + core.after
