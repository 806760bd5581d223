"""Rules that say an ATen op in simpler ones. A rule declines by returning NotImplemented."""

from collections.abc import Callable
from typing import Any, TypeVar

Rule = Callable[..., Any]
_R = TypeVar("_R", bound=Rule)


class Rules(dict[object, Rule]):
    def of(self, *ops: object) -> Callable[[_R], _R]:
        def add(rule: _R) -> _R:
            self.update(dict.fromkeys(ops, rule))
            return rule

        return add
