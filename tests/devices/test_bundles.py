"""A bundle runs and judges a program by itself, and `check` reads its result back."""

import contextlib
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from commands import FOREIGN, NATIVE, ROOT, wait_until
from device_support import CHAIN, lockstep, saved, start

DIGITS = ROOT / "examples/digits"
TOOLS = ("dirname", "rm", "mkdir", "uname", "tr", "grep", "chmod", "tail", "mv", "cat", "cksum")


def change(file, dtype, how):
    values = np.fromfile(file, dtype)
    values[5] = how(values[5])
    values.tofile(file)


@pytest.fixture
def bare_path(tmp_path):
    """No compiler, no Python and no qemu."""
    (tmp_path / "bin").mkdir()
    for tool in TOOLS:
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    return str(tmp_path / "bin")


def test_a_bundle_needs_nothing_and_runs_wherever_it_is(tmp_path, bare_path):
    lockstep("bundle", DIGITS, "--target", NATIVE, "-o", tmp_path / "made", "--sets", "1")
    bundle = (tmp_path / "made").rename(tmp_path / """it's "a" $bundle""")
    assert "has no result" in lockstep("check", DIGITS, "--result", bundle, exits=2)["text"]
    assert "verdict: agree, exactly" in start(bundle, PATH=bare_path)
    result = json.loads((bundle / "result/result.json").read_text())
    report = lockstep("check", DIGITS, "--result", bundle)
    assert report["inputs"] == ["given", "wide"]
    assert report["paths"][NATIVE]["run_seconds"] == result["seconds"][0] > 0
    assert report["paths"][NATIVE]["ran"] == result["ran"]

    change(bundle / "result/1/output_0.bin", np.int32, lambda value: value + 1)
    blame = lockstep("check", DIGITS, "--result", bundle, "-o", tmp_path / "found", exits=1)[
        "blame"
    ]
    assert (blame["kind"], blame["inputs"], blame["element"]) == ("backend", "wide", [0, 5])

    change(bundle / "sets/0/output_0.bin", np.int32, lambda value: value + 1)
    assert "sets/0/output_0.bin is missing or damaged" in start(bundle, exits=2)
    sums = (bundle / "checksums").read_text()
    (bundle / "checksums").write_text(re.sub(".* sets/0/output_0.bin\n", "", sums))
    assert re.search(r"element 5: expected .*\(1 of 320", start(bundle, exits=1))
    (bundle / "program").write_bytes(b"short")
    assert "program is missing or damaged" in start(bundle, exits=2)


def test_another_processor_needs_qemu(tmp_path, bare_path):
    program, bundle = saved(tmp_path, CHAIN), tmp_path / "bundle"
    lockstep("bundle", program, "--target", FOREIGN, "-o", bundle)
    assert f"this is for {FOREIGN}" in start(bundle, exits=3, PATH=bare_path)
    assert "agree, exactly (emulated" in start(bundle)
    assert lockstep("check", program, "--result", bundle)["paths"][FOREIGN]["ran"] == "emulated"


def test_a_result_belongs_to_its_bundle_and_its_program(tmp_path):
    program = saved(tmp_path, CHAIN)
    for seed in "12":
        lockstep("bundle", program, "--target", NATIVE, "-o", tmp_path / seed, "--seed", seed)
    start(tmp_path / "1")
    shutil.copytree(tmp_path / "1/result", tmp_path / "2/result")
    assert (
        "another bundle" in lockstep("check", program, "--result", tmp_path / "2", exits=2)["text"]
    )
    saved(tmp_path, CHAIN.replace("subf", "addf"))
    assert (
        "another program" in lockstep("check", program, "--result", tmp_path / "1", exits=2)["text"]
    )
    (tmp_path / "run").write_text("mine")
    lockstep("bundle", program, "--target", NATIVE, "-o", tmp_path, exits=2)
    assert (tmp_path / "run").read_text() == "mine"


def test_run_time_sizes_are_padded(tmp_path):
    text = CHAIN.replace("4x8", "?x8").replace("xf32>, %y", 'xf32> {lockstep.dims = ["n"]}, %y')
    text = text.replace("xf32>) ->", 'xf32> {lockstep.dims = ["n"]}) ->')
    program = saved(tmp_path, text.replace("> {\n", "> attributes {lockstep.sizes = {n = 6}} {\n"))
    lockstep("bundle", program, "--target", NATIVE, "-o", tmp_path / "b")
    assert "verdict: agree, exactly" in start(tmp_path / "b")
    assert lockstep("check", program, "--result", tmp_path / "b")["exact"]


