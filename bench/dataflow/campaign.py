"""Checks programs after every pass, and in simulation.

A program passes if every level agrees with its source, the chosen FIFO depths do not deadlock, and
it agrees in each simulator in as many cycles as the estimate gives.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Program:
    name: str
    folder: Path
    seed: int = 0


def fuzzed(options: argparse.Namespace, scratch: Path) -> Iterator[Program]:
    """Even seeds give integer programs, and odd ones programs of mixed types."""
    for seed in range(options.seed, options.seed + options.count):
        types = options.types or ("mixed" if seed % 2 else "integer")
        flags = ["--seed", str(seed), "--count", "1", "--types", types, "--ops", options.ops]
        # The fuzzer keeps a program only after some check, so it is given a trivial one.
        trivial = ["--pipeline", "symbol-dce", "--sets", "1", "--no-reduce", "--keep"]
        command = [options.lockstep, "fuzz", *flags, *trivial, "-o", str(scratch)]
        subprocess.run(command, capture_output=True, check=False)
        yield Program(f"{types} seed {seed}", scratch / f"seed-{seed}", seed)


def check(options: argparse.Namespace, program: Program) -> tuple[str, str]:
    """Gives `agrees` or `failed`, and a line on the program."""
    command = [options.lockstep, "check", str(program.folder), "--path", options.path]
    command += ["--every-pass", "--seed", str(program.seed), "--json", "-", *options.flag]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        return "failed", f"exit {finished.returncode}\n{finished.stderr}"
    report = json.loads(finished.stdout)
    skipped = [step["pass"] for step in report["steps"] if step["status"] == "skipped"]
    if skipped:
        return "failed", f"not compared after {', '.join(skipped)}"
    cycles = report["estimate"]["cycles"]
    for name in options.path.split(","):
        path = report["paths"][name]
        if path.get("ran") != "simulated" or path["cycles"] != cycles or path["host_ops"]:
            return "failed", f"{name}: {path}"
    levels = sum(step["status"] == "agree" for step in report["steps"])
    return "agrees", f"{levels} levels, {cycles} cycles"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lockstep")
    parser.add_argument("cases", nargs="*", type=Path, help="case folders")
    parser.add_argument("--count", type=int, default=1000, help="fuzzed programs")
    parser.add_argument("--seed", type=int, default=0, help="the first one's seed")
    parser.add_argument("--types", choices=["integer", "mixed", "float"], help="for all of them")
    parser.add_argument("--ops", default="3:40", help="MIN:MAX ops in each")
    parser.add_argument("--path", default="rtl", help="rtl, hls, or rtl,hls")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument(
        "--flag", action="append", default=[], help="for check, such as --flag=--dsp=64"
    )
    options = parser.parse_intermixed_args()

    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        programs = [Program(str(case), case) for case in options.cases]
        programs += fuzzed(options, Path(scratch))
        for program, (outcome, line) in zip(
            programs, pool.map(lambda each: check(options, each), programs), strict=True
        ):
            totals[outcome] += 1
            print(f"{program.name}: {outcome}, {line}", flush=True)
    print(f"{len(programs)} programs: {totals['agrees']} agree, {totals['failed']} failed")
    return 1 if totals["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
