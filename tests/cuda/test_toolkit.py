"""Builds exported folders with NVIDIA's toolkit, where it is installed. Nothing is run."""

import os
import re
import shutil
import subprocess

import pytest
from commands import LOCKSTEP, ROOT, run
from cuda_programs import scheduled_program
from cuda_support import export, matmul, padded_convolution

pytestmark = pytest.mark.skipif(not shutil.which("nvcc"), reason="the CUDA toolkit is optional")

PROGRAMS = {
    "f32": matmul(4096, 4096, 4096),
    "f16": matmul(4096, 4096, 4096, "f16"),
    "small": matmul(180, 190, 210),
    "i8": matmul(4096, 4096, 4096, "i8", "i32"),
    "convolution": padded_convolution(128, 10, 256, 128, "bf16"),
    "schedules": scheduled_program(0),
    "softmax": ROOT / "tests/cases/float/softmax_scores",
}


@pytest.mark.parametrize("arch", ["sm_80", "sm_90"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_both_routes_build_without_spills(name, arch, tmp_path):
    out, manifest = export(PROGRAMS[name], tmp_path, "--arch", arch)
    for command in (
        ["nvcc", "-cubin", "-O3", "-Werror=all-warnings", "-Xptxas=-v", "kernels.cu"],
        ["ptxas", "-v", "kernels.ptx"],
    ):
        said = run(*command, f"-arch={arch}", "--fmad=false", folder=out)
        frames = re.findall(r"(\d+) bytes stack frame, (\d+) bytes spill stores", said)
        assert frames == [("0", "0")] * len({each["kernel"] for each in manifest["launches"]})


def test_cmake_links_a_folder_with_a_linked_module_and_its_benchmark(tmp_path):
    example = ROOT / "examples/llvm"
    out, _ = export(example / "program.mlir", tmp_path, "--link", example / "softsign.ll", "--keep")
    for name in ("unoptimized.ll", "ll", "bc", "ptx", "cubin"):
        assert (out / f"kernels.{name}").stat().st_size > 0
    run("cmake", "-S", out, "-B", tmp_path / "build", "-G", "Ninja")
    run("cmake", "--build", tmp_path / "build", "--target", "main", "bench")


def test_libdevice_is_found(tmp_path):
    program = (ROOT / "examples/llvm/program.mlir").read_text().replace("softsign", "__nv_erfinvf")
    out, _ = export(program, tmp_path, "--keep")
    assert "lg2.approx" in (out / "kernels.ptx").read_text()
    assert "__nv_erfinvf" in (out / "linked.ptx").read_text()


def test_the_device_path_builds_with_the_toolkit(tmp_path):
    """The driver's list of GPUs is a stand-in, so without a real one the run itself fails."""
    lister = tmp_path / "nvidia-smi"
    lister.write_text("#!/bin/sh\necho 'GPU 0: a stand-in'")
    lister.chmod(0o755)
    example = ROOT / "examples/llvm"
    finished = subprocess.run(
        [
            LOCKSTEP,
            "run",
            example / "program.mlir",
            "--link",
            example / "softsign.ll",
            "--path=cuda",
        ],
        env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "LOCKSTEP_CUDA": "device"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert finished.returncode == 0 or "CUDA failed while" in finished.stderr, finished.stderr
