"""Regression suites, as `lockstep golden` keeps them. Flags are keywords."""

from __future__ import annotations

from concurrent.futures import Executor
from typing import Any

from lockstep.executors import run_jobs
from lockstep.invocation import Invocation
from lockstep.program import PathLike, ProgramLike
from lockstep.reports import SuiteReport


def record(suite: PathLike, *programs: ProgramLike, **flags: Any) -> SuiteReport:
    """Checks the programs, and adds them with their results. An imported one needs `name`."""
    with Invocation("golden", "record") as call:
        cases = [call.add_program(program) for program in programs]
        if not flags.get("name") and any(case.names for case in cases):
            raise TypeError("a program that is not saved has no name; give one with name=")
        return call.run(SuiteReport, [suite, *cases], flags)


def verify(
    suite: PathLike, *names: str, executor: Executor | None = None, **flags: Any
) -> SuiteReport:
    """Compares every case, or those named, with its record."""
    with Invocation("golden", "verify") as call:
        return run_jobs(call, SuiteReport, [suite, *names], flags, executor)


def update(suite: PathLike, *names: str, **flags: Any) -> SuiteReport:
    """Stores the results that have changed, without asking. A wrong result is never stored."""
    with Invocation("golden", "update") as call:
        return call.run(SuiteReport, [suite, *names], {"yes": True, **flags})
