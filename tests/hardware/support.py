"""Runs the tools that the hardware tests need. One that is missing fails the test."""

import json
import subprocess
from pathlib import Path
from typing import Any

from commands import LOCKSTEP

PROGRAMS = Path(__file__).parent / "programs"


def run(*command: str | Path, folder: Path | None = None) -> str:
    """Gives the command's standard output."""
    finished = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, timeout=300, check=False
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def compile_design(program: Path, folder: Path, *flags: str) -> dict[str, Any]:
    """Gives the manifest."""
    run(LOCKSTEP, "compile", program, "--target", "rtl", "-o", folder, *flags)
    return json.loads((folder / "manifest.json").read_text())


def replace_in(file: Path, old: str, new: str) -> None:
    text = file.read_text()
    assert old in text, f"{file.name} no longer has '{old}'"
    file.write_text(text.replace(old, new))