def test_cuda_is_emulated_only_if_asked(tmp_path, bare_path):
    program, bundle = saved(tmp_path, CHAIN), tmp_path / "bundle"
    lockstep("bundle", program, "--target", "cuda", "-o", bundle, "--sets", "1")
    assert "no GPU" in start(bundle, exits=3, PATH=bare_path)
    assert "agree, exactly (emulated" in start(bundle, "--emulate")
    assert lockstep("check", program, "--result", bundle)["paths"]["cuda"]["ran"] == "emulated"


def test_a_board_takes_the_users_own_binary(tmp_path):
    program, project, bundle = saved(tmp_path, CHAIN), tmp_path / "project", tmp_path / "bundle"
    lockstep("compile", program, "--target", "rtl", "-o", project)
    binary = "build/simulated/vitis_main.xclbin"
    subprocess.run(["make", "-s", binary], cwd=project, check=True)
    flags = ["bundle", program, "--target", "rtl", "-o", bundle, "--sets", "1"]
    lockstep(*flags)
    assert "there is no device binary" in start(bundle, exits=3)
    lockstep(*flags, "--xclbin", project / binary)
    said = start(bundle, "--emulate", SIMULATOR_OPT="-O0")
    assert re.search(r"s, and the estimate is 0\.0+[1-9]", said)
    assert "agree, exactly (simulated" in said
    assert "; the estimate is" in lockstep("check", program, "--result", bundle)["text"]
    (bundle / "compiled/build/device/vitis_main.xclbin").write_text("something else")
    assert "is not for the stand-in" in start(bundle, "--emulate", exits=3)


@pytest.mark.parametrize("flushes", [True, False])
def test_a_board_may_declare_that_it_flushes_subnormals(tmp_path, flushes):
    text = (ROOT / "hw/boards/u55c.toml").read_text()
    board, program, bundle = tmp_path / "b.toml", saved(tmp_path, CHAIN), tmp_path / "bundle"
    board.write_text(f"flushes_subnormals = {str(flushes).lower()}\n{text}")
    x, y = np.ones((2, 4, 8), np.float32)
    x.flat[5], y.flat[5] = 0, 1e-20
    np.savez(tmp_path / "in.npz", x, y)
    flags = ["--board", board, "--input", tmp_path / "in.npz", "--sets", "0"]
    lockstep("bundle", program, "--target", "hls", "-o", bundle, *flags)
    subprocess.run(["cc", "judge.c", "-o", "judge", "-lm"], cwd=bundle, check=True)

    def verdicts(element):
        """Of the bundle's judge and of a check, if a board gave that in place of 1e-40."""
        (bundle / "result/0").mkdir(parents=True, exist_ok=True)
        output = shutil.copy(bundle / "sets/0/output_0.bin", bundle / "result/0")
        change(output, np.float32, lambda _: element)
        index = json.loads((bundle / "bundle.json").read_text())
        result = {"format": 1, "bundle": index["id"], "ran": "device", "seconds": [1]}
        (bundle / "result/result.json").write_text(json.dumps(result))
        judge = ["./judge", "f32", "sets/0/output_0.bin", output, "sets/0/output_0.bounds"]
        judged = subprocess.run(judge, cwd=bundle, capture_output=True, text=True, check=False)
        agrees = "agrees" in judged.stdout
        lockstep("check", program, "--result", bundle, "-o", tmp_path / "found", exits=1 - agrees)
        return agrees

    assert verdicts(0) == flushes
    assert not verdicts(1e-30)


def test_a_stopped_run_takes_its_program_with_it(tmp_path):
    lockstep("bundle", saved(tmp_path, CHAIN), "--target", NATIVE, "-o", tmp_path / "b")

    def programs():
        found = []
        for link in Path("/proc").glob("[0-9]*/exe"):
            with contextlib.suppress(OSError):
                found += [link] if link.readlink() == tmp_path / "b/program" else []
        return found

    with subprocess.Popen([tmp_path / "b/run", "--repeat", "2000000000"]) as running:
        wait_until(programs)
        running.terminate()
    wait_until(lambda: not programs())
