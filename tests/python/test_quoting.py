"""Names and paths stay text in generated C++, SystemVerilog and Makefiles, and in commands."""

import json
import shutil

import numpy as np
import pytest
from commands import NATIVE, ROOT, run

FOLDER = """it's a "dir" $(touch ran) `touch ran` #;*%=,}\\ é"""
# Each part would end a string or a comment, or start a directive, in one of the languages.
NAME = 'a "b" */ \n#error x\r\n`error $(error x) $(touch ran) \' ??/ verilator bad\\'
LITERAL = '"' + "".join(f"\\{byte:02X}" for byte in NAME.encode()) + '"'
PROGRAM = f"""
func.func @{LITERAL}(%x: tensor<2x4xi32>) -> tensor<2x4xi32> {{
  %c = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, 9]]> : tensor<2x4xi32> loc({LITERAL})
  %y = arith.muli %x, %c : tensor<2x4xi32> loc({LITERAL})
  return %y : tensor<2x4xi32>
}}
"""


@pytest.fixture
def place(tmp_path, monkeypatch):
    """Holds the program, and is the working, temporary and cache folder."""
    folder = tmp_path / FOLDER
    folder.mkdir()
    (folder / "it's.mlir").write_text(PROGRAM)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setenv("LOCKSTEP_CACHE", str(folder))
    yield folder
    assert not list(tmp_path.rglob("ran"))


@pytest.mark.parametrize("target", ["x86", "aarch64", "armv7", "rtl", "hls", "cuda"])
def test_an_exported_folder_builds_and_agrees(place, target):
    program, out = place / "it's.mlir", place / "out put"
    run("lockstep", "compile", program, "--target", target, "-o", out)
    assert json.loads((out / "manifest.json").read_text())["entry"] == NAME
    assert "verdict: agree, exactly" in run("lockstep", "check", program, "--compiled", out)


@pytest.mark.parametrize("target", ["rtl", "hls"])
def test_a_vitis_project_runs_by_its_makefile(place, target):
    run("lockstep", "compile", "it's.mlir", "--target", target, "-o", "project")
    x = np.arange(8, dtype=np.int32).reshape(2, 4)
    np.save("input_0.npy", x)
    np.save("output_0.npy", x * np.int32([[1, 2, 3, 4], [5, 6, 7, 9]]))
    quick = ["CXXFLAGS=-O0", "SIMULATOR_OPT=-O0"]
    assert "agrees, exactly" in run("make", "simulate", "ARGS=--case ..", *quick, folder="project")


def test_files_that_passes_read_may_lie_there(place):
    shutil.copy(ROOT / "hw/boards/u55c.toml", place)
    shutil.copytree(ROOT / "examples/intrinsics/padded_conv", place / "conv")
    (place / "schedule.mlir").write_text(
        """module attributes {transform.with_named_sequence} {
          transform.named_sequence @__transform_main(%p: !transform.any_op {transform.readonly}) {
            transform.yield } }"""
    )
    files = ["--board", place / "u55c.toml", "--schedule", place / "schedule.mlir"]
    assert "cycles" in run("lockstep", "estimate", ROOT / "examples/digits", *files)
    flags = ["--intrinsics", place / "conv/tap.mlir", "--path", NATIVE, "--sets=1"]
    assert "verdict: agree" in run("lockstep", "check", place / "conv", *flags)
