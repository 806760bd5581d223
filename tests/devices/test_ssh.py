"""`check --device`, against an sshd on loopback with qemu behind it."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest
from commands import FOREIGN, NATIVE, wait_until
from device_support import CHAIN, lockstep, saved

QEMU = "qemu-x86_64" if FOREIGN == "x86" else "qemu-aarch64"


def script(file, text):
    file.write_text(f"#!/bin/sh\n{text}\n")
    file.chmod(0o755)


class Device:
    """Its programs come first from `bin`, and its temporary files go to `tmp`."""

    def __init__(self, folder):
        self.folder, self.bin, self.tmp = folder, folder / "bin", folder / "tmp"
        for each in (self.bin, self.tmp, folder / "local"):
            each.mkdir()
        for key in ("host", "user"):
            subprocess.run(
                ["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True
            )
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.search_path(f"{self.bin}:/usr/bin:/bin")
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\n"
            f"AuthorizedKeysFile {folder}/user.pub\nAuthenticationMethods publickey\n"
            f"ForceCommand {folder}/login\n"
        )
        (folder / "known_hosts").write_text(
            f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}"
        )
        (folder / "config").write_text(
            f"Host board\nHostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\n"
            f"IdentityFile {folder}/user\nIdentitiesOnly yes\n"
            f"UserKnownHostsFile {folder}/known_hosts\n"
        )
        # It stands for the user's own set-up, which ssh reads from no place that a test can choose.
        script(folder / "local/ssh", f'exec {shutil.which("ssh")} -F {folder}/config "$@"')
        if os.getuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        self.server = subprocess.Popen(
            ["/usr/sbin/sshd", "-D", "-f", folder / "sshd_config", "-E", folder / "log"]
        )
        wait_until(
            lambda: (folder / "log").exists() and "listening" in (folder / "log").read_text(),
            seconds=30,
        )

    def search_path(self, path):
        settings = f"PATH={shlex.quote(path)} TMPDIR={self.tmp}"
        script(
            self.folder / "login",
            f'printf Welcome; {settings} exec /bin/sh -c "$SSH_ORIGINAL_COMMAND"',
        )

    def check(self, *flags, path=FOREIGN, exits=0):
        report = lockstep(
            *("check", saved(self.folder, CHAIN), "--path", path, "--device", "ssh://board"),
            *("-o", self.folder / "found", *flags),
            exits=exits,
            PATH=f"{self.folder}/local:{os.environ['PATH']}",
        )
        wait_until(lambda: not any(self.tmp.iterdir()), seconds=30)
        return report


@pytest.fixture
def device(tmp_path):
    device = Device(tmp_path)
    yield device
    device.server.terminate()
    device.server.wait()


def test_it_reports_what_ran_the_code(device):
    report = device.check()
    assert (report["exact"], report["paths"][FOREIGN]["ran"]) == (True, "emulated")
    is_virtual = "QEMU" in Path("/proc/cpuinfo").read_text()
    assert device.check(path=NATIVE)["paths"][NATIVE]["ran"] == (
        "emulated" if is_virtual else "device"
    )


def test_intermediate_tensors_name_the_first_wrong_op(device):
    # A processor whose results have a wrong bit: all but the first of several, or the only one.
    script(
        device.bin / QEMU,
        f"""{shutil.which(QEMU)} "$@" || exit
        for file in "$@"; do
          case $file:$# in result/*/output_[1-9].bin:* | result/*/output_0.bin:7)
            printf '\\177' | dd of="$file" bs=1 seek=6 conv=notrunc 2>/dev/null ;;
          esac
        done""",
    )
    kept = device.folder / "kept"
    blame = device.check("--sets", "1", "--intermediates", kept, exits=1)["blame"]
    assert (blame["kind"], blame["op"], blame["layer"]) == ("backend", "arith.mulf", "second")
    same = [
        np.array_equal(*(np.load(kept / f"{side}_{n}.npy") for side in ("expected", "device")))
        for n in range(3)
    ]
    assert same == [True, False, False]


def test_a_program_that_crashes_there_is_a_finding(device):
    script(device.bin / QEMU, "kill -SEGV $$")
    assert "ended with code 139" in device.check(exits=1)["blame"]["reason"]


def test_the_wrong_processor_is_named(device):
    script(device.bin / QEMU, "kill -ILL $$")
    assert "processor cannot run the program" in device.check(exits=3)["text"]
    (device.bin / QEMU).unlink()
    for tool in [
        "sh",
        "mktemp",
        "tar",
        "rm",
        "sleep",
        "cat",
        "dirname",
        "mkdir",
        "uname",
        "cksum",
        "tr",
    ]:
        (device.bin / tool).symlink_to(shutil.which(tool))
    device.search_path(str(device.bin))
    assert f"this is for {FOREIGN}, and the processor here is" in device.check(exits=3)["text"]


def test_a_time_out_ends_the_run_there_too(device):
    script(device.bin / QEMU, f"echo $$ >{device.folder}/pid; exec sleep 600")
    assert (
        "did not finish in time" in device.check("--timeout", "6", "--sets", "1", exits=1)["text"]
    )
    stat = Path("/proc", (device.folder / "pid").read_text().strip(), "stat")
    wait_until(lambda: not stat.exists() or stat.read_text().split()[2] == "Z", seconds=30)


def test_a_dropped_link_is_said(device):
    # The server's process for this connection is the parent of the session's leader.
    script(
        device.bin / QEMU,
        "kill -9 $(cut -d' ' -f4 /proc/$(cut -d' ' -f6 /proc/$$/stat)/stat); sleep 600",
    )
    assert "was dropped" in device.check(exits=3)["text"]
    device.server.terminate()
    device.server.wait()
    assert "Connection refused" in device.check(exits=3)["text"]


@pytest.mark.parametrize("address", ["board", "ssh://-oProxyCommand=x", "ssh://a b", "ssh://a;b"])
def test_an_address_is_only_an_address(tmp_path, address):
    flags = ["--path", NATIVE, f"--device={address}"]
    assert "needs ssh://HOST" in lockstep("check", saved(tmp_path, CHAIN), *flags, exits=2)["text"]
