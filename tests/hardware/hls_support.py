"""Compiles, edits, builds and runs the folders of the hls target."""

import json
import subprocess
from pathlib import Path
from typing import Any

from commands import LOCKSTEP
from support import run

STRICT = "CXXFLAGS=-O1 -Wall -Wextra -Werror"
SANITIZED = f"{STRICT} -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"


def attempt(*command: str | Path, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    """Runs a command that may fail."""
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, timeout=300, check=False
    )


def compile_project(program: Path, folder: Path, *flags: str) -> dict[str, Any]:
    """Gives the manifest."""
    run(LOCKSTEP, "compile", program, "--target", "hls", "--keep", "-o", folder, *flags)
    return json.loads((folder / "manifest.json").read_text())


def record_expected(folder: Path, case: Path, expected: Path) -> None:
    """Saves what the interpreter gives for the folder's last form."""
    last = max((folder / "steps").glob("*.mlir"))
    inputs = [part for file in sorted(case.glob("input_*")) for part in ("--input", file)]
    run(LOCKSTEP, "run", last, *inputs, "-o", expected)


def make(folder: Path, goal: str, *settings: str, compiler: str = "g++") -> Path:
    """With ccache, what all folders share is built once."""
    run("make", "-f", "bench/Makefile", f"CXX=ccache {compiler}", *settings, goal, folder=folder)
    return folder / goal
