import json

import pytest
from commands import LOCKSTEP, NATIVE, run
from cpu_support import export, matmul, report_of, write


def script(choices, loops=(24, 40, 32), attributes=""):
    return f"""module attributes {{transform.with_named_sequence{attributes}}} {{
      transform.named_sequence @__transform_main(%p: !transform.any_op {{transform.readonly}}) {{
        transform.lockstep.schedule %p loops {list(loops)} with {{{choices}}} : !transform.any_op
        transform.yield
      }}
    }}"""


@pytest.fixture
def product(tmp_path):
    return write(matmul(24, 32, 40, "i32"), tmp_path)


def test_a_schedule_shapes_the_code_and_travels_with_the_folder(product, tmp_path):
    schedule = write(script("rows = 3, vectors = 1, unroll = 2"), tmp_path, "mine.mlir")
    out, _ = export(product, "--schedule", schedule, "--keep", "--cpu=haswell", target="x86")
    assert next(out.glob("steps/*-make-kernels.mlir")).read_text().count("arith.muli") == 3 * 2
    out, _ = export(product, "--schedule", schedule)
    schedule.unlink()
    report = report_of("check", product, "--compiled", out)
    assert "lockstep-place-schedules" in [step["pass"] for step in report["steps"]]


def test_a_schedule_for_another_target_is_left_out_with_a_note(product, tmp_path):
    text = script("unroll = [1, 4, 1]", attributes=', lockstep.targets = ["rtl"]')
    report = report_of("check", product, "--path=aarch64", "--schedule", write(text, tmp_path, "s"))
    assert "aarch64: the schedule was left out, since it is for rtl" in report["notes"]


def test_a_script_by_hand_runs_on_the_source(product, tmp_path):
    text = """module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%p: !transform.any_op {transform.readonly}) {
        %0 = transform.structured.match ops{["linalg.matmul"]} in %p
            : (!transform.any_op) -> !transform.any_op
        %1 = transform.dataflow.unroll %0 [1, 2, 1] : (!transform.any_op) -> !transform.any_op
        transform.yield
      }
    }"""
    estimate = report_of("estimate", product, "--schedule", write(text, tmp_path, "s"))["estimate"]
    assert 24 * 32 * 40 / 2 <= estimate["cycles"] < 24 * 32 * 40


@pytest.mark.parametrize(
    ("text", "target", "message"),
    [
        (script("rose = 3"), NATIVE, "s:3:9: there is no key 'rose'"),
        (script("rows = 0"), NATIVE, "'rows' must be an integer from 1 to 64"),
        (script("rows = 3"), "rtl", "hardware takes unroll, tile, order and interleave"),
        (script("rows = 3"), "cuda", "this op cannot take its 'lockstep.gpu_schedule'"),
        (script("", loops=[9, 9]), NATIVE, "its reductions have the loops [24, 40, 32]"),
        (script("", attributes=", lockstep.format = 2"), NATIVE, "has the format 2"),
        ("module {}", NATIVE, "needs a 'transform.named_sequence @__transform_main'"),
        ("rows = 3", NATIVE, "s:1:1"),
    ],
)
def test_a_wrong_schedule_is_refused(text, target, message, product, tmp_path):
    flags = ["--target", target, "-o", tmp_path / "out", "--schedule", write(text, tmp_path, "s")]
    assert message in run(LOCKSTEP, "compile", product, *flags, exits=2)


def test_hardware_gets_quicker_and_a_search_resumes(tmp_path):
    program = write(matmul(12, 8, 6, "i32"), tmp_path)
    file = tmp_path / "tuned.mlir"
    flags = ["--target=rtl", "--dsp=30", "-o", file]
    first = report_of("tune", program, *flags, "--budget=0.001")["tuning"]
    assert (first["trials"], first["finished"], first["best"]) == (1, False, first["default"])
    report = report_of("tune", program, *flags)
    tuning = report["tuning"]
    assert tuning["finished"] and tuning["earlier_trials"] == 1 and report["verdict"] == "agree"
    estimate = report_of("estimate", program, "--dsp=30", "--schedule", file)["estimate"]
    assert estimate["cycles"] == tuning["best"] < tuning["default"]
    assert estimate["resources"]["dsp"] <= 30

    # All of it is replayed, and a journal of other options is not.
    again = report_of("tune", program, *flags, "--budget=0.001")["tuning"]
    assert again == tuning | {"earlier_trials": tuning["trials"]}
    edited = write(file.read_text().replace("with {", "with { "), tmp_path, "edited.mlir")
    assert "will not overwrite" in run(LOCKSTEP, "tune", program, *flags[:2], "-o", edited, exits=2)
    flags[1] = "--dsp=31"
    assert report_of("tune", program, *flags, "--budget=0.001")["tuning"]["earlier_trials"] == 0


def test_a_cpu_is_measured_and_never_gets_slower(product, tmp_path):
    file = tmp_path / "tuned.mlir"
    tuning = report_of("tune", product, "--target", NATIVE, "-o", file, "--budget=3")["tuning"]
    assert tuning["unit"] == "measured seconds" and tuning["best"] <= tuning["default"]
    journal = json.loads((tmp_path / "tuned.mlir.journal.json").read_text())
    assert all(trial["layers"]["knob0"] > 0 for trial in journal["trials"].values())
    assert report_of("check", product, "--path", NATIVE, "--schedule", file)["exact"]


def test_tune_takes_no_times_from_qemu_and_replaces_no_other_file(product):
    said = run(LOCKSTEP, "tune", product, "--target=armv7", "-o", product.parent / "s", exits=3)
    assert "only under qemu" in said
    said = run(LOCKSTEP, "tune", product, "--target=rtl", "-o", product, exits=2)
    assert "will not overwrite it" in said


def test_a_compiled_folder_cannot_be_tuned(product):
    out, _ = export(product)
    flags = ["--target", NATIVE, "--compiled", out, "-o", out / "tuned.mlir"]
    assert "leave out --compiled" in run(LOCKSTEP, "tune", product, *flags, exits=2)
