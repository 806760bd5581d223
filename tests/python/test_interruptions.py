"""A command that is killed, cannot write or runs twice leaves no process and no half of a file."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from commands import NATIVE, run, wait_until


def contents_of(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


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
        wait_until(pid.exists, seconds=60)
        assert any(temporary.iterdir())
        running.send_signal(how)
    wait_until(lambda: not is_running(pid.read_text().strip()), seconds=60)
    wait_until(lambda: not any(temporary.iterdir()), seconds=60)


def test_a_full_disk_leaves_a_suite_as_it_was(root, tmp_path):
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
    before = contents_of(tmp_path)
    failed = subprocess.run(
        [*command, "--replace"], preexec_fn=fill_disk, capture_output=True, text=True, check=False
    )
    assert failed.returncode == 2
    assert "cannot write this file" in failed.stdout + failed.stderr
    assert contents_of(tmp_path) == before


def test_a_tool_that_meets_a_full_disk_blames_no_back_end(root, tmp_path):
    tool = tmp_path / "verilator"
    tool.write_text("#!/bin/sh\necho other words\ncat $0 >/dev/full\n")
    tool.chmod(0o755)
    settings = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "LOCKSTEP_CACHE": "off", "LC_ALL": "C"}
    case = root / "tests/cases/integer/zero_extend"
    output = run("lockstep", "check", case, "--path=rtl", exits=2, **settings)
    assert "a disk is full: cat: write error: No space left on device" in output


def test_a_tool_that_is_silent_on_a_full_disk_is_not_believed(root, tmp_path, small_disk):
    # Enough for each file that is written, and not for the probe that follows a tool.
    settings = small_disk(tmp_path, 1 << 30) | {"TMPDIR": str(tmp_path)}
    case = root / "tests/cases/integer/zero_extend"
    output = run("lockstep", "check", case, "--path", NATIVE, exits=2, **settings)
    assert f"{tmp_path}: No space left on device; make room" in output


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


@pytest.fixture
def small_disk(tmp_path):
    """Gives the settings for small_disk.c."""
    source = Path(__file__).with_name("small_disk.c")
    run("gcc", "-shared", "-fPIC", source, "-o", tmp_path / "small_disk.so")
    return lambda folder, room: {
        "LD_PRELOAD": str(tmp_path / "small_disk.so"),
        "SMALL_DISK": str(folder),
        "SMALL_DISK_ROOM": str(room),
    }


def test_a_full_disk_is_no_regression_no_failing_seed_and_nothing_to_reduce(root, tmp_path):
    case = root / "tests/cases/integer/zero_extend"
    run("lockstep", "golden", "record", tmp_path / "suite", case, "--path=aarch64,armv7")
    # It fails only for a program that is larger than the one that fuzz tries its flags on.
    tool = tmp_path / "qemu-arm"
    tool.write_text(
        '#!/bin/sh\n[ "$(cat input_* | wc -c)" = 16 ] && exec $REAL "$@"\ncat $0 >/dev/full\n'
    )
    tool.chmod(0o755)
    settings = {"REAL": shutil.which("qemu-arm"), "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    for command in (
        ["golden", "verify", "suite"],
        ["golden", "update", "suite", "--yes"],
        ["fuzz", "--count=1", "-o", "failures"],
        ["reduce", case, "-o", "reduced"],
    ):
        output = run(
            "lockstep", *command, "--path=armv7", folder=tmp_path, exits=2, LC_ALL="C", **settings
        )
        assert "a disk is full" in output
    assert not [*tmp_path.glob("failures/*"), *tmp_path.glob("reduced/*")]


def test_a_compilation_without_room_leaves_the_folder_as_it_was(root, tmp_path, small_disk):
    out = tmp_path / "disk/out"
    command = ["lockstep", "compile", root / "examples/digits", "-o", out, "--target"]
    run(*command, NATIVE)
    before = contents_of(out.parent)
    assert "No space left" in run(*command, "rtl", exits=2, **small_disk(out.parent, 50_000))
    assert contents_of(out.parent) == before


def test_a_compilation_that_stopped_while_moving_files_in_can_be_repeated(root, tmp_path):
    command = ["lockstep", "compile", root / "examples/digits", "-o", tmp_path, "--target", NATIVE]
    run(*command)
    before = contents_of(tmp_path)
    (tmp_path / "manifest.json").rename(tmp_path / ".unfinished.json")
    run(*command)
    assert contents_of(tmp_path).keys() == before.keys()


def test_an_interrupted_campaign_leaves_no_program_that_was_being_checked(tmp_path):
    command = ["lockstep", "fuzz", "-j2", "--count=1000"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}) as running:
        wait_until(lambda: any(tmp_path.glob("lockstep-reproducer-*/seed-*")), seconds=60)
        running.kill()
    wait_until(lambda: not any(tmp_path.iterdir()), seconds=60)


@pytest.mark.parametrize("flags", [[], ["--json", "-"]])
def test_a_report_that_cannot_be_printed_is_an_error(root, flags):
    command = ["lockstep", "check", root / "examples/digits", "--path=interp", *flags]
    assert "cannot write to standard output" in run(
        "sh", "-c", '"$@" >/dev/full', "sh", *command, exits=2
    )


def test_python_says_that_its_temporary_disk_is_full(root, tmp_path, small_disk):
    script = """import lockstep, sys
try:
    lockstep.check(sys.argv[1], paths=["interp"])
except lockstep.InputError as error:
    sys.exit(3 if "No space left" in str(error) else 4)"""
    disk = tmp_path / "disk"
    disk.mkdir()
    case = root / "examples/digits"
    run(sys.executable, "-c", script, case, exits=3, TMPDIR=str(disk), **small_disk(disk, 16))
