"""Remembers, through any passes, the layer and the op of the model that each op came from."""

import re
from dataclasses import dataclass

from torch_mlir import ir

from ..errors import UnsupportedError
from .rewriting import nested_ops


@dataclass(frozen=True)
class Origin:
    layer: str
    # How an error refers to the op, such as "aten.det in encoder.0 (Block)".
    description: str

    @property
    def op(self) -> str:
        return self.description.partition(" in ")[0]

    def location(self, context: ir.Context) -> ir.Location:
        return ir.Location.name(
            self.layer, ir.Location.name(self.description, context=context), context=context
        )

    def error(self, reason: str) -> UnsupportedError:
        return UnsupportedError(
            f"cannot import {self.description}: {reason}", op=self.op, layer=self.layer
        )


class Origins:
    """Replaces named locations by numbers, which survive fusing and are easy to find in text."""

    def __init__(self, function: ir.Operation) -> None:
        self._origins: list[Origin] = []
        for op in nested_ops(function):
            place = op.location
            if isinstance(place, ir.NameLoc):
                inner = place.child_loc
                description = (
                    inner.name_str
                    if isinstance(inner, ir.NameLoc)
                    else f"{op.name} in {place.name_str}"
                )
                op.location = ir.Location.file("origin", len(self._origins), 0, op.context)
                self._origins.append(Origin(place.name_str, description))

    def in_text(self, text: str) -> Origin | None:
        found = re.search(r'\borigin"?:(\d+):0', text)
        return self._origins[int(found[1])] if found else None

    def of(self, op: ir.Operation) -> Origin | None:
        return self.in_text(str(op.location))


UNKNOWN = Origin("main", "the model")
