"""Calls and exports a user's model, leaving the model and its inputs as they were."""

import contextlib
import inspect
import io
import logging
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from ..errors import InputError, UnsupportedError
from .torch_values import tensors_in, with_tensors


class FlatModel(torch.nn.Module):
    """A model as a function from the tensors in its arguments to the tensors in its result."""

    # What comes before the user's own names in the paths of this module.
    PREFIX = "root."

    def __init__(
        self, model: Callable[..., Any], args: Sequence[object], kwargs: Mapping[str, object]
    ) -> None:
        super().__init__()
        self.root = _owner(model)

        # A closure, so that torch.export does not take the example tensors for state.
        def call(replace: Callable[[torch.Tensor], torch.Tensor]) -> object:
            new_args, new_kwargs = with_tensors((args, kwargs), replace)
            return model(*new_args, **new_kwargs)

        self.call = call

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        remaining = iter(inputs)
        return tuple(tensors_in(self.call(lambda _: next(remaining).clone())))

    def run(self, inputs: Sequence[torch.Tensor]) -> tuple[torch.Tensor, ...]:
        """What PyTorch itself computes."""
        with _borrowed(self), torch.random.fork_rng(devices=[]):
            for module in self.modules():
                module._buffers = {
                    name: _cloned(buffer) for name, buffer in module._buffers.items()
                }
                vars(module).update({name: _cloned(part) for name, part in vars(module).items()})
            try:
                return self.forward(*inputs)
            except Exception as error:
                failure = f"{self._where(error)}: {summary(error)}"
                message = f"the model fails on these inputs in PyTorch itself{failure}"
                raise InputError(message) from error

    def export(
        self, inputs: Sequence[torch.Tensor], dynamic_shapes: Any = None
    ) -> torch.export.ExportedProgram:
        try:
            with _borrowed(self), quiet():
                # Copies, since a tensor that is passed twice would be traced as one.
                return torch.export.export(
                    self,
                    tuple(tensor.detach().clone() for tensor in inputs),
                    dynamic_shapes=dynamic_shapes,
                    strict=False,
                )
        except Exception as error:
            failure = error
        self.run(inputs)
        reason = summary(failure)
        if "DataDependent" in type(failure).__name__ or "data-dependent" in reason:
            reason = "its control flow or shapes depend on a tensor's values; use torch.where"
        elif "Constraints violated" in reason:
            reason = "it does not take every run-time size within the bounds: " + " ".join(
                str(failure).splitlines()[1:2]
            ).strip(" -")
        raise UnsupportedError(
            f"torch.export cannot trace the model{self._where(failure)}: {reason}"
        )

    def _where(self, error: Exception) -> str:
        """The innermost module, and the innermost line outside of PyTorch, that were running."""
        paths = {id(module): path for path, module in self.root.named_modules()}
        libraries = (Path(torch.__file__).parent, Path(__file__).parent)
        module = line = ""
        for frame, number in traceback.walk_tb(error.__traceback__):
            owner, file = frame.f_locals.get("self"), Path(frame.f_code.co_filename)
            if paths.get(id(owner)):
                module = f" in {paths[id(owner)]} ({type(owner).__name__})"
            if (
                file.is_file()
                and not any(map(file.is_relative_to, libraries))
                and file.name != "contextlib.py"
            ):
                line = f" at {file.name}:{number}"
        return module + line


def summary(error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return first_line[:300] or type(error).__name__


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    """Silences tracing, which logs whole graphs and tracebacks before it raises."""
    level = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings(), contextlib.redirect_stderr(io.StringIO()):
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(level)


def _cloned(value: Any) -> Any:
    return value.clone() if isinstance(value, torch.Tensor) else value


def _owner(model: Callable[..., Any]) -> torch.nn.Module:
    """The module that names the weights. For a function, it holds the modules referred to."""
    if isinstance(model, torch.nn.Module):
        return model
    bound_to = getattr(model, "__self__", None)
    if isinstance(bound_to, torch.nn.Module):
        return bound_to
    owner = torch.nn.Module()
    if inspect.isfunction(model):
        variables = inspect.getclosurevars(inspect.unwrap(model))
        for name, value in {**variables.globals, **variables.nonlocals}.items():
            if isinstance(value, torch.nn.Module):
                owner._modules[name] = value
    return owner


@contextlib.contextmanager
def _borrowed(model: torch.nn.Module) -> Iterator[None]:
    """Puts the model in evaluation mode, and afterwards gives every module its old attributes."""
    saved = [(module, dict(vars(module))) for module in model.modules()]
    fast_path = torch.backends.mha.get_fastpath_enabled()
    try:
        # It cannot be traced, and gives other values at padded positions.
        torch.backends.mha.set_fastpath_enabled(False)
        for module, _ in saved:
            vars(module).update(training=False, _buffers=dict(module._buffers))
        with torch.no_grad():
            yield
    finally:
        torch.backends.mha.set_fastpath_enabled(fast_path)
        for module, attributes in saved:
            vars(module).clear()
            vars(module).update(attributes)
