"""A command that is killed, or that cannot write, leaves no process and no half of a file."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest


def wait_until(holds):
    end = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < end
        time.sleep(0.05)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_children_of_a_tool_end_with_the_command(root, tmp_path, how):
    pid = tmp_path / "pid"
    tool = tmp_path / "verilator"
    tool.write_text(
        f"#!/bin/sh\ntrap '' TERM INT\nsleep 600 &\necho $! >{pid}.new\nmv {pid}.new {pid}\nwait\n"
    )
    tool.chmod(0o755)
    settings = {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "LOCKSTEP_CACHE": "off",
        "TMPDIR": str(tmp_path),
    }
    command = ["lockstep", "run", root / "examples/digits", "--path", "rtl"]
    with subprocess.Popen(
        command,
        env=os.environ | settings,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as running:
        wait_until(pid.exists)
        running.send_signal(how)
    wait_until(lambda: not is_running(pid.read_text().strip()))


def test_a_full_disk_leaves_a_suite_as_it_was(root, tmp_path):
    def contents():
        return {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}

    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    command = [
        "lockstep",
        "golden",
        "record",
        tmp_path / "suite",
        root / "examples/digits",
        "--path",
        "interp",
    ]
    subprocess.run(command, check=True, capture_output=True)
    before = contents()
    failed = subprocess.run(
        [*command, "--replace"], preexec_fn=fill_disk, capture_output=True, text=True, check=False
    )
    assert failed.returncode == 2
    assert "cannot write this file" in failed.stdout + failed.stderr
    assert contents() == before
