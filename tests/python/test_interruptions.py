"""A command that is killed, cannot write or runs twice leaves no process and no half of a file."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from commands import NATIVE, run, wait_until


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_tool_its_children_and_its_files_end_with_the_command(root, tmp_path, how):
    pid = tmp_path / "pid"
    tool = tmp_path / "verilator"
    tool.write_text(
        "#!/bin/sh\ntrap '' TERM INT\nmktemp\nsleep 600 &\n"
        f"echo $! >{pid}.new\nmv {pid}.new {pid}\nwait\n"
    )
    tool.chmod(0o755)
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    settings = {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "LOCKSTEP_CACHE": "off",
        "TMPDIR": str(temporary),
    }
    command = ["lockstep", "run", root / "examples/digits", "--path", "rtl"]
    with subprocess.Popen(
        command,
        env=os.environ | settings,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as running:
        wait_until(pid.exists)
        assert any(temporary.iterdir())
        running.send_signal(how)
    wait_until(lambda: not is_running(pid.read_text().strip()))
    wait_until(lambda: not any(temporary.iterdir()))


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


def test_a_tool_that_meets_a_full_disk_blames_no_back_end(root, tmp_path):
    tool = tmp_path / "verilator"
    tool.write_text("#!/bin/sh\necho other words\ncat $0 >/dev/full\n")
    tool.chmod(0o755)
    settings = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "LOCKSTEP_CACHE": "off", "LC_ALL": "C"}
    case = root / "tests/cases/integer/zero_extend"
    output = run("lockstep", "check", case, "--path=rtl", exits=2, **settings)
    assert "a disk is full: cat: write error: No space left on device" in output


def test_a_tool_that_is_silent_on_a_full_disk_is_not_believed(root, tmp_path):
    (tmp_path / "full.c").write_text("#include <errno.h>\nint posix_fallocate() { return ENOSPC; }")
    run("gcc", "-shared", "-fPIC", "full.c", "-o", "full.so", folder=tmp_path)
    settings = {"LD_PRELOAD": str(tmp_path / "full.so"), "TMPDIR": str(tmp_path)}
    case = root / "tests/cases/integer/zero_extend"
    output = run("lockstep", "check", case, "--path", NATIVE, exits=2, **settings)
    assert f"{tmp_path}: its disk is full" in output


@pytest.mark.parametrize("path", ["rtl", "hls"])
def test_runs_that_share_a_cache_leave_entries_that_serve(root, tmp_path, path):
    command = ["lockstep", "check", root / "tests/cases/integer/zero_extend", "--path", path]
    shared = {"LOCKSTEP_CACHE": str(tmp_path / "cache")}
    runs = [subprocess.Popen(command, env=os.environ | shared) for _ in range(2)]
    assert [each.wait() for each in runs] == [0, 0]
    assert not list(tmp_path.rglob("*partial*"))

    # Both paths build with make, so this run can only pass on what the others stored.
    (tmp_path / "make").symlink_to("/bin/false")
    broken = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    run(*command, **shared, **broken)
    run(*command, **broken, LOCKSTEP_CACHE="off", TMPDIR=str(tmp_path), exits=1)
