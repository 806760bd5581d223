"""Crashes, interrupts, threads and forks leave Python running and nothing behind."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from commands import wait_until
from mlir_programs import ENDLESS, POSITIVE, program, sum_text

import lockstep


def marked(mark):
    """The commands of the live processes that have the mark in their environment, by id."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"MARK={mark}\0".encode() in (folder / "environ").read_bytes():
                found[int(folder.name)] = (folder / "cmdline").read_bytes().decode()
    return found


@pytest.fixture
def mark(tmp_path, monkeypatch):
    monkeypatch.setenv("MARK", str(tmp_path))
    return tmp_path


@contextlib.contextmanager
def interrupted_once(condition):
    def interrupt():
        try:
            wait_until(condition)
        finally:
            os.kill(os.getpid(), signal.SIGINT)

    # Python installs none in a job that a shell started in the background.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    # That this thread runs at all shows that the call leaves other threads free.
    thread = threading.Thread(target=interrupt)
    with pytest.raises(KeyboardInterrupt):
        thread.start()
        yield
    thread.join()
    signal.signal(signal.SIGINT, before)


def test_an_interrupt_ends_every_process_and_temporary_file(mark, monkeypatch):
    source = program(sum_text())
    scratch = mark / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    for name in ("cc", "aarch64-linux-gnu-gcc"):
        (mark / name).write_text("#!/bin/sh\ntrap '' TERM INT\nsleep 1000 &\nwait\n")
        (mark / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{mark}:{os.environ['PATH']}")
    with interrupted_once(lambda: any(each.startswith("sleep") for each in marked(mark).values())):
        lockstep.check(source, paths="aarch64")
    wait_until(lambda: not marked(mark))
    assert os.listdir(scratch) == []


@pytest.mark.parametrize("target", [None, "interp"])
def test_a_callable_works_again_after_an_interrupt(mark, target):
    spin = lockstep.compile(program(ENDLESS), target)
    assert spin(0) == 0
    start = time.monotonic()
    with interrupted_once(lambda: time.monotonic() > start + 0.3):
        spin(1)
    assert not marked(mark)
    with spin:
        assert spin(0) == 0
    assert not marked(mark)


def test_work_ends_when_python_is_killed(mark):
    source = program(ENDLESS)
    script = "import lockstep, sys; lockstep.run(sys.argv[1], [1])"
    python = subprocess.Popen(
        [sys.executable, "-c", script, source], env=os.environ | {"TMPDIR": str(mark)}
    )
    # The worker, the process that cleans up after it, and the one that runs the program.
    wait_until(lambda: sum("_lockstep.serve" in each for each in marked(mark).values()) == 3)
    python.kill()
    python.wait()
    wait_until(lambda: not marked(mark))


@pytest.mark.parametrize("target", [None, "interp"])
def test_a_failed_assertion_is_an_exception(target):
    positive = lockstep.compile(program(POSITIVE), target)
    for _ in range(2):
        with pytest.raises(lockstep.RunError, match="x must be positive") as caught:
            positive(np.int32(-1))
        assert caught.value.kind == "assertion"
        assert positive(np.int32(3)) == 3


def test_native_calls_share_one_process(mark, monkeypatch):
    add = lockstep.compile(program(sum_text("", "i32")))
    add(np.int32(0), np.int32(0))
    before = marked(mark)
    # Only the slow way needs temporary files.
    monkeypatch.setattr(tempfile, "tempdir", str(mark / "missing"))
    with ThreadPoolExecutor(4) as pool:
        sums = list(pool.map(lambda n: add(np.int32(n), np.int32(1)), range(200)))
    assert sums == list(range(1, 201))
    assert marked(mark) == before and len(before) == 1
    add = None
    assert not marked(mark)


def test_a_forked_process_leaves_its_parents_alone():
    script = """
import os, sys, numpy as np, lockstep
add = lockstep.compile(sys.argv[1])
one = np.int32(1)
add(one, one)
if os.fork() == 0:
    sys.exit(int(add(one, one + 1)))
print(os.waitstatus_to_exitcode(os.wait()[1]), add(one, one), add.folder.exists())
"""
    source = program(sum_text("", "i32"))
    assert subprocess.check_output([sys.executable, "-c", script, source]) == b"3 2 True\n"
