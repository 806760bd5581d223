"""Has torch-mlir lower its steps, as one function. What the other steps give them are its
arguments.
"""

import re
import struct
from collections.abc import Sequence
from typing import Any

from torch_mlir import ir

from ...errors import UnsupportedError
from .. import lowering
from ..rewriting import commas, tensor_type
from . import schemas
from .elements import is_integer, literal, mlir_type
from .graph import Step, Value

# Every shape is known already, and refining them takes most of torch-mlir's time on a small model.
_WITHOUT_REFINING = (
    "func.func(convert-torch-onnx-to-torch,canonicalize,torch-decompose-complex-ops,canonicalize)"
)
_MOST_INLINE = 16


def is_inline(value: Value) -> bool:
    return value.constant is not None and value.size <= _MOST_INLINE


def quoted(text: str) -> str:
    return str(ir.StringAttr.get(text))


def _element(value: Value) -> str:
    return ("s" if is_integer(value.dtype) else "") + mlir_type(value.dtype)


def _type(value: Value | None) -> str:
    return (
        f"!torch.vtensor<[{','.join(map(str, value.shape))}],{_element(value)}>"
        if value
        else "!torch.none"
    )


def _attribute(value: Any) -> str:
    if isinstance(value, list):
        return f"[{commas(map(_attribute, value))}]"
    if isinstance(value, float):
        return f"0x{struct.pack('>f', value).hex()} : f32"
    return quoted(value) if isinstance(value, str) else f"{int(value)} : si64"


def _function(steps: Sequence[Step], arguments: Sequence[Value], results: Sequence[Value]) -> str:
    names: dict[Value | None, str] = {None: "%none"} | {
        value: f"%a{n}" for n, value in enumerate(arguments)
    }
    lines = ["%none = torch.constant.none"]
    for step in steps:
        assert step.node
        for value in [*step.inputs, *step.outputs]:
            if value not in names:
                names[value] = f"%v{len(names)}"
                if value.constant is not None:
                    elements = (
                        f"{literal(value.constant)} : {tensor_type(value.shape, _element(value))}"
                    )
                    lines.append(
                        f"{names[value]} = torch.vtensor.literal({elements}) : {_type(value)}"
                    )
        chosen = schemas.chosen_attributes(step.node).items()
        lines.append(
            f"{commas(names[value] for value in step.outputs)} = torch.operator "
            f'"onnx.{step.node.op}"'
            f"({commas(names[value] for value in step.node.inputs)}) "
            f"{{{commas(f'torch.onnx.{name} = {_attribute(value)}' for name, value in chosen)}}} "
            f": ({commas(map(_type, step.node.inputs))}) -> ({commas(map(_type, step.outputs))}) "
            f"{step.origin.location(ir.Context.current)}"
        )
    body = "\n".join(
        [
            *lines,
            f"return {commas(names[value] for value in results)} : {commas(map(_type, results))}",
        ]
    )
    return f"""func.func @main({commas(f"{names[value]}: {_type(value)}" for value in arguments)})
        -> ({commas(map(_type, results))})
        attributes {{torch.onnx_meta.opset_version = {schemas.NEWEST} : si64}} {{
        {body}\n}}"""


def lower(steps: Sequence[Step], arguments: Sequence[Value], results: Sequence[Value]) -> str:
    """Needs a current context that has torch's dialect."""
    function = _function(steps, arguments, results)
    try:
        text = lowering.to_linalg(ir.Module.parse(function), [], _WITHOUT_REFINING)
        if not re.search(r"tensor<[\dx]*\?", text):
            return text
    except UnsupportedError:
        pass
    return lowering.to_linalg(ir.Module.parse(function), [], lowering.FROM_ONNX)
