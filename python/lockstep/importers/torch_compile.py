"""Runs the graphs that `torch.compile` captures as compiled programs."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch._aot_autograd.utils import make_boxed_func
from torch._subclasses import FakeTensorMode
from torch.fx import GraphModule
from torch.nn.attention import SDPBackend, sdpa_kernel

import lockstep

from ..commands import native_target
from . import case_folder
from .torch_graph import import_graph
from .torch_values import check_tensor, tensors_in, to_numpy


def compile_with_autograd(
    graph: GraphModule, example_inputs: Sequence[object], options: Mapping[str, Any]
) -> Callable[..., Any]:
    """AOTAutograd takes care of updates in place and aliases, and gives the backward graph too."""

    def compile_functional(functional: GraphModule, _example_inputs: object) -> Any:
        run = _CompiledGraph(functional, options).run
        return make_boxed_func(torch.compiler.disable(run))  # type: ignore[no-untyped-call]

    # The fused attention kernel saves values for its backward pass that no decomposition gives.
    with sdpa_kernel(SDPBackend.MATH):
        return aot_autograd(fw_compiler=compile_functional)(graph, example_inputs)


class _CompiledGraph:
    """A graph, with a program for each set of shapes that it has been called with."""

    def __init__(self, graph: GraphModule, options: Mapping[str, Any]) -> None:
        self._graph = graph
        self._options = options
        self._programs: dict[tuple[object, ...], _FixedShapes] = {}

    def run(self, *arguments: object) -> list[object]:
        key = tuple(
            (each.dtype, each.shape) if isinstance(each, torch.Tensor) else repr(each)
            for each in arguments
        )
        if key not in self._programs:
            self._programs[key] = _FixedShapes(self._graph, arguments, self._options)
        return self._programs[key].run(arguments)


class _FixedShapes:
    """Parameters are arguments of the program, so that it cannot miss a change to one."""

    def __init__(
        self, graph: GraphModule, arguments: Sequence[object], options: Mapping[str, Any]
    ) -> None:
        flags = {"target": native_target(), **options}
        check = flags.pop("check", False)
        inputs = tensors_in(arguments)
        for position, tensor in enumerate(inputs):
            check_tensor(tensor, f"input {position} of the captured graph")
        imported = import_graph(graph, arguments)
        with FakeTensorMode(allow_non_fake_inputs=True) as mode:
            stand_ins = [
                mode.from_tensor(each) if isinstance(each, torch.Tensor) else each
                for each in arguments
            ]
            self._results = graph(*stand_ins)

        def write(folder: Path) -> None:
            examples = (inputs, tensors_in(graph(*arguments))) if check else ([], [])
            given, expected = ([to_numpy(tensor) for tensor in tensors] for tensors in examples)
            case_folder.write(folder, imported.program, imported.weights, given, expected)

        program = lockstep.Program.create(write)
        if check:
            _check(program, flags)
        self._compiled = lockstep.compile(program, **flags)

    def run(self, arguments: Sequence[object]) -> list[object]:
        computed = self._compiled(*(tensor.detach() for tensor in tensors_in(arguments)))
        outputs = iter(computed if isinstance(computed, tuple) else [computed])
        return [
            _laid_out_as(result, next(outputs)) if isinstance(result, torch.Tensor) else result
            for result in self._results
        ]


def _check(program: lockstep.Program, flags: Mapping[str, Any]) -> None:
    others = {name: value for name, value in flags.items() if name != "target"}
    report = lockstep.check(program, paths=[flags["target"]], **others)
    if report.verdict != "agree":
        raise lockstep.RunError(
            f"the check of a captured graph says:\n{report}", kind=report.verdict, report=report
        )


def _laid_out_as(model: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    """Gives `value` the strides and the signedness that PyTorch would have given it."""
    value = torch.as_tensor(value).view(model.dtype)
    if value.shape != model.shape:
        raise lockstep.InternalError(f"a result has the shape {value.shape}, not {model.shape}")
    if model.is_contiguous():
        return value
    order = sorted(range(model.dim()), key=model.stride, reverse=True)
    return torch.empty_permuted(model.shape, order, dtype=model.dtype).copy_(value)
