"""The exceptions that Lockstep raises. Each carries the diagnostics behind it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from lockstep.reports import Result


@dataclass(frozen=True)
class Diagnostic:
    """One problem, with its place."""

    kind: str
    message: str
    location: str | None = None
    """`file:line:column`, or a file."""
    op: str | None = None
    layer: str | None = None

    @classmethod
    def from_json(cls, fields: Mapping[str, str], reword: Callable[[str], str] = str) -> Diagnostic:
        location = fields.get("location")
        return cls(
            fields["kind"],
            reword(fields["message"]),
            location and reword(location),
            fields.get("op"),
            fields.get("layer"),
        )

    def __str__(self) -> str:
        return f"{self.location}: {self.message}" if self.location else self.message


class Error(Exception):
    """The base of Lockstep's exceptions. The attributes are those of the first diagnostic."""

    default_kind: ClassVar[str] = "internal"

    def __init__(
        self,
        message: str,
        *,
        kind: str | None = None,
        location: str | None = None,
        op: str | None = None,
        layer: str | None = None,
        others: Iterable[Diagnostic] = (),
        report: Result | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind or self.default_kind
        self.message = message
        self.location = location
        self.op = op
        self.layer = layer
        self.diagnostics = (Diagnostic(self.kind, message, location, op, layer), *others)
        self.report = report
        """What the command had found when it stopped, if it gives a report."""

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class InputError(Error, ValueError):
    """A program, file, tensor or option is wrong. The command exits with 2."""

    default_kind = "bad-input"


class UnsupportedError(Error):
    """A valid program or model that a path, pass or importer cannot take. Exit code 2."""

    default_kind = "unsupported"


class UnavailableError(Error):
    """A tool or package is missing, and the message says what to install. Exit code 3."""

    default_kind = "unavailable"


class RunError(Error):
    """A run stopped, or an intrinsic's implementation is not its meaning. Exit code 1."""

    default_kind = "undefined"


class InternalError(Error):
    """A pass or emitted code crashed, or Lockstep is at fault. Exit code 4."""


_CLASSES: dict[str, type[Error]] = {
    "bad-input": InputError,
    "unsupported": UnsupportedError,
    "unavailable": UnavailableError,
    **dict.fromkeys(["limit", "undefined", "assertion", "deadlock", "race", "disagree"], RunError),
}


def error_for(diagnostics: Sequence[Diagnostic], report: Result | None = None) -> Error:
    """The exception that the first diagnostic's kind calls for."""
    first, *others = diagnostics
    return _CLASSES.get(first.kind, InternalError)(
        first.message,
        kind=first.kind,
        location=first.location,
        op=first.op,
        layer=first.layer,
        others=others,
        report=report,
    )
