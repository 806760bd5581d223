"""Imports a PyTorch model as a case folder."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind, TensorArgument
from torch.utils import _pytree as pytree

from ..errors import InputError, UnsupportedError
from . import case_folder
from .torch_export import FlatModel
from .torch_graph import Imported, State, import_graph
from .torch_sizes import Bounds, Dims, Sizes
from .torch_values import check_tensor, tensors_in, to_numpy

# Counted from a helper here, through `lockstep.from_torch` and `Program.create`.
_USERS_FRAME = 6
_DIFFERENT_IN_TRAINING = (torch.nn.modules.dropout._DropoutNd, torch.nn.modules.batchnorm._NormBase)


def write_case(
    model: Callable[..., Any] | ExportedProgram,
    args: object,
    kwargs: Mapping[str, object] | None,
    folder: str | os.PathLike[str],
    sizes: Bounds | None = None,
    dims: Dims | None = None,
) -> None:
    """Writes the program of `model(*args, **kwargs)`, and PyTorch's result as the expected one.

    The program's arguments and results are the tensors within the model's, in order.
    """
    if (
        args is None
        and kwargs is None
        and isinstance(model, ExportedProgram)
        and model.example_inputs
    ):
        args, kwargs = model.example_inputs
    # What torch.compile returns holds the model itself.
    model = getattr(model, "_orig_mod", model)
    args = () if args is None else tuple(args) if isinstance(args, tuple | list) else (args,)
    kwargs = dict(kwargs or {})
    inputs = tensors_in((args, kwargs))
    for position, tensor in enumerate(inputs):
        check_tensor(tensor, f"input {position}")

    declared = Sizes.of(sizes, dims, inputs)
    if isinstance(model, ExportedProgram):
        if declared.bounds:
            raise InputError("'sizes' needs the model itself, and not an ExportedProgram")
        outputs = FlatModel(model.module(), args, kwargs).run(inputs)
        imported = _import(model, pytree.tree_leaves((args, kwargs)))
    elif callable(model):
        flat = FlatModel(model, args, kwargs)
        _warn_of_training(flat.root)
        # First, since it refuses a model that would change its own parameters.
        exported = flat.export(inputs, declared.dynamic_shapes())
        imported = _import(exported, _symbolic(exported) if declared.bounds else inputs, declared)
        outputs = flat.run(inputs)
    else:
        raise InputError(
            f"expected a module, a function or an ExportedProgram, got {type(model).__name__}"
        )
    for position, tensor in enumerate(outputs):
        check_tensor(tensor, f"output {position}")
    case_folder.write(
        folder,
        imported.program,
        imported.weights,
        list(map(to_numpy, inputs)),
        list(map(to_numpy, outputs)),
    )


def _symbolic(exported: ExportedProgram) -> list[torch.Tensor]:
    """The inputs as they were traced, with symbols for extents."""
    placeholders = exported.graph.find_nodes(op="placeholder")
    specs = zip(placeholders, exported.graph_signature.input_specs, strict=True)
    return [node.meta["val"] for node, spec in specs if spec.kind == InputKind.USER_INPUT]


def _import(
    exported: ExportedProgram, inputs: Sequence[object], sizes: Sizes | None = None
) -> Imported:
    signature = exported.graph_signature
    if not any(isinstance(spec.arg, TensorArgument) for spec in signature.output_specs):
        raise InputError("the model returns no tensor, so there is nothing to check")
    # A graph that is already functional returns what it updates before its results.
    updates = sum(spec.kind != OutputKind.USER_OUTPUT for spec in signature.output_specs)
    imported = import_graph(exported.graph_module, _arguments(exported, inputs), updates, sizes)
    for state in imported.updated:
        if isinstance(state.value, torch.nn.Parameter):
            raise UnsupportedError(f"the model changes its parameter {state.name} as it runs")
    updated = [*(state.name for state in imported.updated), *signature.buffers_to_mutate.values()]
    if updated:
        names = ", ".join(updated[:3])
        message = f"the model updates {names}; every run starts from the present values"
        warnings.warn(message, stacklevel=_USERS_FRAME)
    return imported


def _warn_of_training(model: torch.nn.Module) -> None:
    for path, module in model.named_modules():
        if module.training and isinstance(module, _DIFFERENT_IN_TRAINING):
            warnings.warn(
                f"{path or 'the model'} ({type(module).__name__}) is in training mode; "
                "the model is imported as it computes after model.eval()",
                stacklevel=_USERS_FRAME,
            )
            return


def _arguments(exported: ExportedProgram, inputs: Sequence[object]) -> list[object]:
    """What each placeholder of the exported graph stands for."""
    remaining = iter(inputs)
    saved = exported.state_dict
    arguments: list[object] = []
    for spec in exported.graph_signature.input_specs:
        if spec.kind == InputKind.USER_INPUT:
            arguments.append(next(remaining))
            continue
        value = saved.get(spec.target, exported.constants.get(spec.target))
        if not isinstance(value, torch.Tensor):
            raise UnsupportedError(
                f"the model holds {spec.target or spec.arg.name}, which is not a tensor"
            )
        is_weight = spec.target in saved and (
            value.is_floating_point() or spec.kind == InputKind.PARAMETER
        )
        arguments.append(State(spec.target.removeprefix(FlatModel.PREFIX), value, is_weight))
    return arguments
