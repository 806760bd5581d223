"""What commands found, as typed views of their JSON. docs/commands.md describes the fields.

A field that the JSON lacks is None, or an empty list or dict. `pass` is spelled `pass_`.
"""

from __future__ import annotations

import copy
import functools
import json
import typing
from collections.abc import Callable
from typing import Any

from lockstep.tensors import Tensor

_field_types: Callable[[type], dict[str, Any]] = functools.cache(typing.get_type_hints)


def _view(value: Any, type_: Any) -> Any:
    container, parts = typing.get_origin(type_), typing.get_args(type_)
    if container is list:
        return [_view(each, parts[0]) for each in value or []]
    if container is dict:
        return {key: _view(each, parts[1]) for key, each in (value or {}).items()}
    for option in parts or (type_,):
        if value is not None and isinstance(option, type) and issubclass(option, Record):
            return option(value)
    return value


class Record:
    """A JSON object. Its fields are attributes, and items under their names in the JSON."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields
        vars(self).update(fields)
        for name, type_ in _field_types(type(self)).items():
            setattr(self, name, _view(fields.get(name.removesuffix("_")), type_))

    def __getitem__(self, key: str) -> Any:
        return self._fields[key]

    def __contains__(self, key: str) -> bool:
        return key in self._fields

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and other._fields == self._fields

    def __repr__(self) -> str:
        fields = ", ".join(f"{key}={value!r}" for key, value in self._fields.items())
        return f"{type(self).__name__}({fields})"

    def to_dict(self) -> dict[str, Any]:
        return copy.deepcopy(self._fields)

    def to_json(self) -> str:
        return json.dumps(self._fields, indent=2)


class Result(Record):
    """A command's whole report. It prints as the command does, and is true if that exits with 0."""

    format: int

    def __init__(self, fields: dict[str, Any], text: str, exit_code: int) -> None:
        super().__init__(fields)
        self._text = text.rstrip("\n")
        self.exit_code = exit_code

    def __bool__(self) -> bool:
        return self.exit_code == 0

    def __repr__(self) -> str:
        return self._text or super().__repr__()


class PathReport(Record):
    status: str | None
    exact: bool | None
    reason: str | None
    ran: str | None
    run_seconds: float | None
    cycles: int | None
    host_ops: int | None


class Step(Record):
    path: str | None
    pass_: str
    status: str
    exact: bool | None
    reason: str | None
    op: str | None
    location: str | None


class Candidate(Record):
    pass_: str
    step: int


class Difference(Record):
    """NaN, infinities and integers beyond 64 bits are strings."""

    element: list[int]
    expected: float | str | None
    actual: float | str | None
    count: int | None
    bound: float | None
    picture: list[str]


class Blame(Difference):
    kind: str
    reason: str | None
    path: str | None
    pass_: str | None
    intrinsic: str | None
    step: int | None
    candidates: list[Candidate]
    op: str | None
    layer: str | None
    location: str | None
    inputs: str | None
    output: int | None
    op_value: Difference | None
    reproducer: str | None
    reproducer_flags: str | None


class IntrinsicUse(Record):
    name: str
    path: str
    location: str | None
    layer: str | None
    calls: int
    fit: str | None
    built_in: bool
    implementation: str | None
    """None where the meaning stands in."""
    samples: int | None


class Problem(Record):
    kind: str
    message: str
    location: str | None
    op: str | None
    layer: str | None


class Overflow(Record):
    op: str
    location: str
    count: int
    total: int
    example: str


class Resources(Record):
    dsp: int
    lut: int | None
    ff: int | None
    bram: int | None
    uram: int | None


class Task(Record):
    name: str
    first_cycle: int
    last_cycle: int
    busy_cycles: int
    stalled_cycles: int
    port_cycles: int
    kernel: int
    die: int | None


class Fifo(Record):
    name: str
    depth: int
    bits: int
    storage: str | None
    high_water: int
    kernel: int


class Bound(Record):
    cycles: int
    ratio: float
    dsp: int | None


