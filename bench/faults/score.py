"""Seeds faults into compilations and counts those that `lockstep check` finds and blames
rightly, then counts its false alarms on correct ones. docs/checking.md gives the method."""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Trial = dict[str, Any]

BATCH = 10
LEAST_SHARE_CAUGHT = 0.99


def run_batch(tool: Path, mode: str, first: int, count: int) -> list[Trial]:
    command = [str(tool), mode, str(first), str(count)]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [json.loads(line) for line in lines.splitlines()]


def run_trials(tool: Path, mode: str, first: int, wanted: int, jobs: int) -> list[Trial]:
    """A seed whose program takes no fault that counts gives no trial, so more are drawn."""
    trials: list[Trial] = []
    with ThreadPoolExecutor(jobs) as pool:
        while len(trials) < wanted:
            end = first + wanted - len(trials)
            batches = [
                pool.submit(run_batch, tool, mode, start, min(BATCH, end - start))
                for start in range(first, end, BATCH)
            ]
            for batch in batches:
                trials += [trial for trial in batch.result() if "verdict" in trial]
                print(f"\r{mode}: {len(trials)} of {wanted}", end="", file=sys.stderr)
            first = end
    print(file=sys.stderr)
    return trials


def is_caught(trial: Trial) -> bool:
    return "step" in trial and trial.get("blamed") == trial["step"]


def print_trials(label: str, trials: list[Trial]) -> None:
    for trial in trials:
        fields = [trial.get(key) for key in ("program", "steps", "fault", "verdict", "reason")]
        print(f"{label} seed {trial['seed']}: " + "; ".join(filter(None, fields)))


def report_faults(trials: list[Trial]) -> bool:
    for key in ("kind", "program", "steps"):
        totals = Counter(trial.get(key, "none") for trial in trials)
        caught = Counter(trial.get(key) for trial in trials if is_caught(trial))
        print(", ".join(f"{name} {caught[name]}/{totals[name]}" for name in sorted(totals)))
    escaped = [trial for trial in trials if not is_caught(trial)]
    print_trials("escaped:", escaped)
    found = len(trials) - len(escaped)
    print(f"{found} of {len(trials)} faults were caught and blamed on the right step")
    return found >= LEAST_SHARE_CAUGHT * len(trials)


def report_correct(trials: list[Trial]) -> bool:
    unsure = [trial for trial in trials if trial["verdict"] == "inconclusive"]
    alarms = [trial for trial in trials if trial["verdict"] not in ("agree", "inconclusive")]
    rounded = sum(trial["verdict"] == "agree" and not trial["exact"] for trial in trials)
    print_trials("inconclusive:", unsure)
    print_trials("false alarm:", alarms)
    print(
        f"of {len(trials)} correct compilations, {rounded} agreed within rounding, "
        f"{len(unsure)} were inconclusive and {len(alarms)} raised a false alarm"
    )
    return not alarms


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--correct", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0, help="the first trial's")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    default_tool = Path(__file__).resolve().parents[2] / "build/bin/lockstep-faults"
    parser.add_argument("--tool", type=Path, default=default_tool)
    options = parser.parse_args()

    wrong = run_trials(options.tool, "wrong", options.seed, options.faults, options.jobs)
    passed = report_faults(wrong)
    right = run_trials(options.tool, "right", options.seed, options.correct, options.jobs)
    return 0 if report_correct(right) and passed else 1


if __name__ == "__main__":
    sys.exit(main())
