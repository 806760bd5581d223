"""Takes torch-mlir's `torch` dialect to linalg on tensors, as text that MLIR 22 reads."""

import re
from collections.abc import Callable, Sequence

from torch_mlir import ir
from torch_mlir.passmanager import PassManager

from .guards import add_guards
from .origins import UNKNOWN, Origins
from .rewriting import body_of, nested_ops, ops_of
from .simplify import simplify
from .tm_tensor import expand_tm_tensor
from .torch_mlir_opt import entry_of, run_passes

FROM_FX = "func.func(torch-match-quantized-custom-ops),torchdynamo-export-to-torch-backend-pipeline"
FROM_ONNX = "torch-onnx-to-torch-backend-pipeline"

_DIALECTS = {
    "affine",
    "arith",
    "bufferization",
    "cf",
    "func",
    "index",
    "linalg",
    "math",
    "scf",
    "tensor",
    "ub",
}
_FOREIGN_DIALECTS = {
    "complex": "complex numbers are not supported",
    "ml_program": "it draws random numbers, so no output can be expected of it",
}


def to_linalg(
    module: ir.Module,
    weight_names: Sequence[str],
    front: str,
    guarded: bool = False,
    finish: Callable[[ir.Operation], None] | None = None,
) -> str:
    """Lowers `module`, and overwrites its locations. `front` lists the first passes to run.

    The last arguments of the module's public function are the weights. Their values never enter
    the IR: each becomes a `dense_resource` of its name. Ops carry the locations of
    `Origin.location`, or only a layer's name. `guarded` is for a whole program: see `add_guards`.
    """
    origins = Origins(module.operation)
    text = run_passes(
        module.operation, f"{front},torch-backend-to-linalg-on-tensors-backend-pipeline", origins
    )
    with ir.Context() as context, ir.Location.unknown():
        context.allow_unregistered_dialects = True
        context.enable_multithreading(False)
        lowered = ir.Module.parse(text)
        entry = entry_of(lowered.operation)
        expand_tm_tensor(entry)
        simplify(entry)
        PassManager.parse("builtin.module(canonicalize,cse)").run(lowered.operation)
        entry = entry_of(lowered.operation)
        _refuse_foreign_ops(entry, origins)
        _bind_weights(entry, weight_names)
        if guarded:
            add_guards(entry)
        _name_layers(entry, origins)
        if finish:
            finish(entry)
        return print_function(entry)


def _refuse_foreign_ops(entry: ir.Operation, origins: Origins) -> None:
    for op in nested_ops(entry):
        dialect = op.name.partition(".")[0]
        if dialect not in _DIALECTS:
            reason = _FOREIGN_DIALECTS.get(
                dialect, f"torch-mlir turns it into {op.name}, which is not supported"
            )
            raise (origins.of(op) or UNKNOWN).error(reason)


def _bind_weights(entry: ir.Operation, names: Sequence[str]) -> None:
    """Turns the last arguments into constants, each just before the op that first reads it."""
    block = body_of(entry)
    inputs = len(block.arguments) - len(names)
    unbound = dict(zip(list(block.arguments)[inputs:], names, strict=True))
    for op in ops_of(entry):
        for operand in [operand for reader in (op, *nested_ops(op)) for operand in reader.operands]:
            if operand in unbound:
                key = ir.StringAttr.get(unbound.pop(operand))
                value = ir.Attribute.parse(f"dense_resource<{key}> : {operand.type}")
                constant = ir.Operation.create(
                    "arith.constant",
                    [operand.type],
                    attributes={"value": value},
                    ip=ir.InsertionPoint(op),
                )
                operand.replace_all_uses_with(constant.result)
    for position in reversed(range(inputs, len(block.arguments))):
        block.erase_argument(position)

    results = entry.attributes["function_type"].value.results
    for name in [name for name in entry.attributes if name != "sym_name"]:
        del entry.attributes[name]
    entry.attributes["sym_name"] = ir.StringAttr.get("main")
    entry.attributes["function_type"] = ir.TypeAttr.get(
        ir.FunctionType.get(list(block.arguments.types), results)
    )


def _name_layers(entry: ir.Operation, origins: Origins) -> None:
    """An op of no known origin, such as a constant, takes the name of its first reader."""
    first_reader: dict[ir.Value, str] = {}
    for op in reversed(ops_of(entry)):
        origin = origins.of(op)
        readers = (first_reader[result] for result in op.results if result in first_reader)
        layer = origin.layer if origin else next(readers, UNKNOWN.layer)
        for inner in (op, *nested_ops(op)):
            first_reader.update(dict.fromkeys(inner.operands, layer))
        op.location = ir.Location.name(layer)


def _forget_places(op: ir.Operation, keeps_own: bool = False) -> None:
    unknown = ir.Location.unknown()
    if not keeps_own:
        op.location = unknown
    for region in op.regions:
        for block in region.blocks:
            for argument in block.arguments:
                argument.set_location(unknown)


def print_function(entry: ir.Operation) -> str:
    """Only the function's own ops keep a location, which is their layer."""
    entry.verify()
    _forget_places(entry)
    for op in ops_of(entry):
        _forget_places(op, keeps_own=True)
        for inner in nested_ops(op):
            _forget_places(inner)
    text = entry.get_asm(enable_debug_info=True, use_local_scope=True)
    # Where no location is written, the parser gives the place in the file. Strings are skipped.
    return re.sub(r'("(?:[^"\\]|\\.)*")| loc\(unknown\)', lambda found: found[1] or "", text) + "\n"
