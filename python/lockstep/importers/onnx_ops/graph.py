"""The values and steps of a converted model."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..case_folder import Array
from ..origins import UNKNOWN, Origin

if TYPE_CHECKING:
    from .reals import Lookup, WeightedSum

Shape = tuple[int, ...]


@dataclass(eq=False)
class Value:
    dtype: np.dtype[Any]
    shape: Shape
    name: str = ""
    constant: Array | None = None
    step: Step | None = None
    items: list[Value] | None = None
    """Set for a sequence, which exists only while converting."""
    carries: Value | None = None
    """The model's input whose elements these are."""
    as_sum: WeightedSum | None = None
    as_lookup: Lookup | None = None
    as_parts: tuple[list[Value], int] | None = None
    """These three are other ways to compute a value that comes from quantized ones. The last is a
    concatenation.
    """

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def axis(self, number: int) -> int:
        if not -self.rank <= number < self.rank:
            raise Refusal(f"a tensor of rank {self.rank} has no axis {number}")
        return number % self.rank

    def known(self) -> Array:
        """The elements, for an op that cannot have a static shape without them."""
        if self.constant is None:
            raise NotConstant(self)
        return self.constant

    def integers(self) -> list[int]:
        return [int(each) for each in self.known().flat]


def constant(values: ArrayLike, dtype: DTypeLike | None = None, name: str = "") -> Value:
    array = np.asarray(values, dtype)
    return Value(array.dtype, array.shape, name, array)


@dataclass(frozen=True)
class Scope:
    """What the names in a graph or a function stand for."""

    values: ChainMap[str, Value | None] = field(default_factory=ChainMap)
    opsets: dict[str, int] = field(default_factory=dict)
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass(eq=False)
class Node:
    """One use of an ONNX op. `attributes` include the defaults."""

    op: str
    inputs: list[Value | None]
    attributes: dict[str, Any]
    output_count: int
    version: int
    domain: str = ""
    scope: Scope = field(default_factory=Scope)

    def __getitem__(self, position: int) -> Value:
        value = self.optional(position)
        if value is None:
            raise Refusal(f"input {position} is missing")
        return value

    def optional(self, position: int) -> Value | None:
        return self.inputs[position] if position < len(self.inputs) else None

    @property
    def present(self) -> list[Value]:
        return [value for value in self.inputs if value is not None]


@dataclass(eq=False)
class Step:
    """A node for torch-mlir, or else `ops`: MLIR that reads %in0, %in1... and defines %out."""

    origin: Origin
    inputs: list[Value]
    outputs: list[Value]
    node: Node | None = None
    ops: Sequence[str] = ()


class Refusal(Exception):
    """Says why the node at hand cannot be imported."""


class NotConstant(Exception):
    def __init__(self, value: Value) -> None:
        self.value = value


class Graph(ABC):
    """What a rule builds on."""

    def __init__(self, integer_only: bool) -> None:
        self.integer_only = integer_only
        """Whether to rescale between quantized ops with integers, where that is possible."""
        self.has_rescaled = False
        self.steps: list[Step] = []
        self.origin = UNKNOWN
        self.index_limits: dict[Value, int] = {}
        """For each input of the model that is used as an index, the extent that it must stay under.
        """

    @abstractmethod
    def apply(self, node: Node) -> Sequence[Value | None]: ...

    @abstractmethod
    def make(
        self, op: str, inputs: Sequence[Value | None], outputs: int = 1, **attributes: Any
    ) -> list[Value]:
        """Applies an op of the newest opset."""

    @abstractmethod
    def run(self, body: Any, inputs: Sequence[Value | None], parent: Node) -> list[Value | None]:
        """Applies a subgraph of `parent`."""

    def op(
        self, op: str, *inputs: Value | float | Sequence[int] | None, **attributes: Any
    ) -> Value:
        """The same for one result. A number takes the last tensor's type; a list is of int64."""
        dtype = [each.dtype for each in inputs if isinstance(each, Value)][-1]
        values = [
            each
            if each is None or isinstance(each, Value)
            else constant(each, np.int64 if isinstance(each, Sequence) else dtype)
            for each in inputs
        ]
        return self.make(op, values, **attributes)[0]

    def add(self, step: Step) -> None:
        self.steps.append(step)
        for output in step.outputs:
            output.step = step


def upstream(values: Iterable[Value]) -> set[Value]:
    """`values`, and all that they are computed from."""
    pending = list(values)
    seen = set(pending)
    while pending:
        step = pending.pop().step
        fresh = set(step.inputs if step else ()) - seen
        seen |= fresh
        pending += fresh
    return seen


Rule = Callable[[Graph, Node], Value | Sequence[Value | None] | None]
"""Gives a node's results, or None to leave it to torch-mlir or to its definition as a function."""


class Rules(dict[str, Rule]):
    def of(self, *ops: str) -> Callable[[Rule], Rule]:
        def register(rule: Rule) -> Rule:
            self.update(dict.fromkeys(ops, rule))
            return rule

        return register
