"""Keywords as a command's flags. The library says which flags there are."""

from __future__ import annotations

import difflib
import numbers
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from lockstep.errors import InputError


@dataclass(frozen=True)
class Flag:
    name: str
    shape: str
    """What stands for the value in the help, such as `ARG=2x8`. Empty for a switch."""
    repeats: bool

    @property
    def keyword(self) -> str:
        return self.name.replace("-", "_")

    def arguments(self, value: object) -> list[str]:
        if not self.shape:
            if value not in (True, False):
                raise TypeError(f"'{self.keyword}' needs True or False, found {value!r}")
            return [f"--{self.name}"] if value else []
        if self.repeats and isinstance(value, Mapping):
            texts = [f"{key}={self._text(each)}" for key, each in value.items()]
        elif self.repeats and isinstance(value, list | tuple):
            if not value:
                raise InputError(f"'{self.keyword}' is empty; give None for the default")
            texts = [self._text(each) for each in value]
        else:
            texts = [self._text(value)]
        if any("\0" in text for text in texts):
            raise InputError(f"'{self.keyword}' holds a zero byte")
        return [word for text in texts for word in (f"--{self.name}", text)]

    def _text(self, value: object) -> str:
        if isinstance(value, str | os.PathLike):
            return os.fsdecode(value)
        if isinstance(value, numbers.Real) and not isinstance(value, bool):
            return str(value)
        if self.shape == "+A,-B" and isinstance(value, list | tuple):
            return ",".join(map(self._text, value))
        # Such as (2, 8) for `2x8`, and (0, 99) for `0:99`.
        joiner = re.search(r"(?<=\d)x(?=\d)|:", self.shape)
        if joiner and isinstance(value, list | tuple):
            return joiner[0].join(map(self._text, value))
        raise TypeError(f"'{self.keyword}' needs {self.shape}, found {type(value).__name__}")


class Flags:
    """One command's. A flag that may be repeated also has a plural keyword."""

    def __init__(self, function: str, flags: Iterable[Flag]) -> None:
        self._function = function
        self._flags = {flag.name: flag for flag in flags}
        self._keywords = {flag.keyword: flag for flag in self._flags.values()}
        for flag in self._flags.values():
            if flag.repeats and not flag.name.endswith("s"):
                plural = "expected" if flag.name == "expect" else f"{flag.keyword}s"
                self._keywords.setdefault(plural, flag)

    def match(self, keywords: Mapping[str, object]) -> dict[Flag, object]:
        """Leaves out those that are None."""
        values: dict[Flag, object] = {}
        for keyword, value in keywords.items():
            if not (flag := self._keywords.get(keyword)):
                raise TypeError(self._explain_unknown(keyword))
            if value is not None:
                if flag in values:
                    raise TypeError(f"{self._function}() got '{flag.keyword}' in two spellings")
                values[flag] = value
        return values

    def respell(self, message: str) -> str:
        """Names the flags in a message as keywords."""

        def keyword(match: re.Match[str]) -> str:
            flag = self._flags.get(match[1])
            return match[0] if not flag else flag.keyword + ("" if flag.shape else "=True")

        message = re.sub(r"; see 'lockstep [a-z ]*--help'$", "", message)
        return re.sub(r"(?<![^\s'])--([a-z-]+)", keyword, message)

    def _explain_unknown(self, keyword: str) -> str:
        close = difflib.get_close_matches(keyword, self._keywords, n=1)
        known = ", ".join(sorted(flag.keyword for flag in self._flags.values()))
        hint = f"did you mean '{close[0]}'? It" if close else "it"
        return (
            f"{self._function}() got an unexpected keyword argument '{keyword}'; "
            f"{hint} takes {known}"
        )
