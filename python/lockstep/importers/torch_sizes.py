"""The run-time sizes of a PyTorch model: which axes vary, and between which bounds."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import torch
from torch_mlir import ir

from ..errors import InputError, UnsupportedError

Bounds = Mapping[str, int | tuple[int, int]]
Dims = Mapping[int, Mapping[int, str]]

# PyTorch traces an extent of 0 or 1 as that very number.
_LEAST_TRACED = 2


@dataclass(frozen=True)
class Sizes:
    bounds: dict[str, tuple[int, int]] = field(default_factory=dict)
    axes: list[dict[int, str]] = field(default_factory=list)
    """For each input, the size of each axis that has one."""

    @classmethod
    def of(cls, sizes: Bounds | None, dims: Dims | None, inputs: Sequence[torch.Tensor]) -> Self:
        bounds = {name: _read_bounds(name, each) for name, each in (sizes or {}).items()}
        axes: list[dict[int, str]] = [{} for _ in inputs]
        examples: dict[str, int] = {}
        for position, named in (dims or {}).items():
            if position not in range(len(inputs)) or not isinstance(named, Mapping):
                raise InputError(
                    f"'dims' needs the position of one of the {len(inputs)} tensors, and its "
                    f"axes, as in {{0: {{1: 'tokens'}}}}; found {position!r}: {named!r}"
                )
            shape = inputs[position].shape
            for axis, name in named.items():
                place = f"axis {axis} of input {position}"
                if axis not in range(-len(shape), len(shape)) or name not in bounds:
                    raise InputError(f"there is no {place}, or '{name}' is not in 'sizes'")
                least, most = max(bounds[name][0], _LEAST_TRACED), bounds[name][1]
                if not least <= shape[axis] == examples.setdefault(name, shape[axis]) <= most:
                    raise InputError(
                        f"{place} is {shape[axis]}, and the example needs one value from "
                        f"{least} to {most} for all of '{name}'"
                    )
                axes[position][axis % len(shape)] = name
        if unused := bounds.keys() - examples.keys():
            raise InputError(f"the size '{min(unused)}' is on no axis; name it in 'dims'")
        return cls(bounds, axes)

    def dynamic_shapes(self) -> Any:
        """For `torch.export`, on a function of the inputs as `*args`."""
        dims = {
            name: torch.export.Dim(f"size{number}", min=least, max=most)
            for number, (name, (least, most)) in enumerate(self.bounds.items())
        }
        shapes = tuple({axis: dims[name] for axis, name in own.items()} for own in self.axes)
        return (shapes,) if dims else None

    def refuse_assumptions(self, traced: Sequence[torch.Tensor]) -> None:
        """Tracing follows the example wherever code branches on a size, and leaves a guard."""
        extents: dict[str, Any] = {
            name: tensor.shape[axis]
            for tensor, own in zip(traced, self.axes, strict=False)
            for axis, name in own.items()
        }
        if not extents:
            return
        names = {extent.node._expr: name for name, extent in extents.items()}
        for guard in next(iter(extents.values())).node.shape_env.guards:
            symbols = [symbol for symbol in names if symbol in guard.expr.free_symbols]
            for values in itertools.product(*(self._samples(names[each]) for each in symbols)):
                chosen = dict(zip(symbols, values, strict=True))
                if guard.expr.subs(chosen) == False:  # noqa: E712 - it may stay symbolic
                    where = ", ".join(f"{names[each]} = {chosen[each]}" for each in symbols)
                    raise UnsupportedError(
                        f"an op of the model is imported in a way that does not hold at {where}; "
                        "narrow the bounds, or keep that axis static"
                    )

    def _samples(self, name: str) -> set[int]:
        """Guards compare sizes with numbers and test remainders, which fail near the ends."""
        values = range(max(self.bounds[name][0], _LEAST_TRACED), self.bounds[name][1] + 1)
        return {*values[:8], *values[-8:]}

    def declare_on(self, entry: ir.Operation) -> None:
        if not self.bounds:
            return
        i64 = ir.IntegerType.get_signless(64)
        entry.attributes["lockstep.sizes"] = ir.DictAttr.get(
            {
                name: ir.ArrayAttr.get([ir.IntegerAttr.get(i64, end) for end in both])
                for name, both in self.bounds.items()
            }
        )
        listed = [[ir.StringAttr.get(own[axis]) for axis in sorted(own)] for own in self.axes]
        entry.attributes["arg_attrs"] = ir.ArrayAttr.get(
            [
                ir.DictAttr.get({"lockstep.dims": ir.ArrayAttr.get(names)} if names else {})
                for names in listed
            ]
        )


def _read_bounds(name: str, given: int | tuple[int, int]) -> tuple[int, int]:
    match (1, given) if isinstance(given, int) else given:
        case (int(least), int(most)) if name and 0 <= least < most and most >= _LEAST_TRACED:
            return least, most
    raise InputError(
        f"the size '{name}' needs its most, which is at least 2, or (least, most); found {given!r}"
    )
