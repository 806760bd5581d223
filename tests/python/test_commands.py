import json
import subprocess

import numpy as np
import pytest
from mlir_programs import POSITIVE, program, sum_text, weighted

import lockstep


def test_a_report_is_the_commands(root, tmp_path):
    digits = root / "examples/digits"
    report = lockstep.check(digits, paths=["interp", "aarch64"], sets=0, json=tmp_path / "r.json")
    command = ["lockstep", "check", digits, "--path", "interp,aarch64", "--sets", "0"]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert str(report) == table.rstrip()
    assert report and report.verdict == "agree" and report.blame is None
    assert (report.paths["aarch64"].status, report.paths["aarch64"].exact) == ("agree", True)
    assert report.steps[0].pass_ == report["steps"][0]["pass"]
    assert json.loads((tmp_path / "r.json").read_text()) == report.to_dict()


def test_a_finding_is_a_false_report_and_can_be_reduced(root, tmp_path):
    report = lockstep.check(root / "tests/cases/blame/fuse_through_view")
    assert not report and report.verdict == "disagree"
    assert (report.blame.kind, report.blame.pass_) == ("wrong-result", "affine-loop-fusion")
    reduced = lockstep.reduce(report.blame.reproducer, tmp_path / "small", budget=1)
    assert reduced.blame.pass_ == "affine-loop-fusion"
    assert (tmp_path / "small/program.mlir").exists()


def test_a_wrong_expected_output_is_found(tmp_path):
    ones = np.ones((2, 3), np.float32)
    wrong = 2 * ones
    wrong[1, 2] = 5
    report = lockstep.check(
        program(sum_text()), [ones, ones], expected=wrong, paths="interp", output=tmp_path
    )
    assert (report.blame.kind, report.blame.element) == ("expected-output", [1, 2])
    assert report.blame.location == "expected[0]"


def test_the_cases_own_inputs_keep_its_expected_outputs(tmp_path):
    case = weighted()
    np.save(case.path / "output_0.npy", np.float32([9, 9, 9, 9]))
    assert not lockstep.check(case, [np.float32([2, 2, 2, 2])], paths="interp", output=tmp_path)
    assert lockstep.check(case, [np.float32([1, 2, 2, 2])], paths="interp")


def test_plugins_load(root, build, tmp_path):
    report = lockstep.check(
        root / "examples/plugin/program.mlir",
        pipeline="example-divide-by-shifting",
        load_pass_plugin=build / "plugin/libExamplePasses.so",
        output=tmp_path,
    )
    assert report.blame.pass_ == "example-divide-by-shifting"


def test_shapes_and_ranges_may_be_dicts():
    ranges = {0: (-3, -3), 1: "1:1"}
    report = lockstep.run(program(sum_text("?x", "i32")), shape={0: (5,), 1: 5}, ranges=ranges)
    assert report.outputs[0].tolist() == [-2] * 5
    assert report.paths["interp"].ran == "interpreted"


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"fifo_dept": 2}, TypeError, "'fifo_dept'; did you mean 'fifo_depth'"),
        ({"keep": None}, TypeError, "unexpected keyword argument 'keep'"),
        ({"every_pass": "no"}, TypeError, "needs True or False"),
        ({"seed": [1]}, TypeError, "'seed' needs N, found list"),
        ({"path": "x86", "paths": "rtl"}, TypeError, "two spellings"),
        ({"seed": 1.5}, lockstep.InputError, "^'seed' needs an integer, found '1.5'$"),
        ({"fifo_depth": 0}, lockstep.InputError, "^'fifo_depth' must be 1 or more"),
        ({"memory": "cache"}, lockstep.InputError, "^'memory' must be external or on-chip"),
        ({"io": "axi"}, lockstep.InputError, "^'io' must be memory or stream"),
        ({"paths": []}, lockstep.InputError, "is empty"),
        ({"paths": ["x87"]}, lockstep.InputError, "there is no path 'x87'"),
    ],
)
def test_bad_keywords(keywords, error, message):
    with pytest.raises(error, match=message):
        lockstep.check(program(sum_text()), **keywords)


def test_exceptions_have_the_kind_of_their_cause(monkeypatch):
    with pytest.raises(lockstep.RunError, match="x must be positive") as caught:
        lockstep.run(program(POSITIVE), [0])
    assert (caught.value.kind, caught.value.op) == ("assertion", "cf.assert")
    assert caught.value.location == "<program>/program.mlir:4:3"
    assert caught.value.report.verdict == "assertion"
    with pytest.raises(lockstep.UnsupportedError):
        lockstep.compile(program(sum_text("?x")))
    monkeypatch.setenv("PATH", "")
    with pytest.raises(lockstep.UnavailableError, match="apt-get install"):
        lockstep.run(program(sum_text()), path="aarch64")


def test_estimate(root):
    report = lockstep.estimate(root / "examples/digits", dsp=16)
    assert 0 < report.resources.dsp <= 16
    assert f"{report.estimate.cycles} cycles" in str(report)
    assert all(fifo.depth >= 1 for fifo in report.fifos) and report.fifos


def test_fuzz():
    report = lockstep.fuzz(count=2, ops=(3, 4), pipeline="cse")
    assert (report.programs, report.agreed, report.failures) == (2, 2, [])


def test_suites(tmp_path):
    case = program(sum_text())
    assert lockstep.golden.record(tmp_path, case, name="sum", paths="interp")
    assert [case.name for case in lockstep.golden.verify(tmp_path).cases] == ["sum"]
    assert lockstep.golden.update(tmp_path, "sum").verdict == "agree"
    with pytest.raises(lockstep.InputError, match="other"):
        lockstep.golden.verify(tmp_path, "other")


def test_doctor_tries_what_it_reports(monkeypatch, tmp_path):
    report = lockstep.doctor("interp", "aarch64", "python")
    assert {part: health.status for part, health in report.parts.items()} == dict.fromkeys(
        ["interp", "aarch64", "python"], "works"
    )
    monkeypatch.setenv("PATH", str(tmp_path))
    health = lockstep.doctor("rtl").parts["rtl"]
    assert health.status == "unavailable" and "apt-get install verilator" in health.detail

    for tool in ("cc", "aarch64-linux-gnu-gcc", "qemu-aarch64"):
        (tmp_path / tool).write_text("#!/bin/sh\nexit 1\n")
        (tmp_path / tool).chmod(0o755)
    report = lockstep.doctor("aarch64")
    assert not report and report.parts["aarch64"].status == "broken"


def test_doctor_imports_a_model():
    assert lockstep.doctor("onnx").parts["onnx"].status == "works"


def test_an_onnx_file_is_a_program(tmp_path):
    import onnx.parser

    text = '<ir_version: 8, opset_import: ["": 17]> f (float[N] x) => (float[N] y) { y = Neg(x) }'
    onnx.save(onnx.parser.parse_model(text), tmp_path / "neg.onnx")
    assert lockstep.run(tmp_path / "neg.onnx", [np.float32([1, -2])]).outputs[0].tolist() == [-1, 2]
    assert lockstep.check(tmp_path / "neg.onnx", shape={0: (3,)}, paths="interp")
    np.save(tmp_path / "x.npy", np.float32([3, 4, 5]))
    report = lockstep.check(tmp_path / "neg.onnx", [tmp_path / "x.npy"], paths="interp")
    assert "with the expected output" in str(report)
    negate = lockstep.compile(tmp_path / "neg.onnx", shape="x=2")
    assert negate(np.float32([1, -2])).tolist() == [-1, 2]
