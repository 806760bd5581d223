"""Makes `torch.compile(model, backend="lockstep")` work, without importing torch itself."""

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_NAME = "lockstep"
_REGISTRY = "torch._dynamo.backends.registry"


def compile_graph(
    graph: Any,
    example_inputs: Sequence[object],
    options: Mapping[str, Any] | None = None,
    **_hints: object,
) -> Callable[..., Any]:
    """The backend. `options` are the flags of `lockstep.compile`, and `check`."""
    from lockstep.importing import require_extra

    require_extra("torch")
    from lockstep.importers.torch_compile import compile_with_autograd

    return compile_with_autograd(graph, example_inputs, options or {})


def register() -> None:
    """Registers the backend now, or as soon as torch's registry is imported."""
    if _REGISTRY in sys.modules:
        _add_to(sys.modules[_REGISTRY])
    else:
        sys.meta_path.insert(0, _RegistryWatcher())


def _add_to(registry: ModuleType) -> None:
    # An installed package is known by its entry point, and torch refuses a second registration.
    if _NAME not in registry._BACKENDS:
        registry.register_backend(compile_graph, name=_NAME)


class _RegistryWatcher:
    def find_spec(
        self, name: str, path: Sequence[str] | None, _target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == _REGISTRY else None
        if spec is None:
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_register(module: ModuleType) -> None:
            execute(module)
            _add_to(module)

        loader.exec_module = execute_and_register
        return spec
