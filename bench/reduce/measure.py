"""Measures `lockstep reduce` on buried cases. See `run`."""

import argparse
import itertools
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

from bury import HARMLESS_PASSES, WAYS, bury

CASES = Path(__file__).resolve().parents[2] / "tests" / "cases" / "blame"
MOST_OPS = 20
MOST_SECONDS = 60
BUFFERIZE = (
    "one-shot-bufferize{bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map}"
)

Job = tuple[Path, str, str]  # The case, the level and the way.


class Tools:
    def __init__(self, lockstep: Path) -> None:
        self.lockstep = lockstep

    def opt(self, text: str, *flags: str) -> str:
        command = [str(self.lockstep.with_name("lockstep-opt")), *flags]
        return subprocess.run(
            command, input=text, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def count_ops(self, text: str) -> int:
        """Every op but the outermost module, with those that the custom syntax hides."""
        return len(re.findall(r'"\w+\.[\w.]+"\(', self.opt(text, "--mlir-print-op-generic"))) - 1

    def finding(self, case: Path) -> tuple[str, str] | None:
        command = [str(self.lockstep), "check", str(case), "--json", "-"]
        blame = json.loads(subprocess.run(command, capture_output=True).stdout).get("blame")
        return (blame["kind"], blame.get("pass", "")) if blame else None


def write_buried(
    tools: Tools, job: Job, flags: argparse.Namespace, first: bool, folder: Path
) -> int:
    case, level, way = job
    source = (case / "program.mlir").read_text()
    pipeline = tomllib.loads((case / "case.toml").read_text())["pipeline"]
    if level == "memref":
        pipeline = pipeline.removeprefix(BUFFERIZE + ",")
    for length in itertools.count(max(flags.ops // 60, 1)):
        text = bury(source, way, length, flags.seed, first)
        if level == "memref" and "tensor<" in source:
            text = tools.opt(text, f"--pass-pipeline=builtin.module({BUFFERIZE})")
        if (ops := tools.count_ops(text)) >= flags.ops:
            break
    folder.mkdir(exist_ok=True)
    (folder / "program.mlir").write_text(text)
    passes = ",".join([HARMLESS_PASSES[0], pipeline, *HARMLESS_PASSES[1:]])
    (folder / "case.toml").write_text(f"pipeline = {json.dumps(passes)}\n")
    return ops


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(tools: Tools, job: Job, flags: argparse.Namespace, work: Path) -> bool | None:
    """Gives None if the pass does no harm to the case when it is buried so."""
    case, level, way = job
    buried, reduced = (work / f"{case.name}-{way}-{level}{ending}" for ending in ("", "-reduced"))
    finding = tools.finding(case)
    # Unroll-and-jam, for one, looks only at a function's first op.
    for first in (False, True):
        ops = write_buried(tools, job, flags, first, buried)
        label = f"{case.name:18} {way:8} {level:7} {ops:6}"
        if tools.finding(buried) == finding:
            break
    else:
        print(f"{label}  no finding: the pass leaves this program alone")
        return None
    start, used = time.monotonic(), processor_seconds()
    command = [str(tools.lockstep), "reduce", str(buried), "-o", str(reduced)]
    run = subprocess.run(command, capture_output=True, text=True)
    seconds, used = time.monotonic() - start, processor_seconds() - used
    if run.returncode != 0 or tools.finding(reduced) != finding:
        print(f"{label}  FAILED: the finding was lost\n{run.stdout}{run.stderr}")
        return False
    left = tools.count_ops((reduced / "program.mlir").read_text())
    met = left <= MOST_OPS and (flags.untimed or seconds <= MOST_SECONDS)
    print(f"{label} {left:5} {seconds:8.1f} {used:6.1f}{'' if met else '  FAILED'}", flush=True)
    return met


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("lockstep", type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--ops", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--way", choices=WAYS, action="append")
    parser.add_argument("--level", choices=["tensor", "memref"], action="append")
    parser.add_argument("--untimed", action="store_true", help="sets no limit on the time")
    parser.add_argument("--keep", type=Path, help="a new folder for the cases")
    flags = parser.parse_intermixed_args()
    tools = Tools(flags.lockstep)
    cases = [CASES / name for name in flags.cases] or list(
        filter(tools.finding, sorted(CASES.iterdir()))
    )

    print(f"{'case':18} {'buried':8} {'level':7} before after  seconds    CPU")
    jobs = [
        (case, level, way)
        for case, level, way in itertools.product(
            cases, flags.level or ["tensor", "memref"], flags.way or WAYS
        )
        if level == "memref" or "tensor<" in (case / "program.mlir").read_text()
    ]
    with tempfile.TemporaryDirectory() as scratch:
        work = flags.keep or Path(scratch)
        work.mkdir(exist_ok=True)
        results = [met for job in jobs if (met := measure(tools, job, flags, work)) is not None]
    print(f"{sum(results)} of {len(results)} came to at most {MOST_OPS} ops")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
