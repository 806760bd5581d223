"""Makes one program of the steps."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect

from ..case_folder import Array
from ..guards import add_guards
from ..lowering import print_function
from ..origins import Origin
from ..rewriting import body_of, commas, nested_ops, ops_of
from . import torch_steps
from .elements import is_float, is_uniform, literal, stored
from .graph import Step, Value, upstream
from .linalg import Body, type_of
from .torch_steps import is_inline, quoted


def require_value(argument: Value, expected: Array) -> Step:
    """A step that stops the program unless the input has that value."""
    body = Body()
    same = body.number(1, "i1")
    for position in np.ndindex(expected.shape):
        element = body.read(argument, [body.number(each, "index") for each in position])
        same = body(
            "andi",
            same,
            body.compare(
                "oeq" if is_float(argument.dtype) else "eq", element, expected[position].item()
            ),
        )
    message = (
        f"the model was imported for {argument.name} = {expected.tolist()}, which decides a shape"
    )
    with ir.Context():
        return Step(
            Origin(argument.name, argument.name),
            body.tables,
            [],
            ops=[*body.lines, f"cf.assert {same.name}, {quoted(message)}"],
        )


class _Writer:
    """Writes the steps that are MLIR already, and the constants."""

    def __init__(self, arguments: Sequence[Value]) -> None:
        self.names = {value: f"%arg{n}" for n, value in enumerate(arguments)}
        self.lines: list[str] = []
        self.weights: dict[str, Array] = {}

    def define(self, value: Value) -> str:
        return self.names.setdefault(value, f"%v{len(self.names)}")

    def read(self, value: Value, layer: str) -> str:
        if value not in self.names and value.constant is not None:
            line = (
                f"{self.define(value)} = arith.constant {self._elements(value, layer)} : "
                f"{type_of(value)}"
            )
            self.lines.append(f"{line} loc({quoted(layer)})")
        return self.names[value]

    def _elements(self, value: Value, layer: str) -> str:
        if is_inline(value) or is_uniform(value.known()):
            return literal(value.known())
        stem = key = value.name or f"{layer}.constant"
        while key in self.weights or key == "__metadata__":
            key = f"{stem}.{len(self.weights)}" if key == stem else key + "_"
        array = stored(value.known())
        self.weights[key] = array.view(np.uint8) if array.dtype == "V1" else array
        return f"dense_resource<{quoted(key)}>"

    def write(self, step: Step) -> None:
        layer = step.origin.layer
        names = {f"%in{n}": self.read(value, layer) for n, value in enumerate(step.inputs)}
        if step.outputs:
            names["%out"] = self.define(step.outputs[0])
        suffix = f"_{len(self.lines)}"
        for op in step.ops:
            # Strings are matched to be skipped.
            text = re.sub(
                r'"[^"]*"|(%\w+)',
                lambda found: names.get(found[0], found[0] + suffix if found[1] else found[0]),
                op,
            )
            self.lines.append(f"{text} loc({quoted(layer)})")


def assemble(
    steps: Sequence[Step], arguments: Sequence[Value], results: Sequence[Value]
) -> tuple[str, dict[str, Array]]:
    """The program's text and its weights."""
    needed = upstream(results)
    steps = [step for step in steps if not step.outputs or not needed.isdisjoint(step.outputs)]
    theirs, ours = [step for step in steps if step.node], [step for step in steps if not step.node]
    given = {
        x: step
        for step in reversed(theirs)
        for x in step.inputs
        if not is_inline(x) and not (x.step and x.step.node)
    }
    read = [*results, *(x for step in ours for x in step.inputs)]
    taken = list(dict.fromkeys(x for x in read if x.step and x.step.node))

    with ir.Context() as context, ir.Location.unknown():
        context.allow_unregistered_dialects = True
        context.enable_multithreading(False)
        torch_dialect.register_dialect(context)
        # Two placeholders stand for the two sides of torch-mlir's function.
        writer = _Writer(arguments)
        if theirs:
            writer.lines.append(
                f'{commas(map(writer.define, taken))} = "cut.results"() : () -> '
                f"({commas(map(type_of, taken))})"
            )
        for step in ours:
            writer.write(step)
        returned = commas([writer.read(x, x.name or "main") for x in results])
        if theirs:
            names = commas([writer.read(x, step.origin.layer) for x, step in given.items()])
            writer.lines.append(f'"cut.arguments"({names}) : ({commas(map(type_of, given))}) -> ()')
        types = commas(map(type_of, results))
        signature = (
            f"({commas(f'{writer.names[x]}: {type_of(x)}' for x in arguments)}) -> ({types})"
        )
        body = "\n".join([*writer.lines, f'return {returned} : {types} loc("main")'])
        module = ir.Module.parse(f"func.func @main{signature} {{\n{body}\n}}")
        function = ops_of(module.operation)[0]
        if theirs:
            lowered = ir.Module.parse(torch_steps.lower(theirs, list(given), taken))
            _merge(function, ops_of(lowered.operation)[0])
        add_guards(function)
        return print_function(function), writer.weights


def _merge(function: ir.Operation, lowered: ir.Operation) -> None:
    results, *own, arguments, end = ops_of(function)
    *steps, returned = ops_of(lowered)
    for argument, value in zip(body_of(lowered).arguments, arguments.operands, strict=True):
        argument.replace_all_uses_with(value)
    for result, value in zip(results.results, returned.operands, strict=True):
        result.replace_all_uses_with(value)
    for placeholder in (arguments, results, returned):
        placeholder.erase()
    for op in list(_in_order([*own, *steps])):
        op.move_before(end)


def _in_order(ops: Sequence[ir.Operation]) -> Iterator[ir.Operation]:
    """Each op after those that it reads, and as late as that allows."""
    waiting = {result: op for op in ops for result in op.results}
    last = [
        op
        for op in ops
        if not any(use.owner.name != "func.return" for result in op.results for use in result.uses)
    ]
    pending = [(op, False) for op in reversed(last)]
    done: set[ir.Operation] = set()
    while pending:
        op, is_ready = pending.pop()
        if op in done:
            continue
        if is_ready:
            done.add(op)
            yield op
            continue
        operands = [operand for reader in (op, *nested_ops(op)) for operand in reader.operands]
        pending += [
            (op, True),
            *((waiting[each], False) for each in reversed(operands) if each in waiting),
        ]
