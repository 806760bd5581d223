"""The emitted C++ means what the IR meant: with our headers, under sanitizers, and with AMD's."""

import re
import sys
from importlib.metadata import distribution

import integer_ops
import numpy as np
import pytest
from commands import LOCKSTEP, ROOT
from hls_support import SANITIZED, STRICT, attempt, compile_project, make, record_expected
from support import PROGRAMS, replace_in, run

DIGITS = ROOT / "examples/digits"
DENSE = ROOT / "tests/lit/hardware/Inputs/dense-layer.mlir"
TEST_BENCH = "objects/testbench"
OPS_BEFORE_TRUNCATION = "41"


def write_case(folder, kind):
    """Every op on the type. `f64-bf16` also narrows the first to the second, in every mode."""
    if kind.startswith("i"):
        return integer_ops.write_case(folder, int(kind[1:]))
    real, _, narrow = kind.partition("-")
    writer = ROOT / "tests/lit/rtl/Inputs/float_ops.py"
    run(sys.executable, writer, folder, real, "3", *([] if narrow else [OPS_BEFORE_TRUNCATION]))
    if narrow:
        replace_in(folder / "program.mlir", " f16", f" {narrow}")


def assert_passes(case, folder, *flags, settings, compiler="g++"):
    """The C test bench gives the bits of the interpreter on the last form."""
    compile_project(case, folder, *flags)
    record_expected(folder, case, folder / "expected")
    bench = make(folder, TEST_BENCH, *settings, compiler=compiler)
    assert run(bench, case, "expected", folder=folder).endswith("PASS\n")


def vendor_headers():
    return distribution("hls4ml").locate_file("hls4ml/templates/vivado/ap_types")


@pytest.mark.parametrize(
    "kind",
    ["i1", "i5", "i8", "i32", "i64", "i100", "f16", "bf16", "f32-bf16", "f64-f16", "f64-f32"],
)
def test_every_op_is_exact_and_clean_under_the_sanitizers(tmp_path, kind):
    write_case(tmp_path / "case", kind)
    assert_passes(tmp_path / "case", tmp_path / "project", "--dsp", "4000", settings=[SANITIZED])


@pytest.mark.parametrize("flags", [[], ["--memory", "on-chip", "--dsp", "8"]])
def test_buffers_and_roms_are_clean_under_the_sanitizers(tmp_path, flags):
    assert_passes(DIGITS, tmp_path, *flags, settings=[SANITIZED])


def test_the_sanitizers_see_a_sum_that_wraps_in_plain_cxx(tmp_path):
    write_case(tmp_path / "case", "i32")
    compile_project(tmp_path / "case", tmp_path / "project")
    helper = "wrap<T>(as_unsigned(a) + as_unsigned(b))"
    replace_in(tmp_path / "project/kernels/lockstep_integers.h", helper, "T(a + b)")
    bench = make(tmp_path / "project", TEST_BENCH, SANITIZED)
    finished = attempt(bench, tmp_path / "case", folder=tmp_path / "project")
    assert "signed integer overflow" in finished.stderr


@pytest.mark.parametrize("kind", ["i5", "i100", "digits"])
def test_the_kernels_run_on_amds_headers(tmp_path, kind):
    case, flags = DIGITS, ["--io", "stream"]
    if kind != "digits":
        case, flags = tmp_path / "case", ["--dsp", "4000"]
        write_case(case, kind)
    folder = tmp_path / "project"
    settings = [f"VENDOR_INCLUDE={vendor_headers()}", "CXXFLAGS=-O0 -MD"]
    assert_passes(case, folder, *flags, settings=settings)
    included = (folder / "objects/kernels/kernel_main.d").read_text()
    assert "ap_types/ap_int.h" in included and "ap_types/hls_stream.h" in included


def test_the_test_bench_can_fail(tmp_path):
    compile_project(DIGITS, tmp_path)
    bench = make(tmp_path, TEST_BENCH, STRICT, compiler="clang++-22")
    assert run(bench, DIGITS, folder=tmp_path).endswith("PASS\n")
    wrong = np.load(DIGITS / "output_0.npy")
    wrong[3, 4] += 1
    np.save(tmp_path / "output_0.npy", wrong)
    finished = attempt(bench, DIGITS, ".", folder=tmp_path)
    assert finished.returncode == 1
    assert "element 34 is" in finished.stdout and "1 of 320 elements differ" in finished.stdout
    np.save(tmp_path / "output_0.npy", wrong.astype(np.float32))
    finished = attempt(bench, DIGITS, ".", folder=tmp_path)
    assert finished.returncode == 2 and "needs to hold i32" in finished.stdout


@pytest.mark.parametrize(
    ("layer", "function"),
    [(r"0 */ #error \\\22 \0A", "task_n0_error"), ("hls::half", "task_hls_half"), ("l", "task_l")],
)
def test_a_layers_name_stays_text(tmp_path, layer, function):
    folder = tmp_path / "project"
    text = DENSE.read_text().replace('loc("dense")', f'loc("{layer}")')
    (tmp_path / "named.mlir").write_text(text.replace("@main", '@"class"'))
    compile_project(tmp_path / "named.mlir", folder)
    make(folder, "objects/kernels/kernel_class.o", STRICT)
    assert f"static void {function}(" in (folder / "kernels/kernel_class.cpp").read_text()


def refusal(program, folder):
    finished = attempt(LOCKSTEP, "compile", program, "--target", "hls", "-o", folder)
    assert finished.returncode == 2
    return finished.stderr


def test_an_integer_wider_than_the_vendors_is_refused(tmp_path):
    program = tmp_path / "wide.mlir"
    program.write_text((PROGRAMS / "fork.mlir").read_text().replace("i3", "i513"))
    assert re.search(r"wide.mlir:\d+:.*up to 512 bits", refusal(program, tmp_path / "project"))


def test_a_buffer_that_no_lock_could_hold_is_refused(tmp_path):
    compile_project(ROOT / "tests/lit/streams/Inputs/two-kernels.mlir", tmp_path / "project")
    form = max((tmp_path / "project/steps").glob("*.mlir")).read_text()
    (tmp_path / "early.mlir").write_text(form.replace("(d0 - 3 == 0)", "(d0 - 2 == 0)"))
    assert "released in their last" in refusal(tmp_path / "early.mlir", tmp_path / "early")
