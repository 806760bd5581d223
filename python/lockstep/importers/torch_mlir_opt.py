"""Runs torch-mlir's passes in a process of their own, since they crash on some ops."""

import re
import subprocess
from bisect import bisect_left
from pathlib import Path

from torch_mlir import _mlir_libs, ir

from ..errors import UnsupportedError
from .origins import UNKNOWN, Origins
from .rewriting import ops_of

_TOOL = Path(_mlir_libs.__file__).with_name("torch-mlir-opt")


def run_passes(module: ir.Operation, passes: str, origins: Origins) -> str:
    """Returns the new module in generic form, or raises an error that names the op at fault."""
    finished = _run(module, passes)
    if finished.returncode != 0:
        raise _explain(finished, module, passes, origins)
    return finished.stdout


def entry_of(module: ir.Operation) -> ir.Operation:
    return next(
        op
        for op in ops_of(module)
        if op.name == "func.func" and "sym_visibility" not in op.attributes
    )


def _run(module: ir.Operation, passes: str) -> subprocess.CompletedProcess[str]:
    flags = [
        "--mlir-print-op-generic",
        "--mlir-print-debuginfo",
        "--mlir-print-op-on-diagnostic=false",
    ]
    return subprocess.run(
        [_TOOL, f"--pass-pipeline=builtin.module({passes})", "--mlir-disable-threading", *flags],
        input=module.get_asm(enable_debug_info=True, print_generic_op_form=True),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )


def _explain(
    failed: subprocess.CompletedProcess[str], module: ir.Operation, passes: str, origins: Origins
) -> UnsupportedError:
    diagnostic = re.search(r"^(.*?)error: (.*)", failed.stderr, re.MULTILINE)
    origin = origins.in_text(diagnostic[0]) if diagnostic else None
    origin = origin or origins.of(_first_failing_op(module, passes)) or UNKNOWN
    if diagnostic is None:
        return origin.error("torch-mlir crashes on it")
    if "failed to legalize" in diagnostic[2]:
        return origin.error("torch-mlir has no lowering for it with these arguments")
    return origin.error(f"torch-mlir says: {diagnostic[2][:300]}")


def _first_failing_op(module: ir.Operation, passes: str) -> ir.Operation:
    ops = ops_of(entry_of(module))
    position = bisect_left(
        range(len(ops) - 1),
        True,
        key=lambda last: _run(_up_to(module, last), passes).returncode != 0,
    )
    return ops[position]


def _up_to(module: ir.Operation, last: int) -> ir.Operation:
    """A copy whose entry ends after that op, and returns every tensor that would be dead."""
    copy = module.clone(ip=False).operation
    entry = entry_of(copy)
    ops = ops_of(entry)
    for op in reversed(ops[last + 1 :]):
        op.erase()
    results = [
        result
        for op in ops[: last + 1]
        for result in op.results
        if str(result.type).startswith("!torch.vtensor") and not any(result.uses)
    ]
    with module.context, ir.Location.unknown():
        block = entry.regions[0].blocks[0]
        ir.Operation.create("func.return", operands=results, ip=ir.InsertionPoint(block))
        signature = ir.FunctionType.get(
            list(block.arguments.types), [result.type for result in results]
        )
        entry.attributes["function_type"] = ir.TypeAttr.get(signature)
    return copy
