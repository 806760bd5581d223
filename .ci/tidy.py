"""Runs clang-tidy on the given sources, several to a translation unit.

Nearly all of a run's time goes into walking MLIR's headers, so files with the same flags share
one. A file whose private names clash with its neighbours' moves to a later unit.
"""

import argparse
import json
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MOST_FILES = 16


def tidy(build: Path, files: list[Path], *flags: str) -> subprocess.CompletedProcess[str]:
    includes = [f"--extra-arg=-include{file}" for file in files[:-1]]
    command = ["clang-tidy-22", "-p", str(build), "--quiet", *includes, *flags, str(files[-1])]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def misfits(build: Path, files: list[Path]) -> list[Path]:
    """The files that do not compile after those before them. One cheap check is enough to tell."""
    flags = ["--checks=-*,modernize-use-nullptr", "--extra-arg=-ferror-limit=0"]
    lines = tidy(build, files, *flags).stdout.splitlines()
    errors = [line for line in lines if " error: " in line and "[clang-diagnostic-" in line]
    places = {(build / error.split(":")[0]).resolve() for error in errors}
    named = [file for file in files[1:] if file in places]
    return named or (files[len(files) // 2 :] if errors else [])


def lint(build: Path, files: list[Path]) -> str:
    """Gives the findings."""
    later: list[Path] = []
    while len(files) > 1 and (moved := misfits(build, files)):
        later += moved
        files = [file for file in files if file not in moved]
    result = tidy(build, files)
    findings = result.stdout + result.stderr if result.returncode else ""
    return findings + (lint(build, later) if later else "")


def batches(build: Path, files: list[Path]) -> list[list[Path]]:
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags[Path(entry["file"]).resolve()] = tuple(words[: words.index("-o")])
    groups = defaultdict(list)
    for file in files:
        groups[file.parent, flags.get(file, file)].append(file)
    # Small folders share a unit, and stay whole: names clash least within a folder.
    units: defaultdict[object, list[list[Path]]] = defaultdict(list)
    for (_, own_flags), group in groups.items():
        alike = units[own_flags]
        for start in range(0, len(group), MOST_FILES):
            part = group[start : start + MOST_FILES]
            if not alike or len(alike[-1]) + len(part) > MOST_FILES:
                alike.append([])
            alike[-1] += part
    return sorted((unit for alike in units.values() for unit in alike), key=len, reverse=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", type=Path, nargs="+")
    options = parser.parse_args()
    build = options.build.resolve()
    work = batches(build, [file.resolve() for file in options.files])
    failed = False
    with ThreadPoolExecutor(options.jobs) as pool:
        for findings in pool.map(lambda files: lint(build, files), work):
            print(findings, end="", flush=True)
            failed |= bool(findings)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
