"""Imports a PyTorch model as a case folder."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind
from torch.utils import _pytree as pytree

from ..errors import InputError, UnsupportedError
from . import case_folder
from .torch_export import FlatModel
from .torch_graph import State, import_graph
from .torch_values import check_tensor, tensors_in, to_numpy

_DIFFERENT_IN_TRAINING = (torch.nn.modules.dropout._DropoutNd, torch.nn.modules.batchnorm._NormBase)


def write_case(
    model: Callable[..., Any] | ExportedProgram,
    args: object,
    kwargs: Mapping[str, object] | None,
    folder: str | os.PathLike[str],
) -> None:
    """Writes the program of `model(*args, **kwargs)`, with PyTorch's own result as the expected one.

    The program's arguments and results are the tensors within the model's, in order.
    """
    if (
        args is None
        and kwargs is None
        and isinstance(model, ExportedProgram)
        and model.example_inputs
    ):
        args, kwargs = model.example_inputs
    args = () if args is None else tuple(args) if isinstance(args, tuple | list) else (args,)
    kwargs = dict(kwargs or {})
    inputs = tensors_in((args, kwargs))
    for position, tensor in enumerate(inputs):
        check_tensor(tensor, f"input {position}")

    if isinstance(model, ExportedProgram):
        flat = FlatModel(model.module(), args, kwargs)
        outputs = flat.run(inputs)
        exported, values = model, pytree.tree_leaves((args, kwargs))
    elif callable(model):
        flat = FlatModel(model, args, kwargs)
        _warn_of_training(flat.root)
        exported, values = flat.export(inputs), list(inputs)
        outputs = flat.run(inputs)
    else:
        raise InputError(
            f"expected a module, a function or an ExportedProgram, got {type(model).__name__}"
        )
    if not outputs:
        raise InputError("the model returns no tensor, so there is nothing to check")
    for position, tensor in enumerate(outputs):
        check_tensor(tensor, f"output {position}")

    imported = import_graph(exported.graph_module, _arguments(exported, values))
    if imported.updated:
        names = ", ".join(state.name for state in imported.updated[:3])
        warnings.warn(
            f"the model updates {names}; the program starts from today's values on every run",
            stacklevel=3,
        )
    case_folder.write(
        folder,
        imported.program,
        imported.weights,
        list(map(to_numpy, inputs)),
        list(map(to_numpy, outputs)),
    )


def _warn_of_training(model: torch.nn.Module) -> None:
    for path, module in model.named_modules():
        if module.training and isinstance(module, _DIFFERENT_IN_TRAINING):
            warnings.warn(
                f"{path or 'the model'} ({type(module).__name__}) is in training mode; "
                "the model is imported as it computes after model.eval()",
                stacklevel=4,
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