class HostWork(Record):
    op: str
    location: str | None
    kernels_before: int


class LogicPath(Record):
    levels: int
    from_: str
    to: str


class SynthesizedCell(Record):
    name: str
    parameters: dict[str, int]
    copies: int
    resources: Resources
    levels: int


class SynthesizedKernel(Record):
    top: str
    resources: Resources
    storage_luts: int
    deepest_path: LogicPath
    cells: list[SynthesizedCell]


class Synthesis(Record):
    tool: str
    resources: Resources
    deepest_path: LogicPath
    allowed_levels: int
    kernels: list[SynthesizedKernel]


class Estimate(Record):
    cycles: int
    clock_mhz: int
    latency_seconds: float
    inputs_per_second: float
    first_result_cycle: int | None
    compute_bound: Bound | None
    bandwidth_bound: Bound | None
    host: list[HostWork]
    bottleneck: str
    on_chip_bytes: int
    resources: Resources
    cell_resources: Resources | None
    vendor_resources: Resources | None
    synthesis: Synthesis | None
    tasks: list[Task]
    fifos: list[Fifo]


class GlobalCounts(Record):
    requests: int
    transactions: int
    least_transactions: int
    elements: int


class KernelCounts(Record):
    kernel: str
    launches: int
    global_loads: GlobalCounts
    global_stores: GlobalCounts
    shared_requests: int
    bank_conflicts: int
    multiplies: int
    uses_per_load: float


class Report(Result):
    """Of `check` and `reduce`."""

    program: str | None
    verdict: str | None
    reason: str | None
    exact: bool | None
    inputs: list[str]
    notes: list[str]
    warnings: list[str]
    intrinsics: list[IntrinsicUse]
    errors: list[Problem]
    ill_conditioned: bool | None
    overflows: list[Overflow]
    gpu_counts: list[KernelCounts]
    paths: dict[str, PathReport]
    steps: list[Step]
    blame: Blame | None
    estimate: Estimate | None


class LayerTime(Record):
    layer: str
    seconds: float


class Tuning(Record):
    unit: str
    default: float
    best: float
    trials: int
    earlier_trials: int
    finished: bool


class TuneReport(Report):
    tuning: Tuning | None


class RunReport(Report):
    profile: list[LayerTime]
    outputs: list[Tensor]
    """Not in the JSON. They are torch tensors if an input was one."""


class EstimateReport(Report):
    estimate: Estimate

    @property
    def cycles(self) -> int:
        return self.estimate.cycles

    @property
    def resources(self) -> Resources:
        return self.estimate.resources

    @property
    def fifos(self) -> list[Fifo]:
        return self.estimate.fifos


class SweepPoint(Record):
    settings: dict[str, str]
    cycles: int | None
    latency_seconds: float | None
    resources: Resources | None
    fronts: list[str]
    """The resources on whose Pareto front against cycles it lies."""
    error: str | None


class SweepReport(Result):
    points: list[SweepPoint]


class FuzzFailure(Record):
    seed: int
    status: str
    pass_: str | None
    reason: str | None
    folder: str | None
    reduced: str | None


class FuzzReport(Result):
    programs: int
    agreed: int
    exact: int
    ops: dict[str, int]
    types: dict[str, int]
    forks: int
    failures: list[FuzzFailure]


class SuiteResult(Record):
    path: str | None
    status: str
    pass_: str | None
    reason: str | None
    kind: str | None
    cycles: int | None
    recorded_cycles: int | None


class SuiteCase(Record):
    name: str
    results: list[SuiteResult]
    notes: list[str]
    seconds: float


class SuiteBlame(SuiteResult):
    case: str


class SuiteReport(Result):
    suite: str
    verdict: str
    reason: str | None
    cases: list[SuiteCase]
    blame: SuiteBlame | None


class Health(Record):
    status: str
    """`works`, `unavailable` or `broken`."""
    detail: str


class DoctorReport(Result):
    version: str
    mlir: str
    parts: dict[str, Health]
