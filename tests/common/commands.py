"""The build under test, and running commands. Every suite in Python can import this."""

import os
import platform
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LOCKSTEP_BUILD", ROOT / "build"))
LOCKSTEP = BUILD / "bin/lockstep"
NATIVE, FOREIGN = ("aarch64", "x86") if platform.machine() == "aarch64" else ("x86", "aarch64")


def run(*command, folder=None, exits=0, **environment):
    """Gives the command's standard output and error."""
    finished = subprocess.run(
        [str(word) for word in command],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
        check=False,
        env=os.environ | environment,
    )
    assert finished.returncode == exits, finished.stdout
    return finished.stdout


def wait_until(holds, seconds=120):
    end = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < end
        time.sleep(0.02)
