"""The SystemC model takes its timing from the kernel's source, and notices what is amiss there."""

import json
import os
import re

import pytest
from commands import LOCKSTEP, ROOT
from hls_support import attempt, compile_project, make
from support import PROGRAMS, replace_in, run

DIAMOND = ROOT / "tests/lit/hardware/Inputs/diamond.mlir"
DENSE = ROOT / "tests/lit/hardware/Inputs/dense-layer.mlir"
TWO_KERNELS = ROOT / "tests/lit/streams/Inputs/two-kernels.mlir"
SOURCE = "kernels/kernel_main.cpp"


@pytest.fixture
def diamond(tmp_path):
    """An element at a time, so the FIFO that bypasses the sum has to be deep."""
    unrolled = "lockstep.unroll = array<i64: 1, 1>, iterator_types"
    program = tmp_path / "diamond.mlir"
    program.write_text(DIAMOND.read_text().replace("iterator_types", unrolled))
    return program


def estimate_of(program, *flags):
    return json.loads(run(LOCKSTEP, "estimate", program, *flags, "--json", "-"))["estimate"]


def simulated_cycles(program, folder):
    report = run(LOCKSTEP, "run", program, "--compiled", folder, "--json", "-")
    return json.loads(report)["paths"]["hls"]["cycles"]


def complaint(program, folder):
    finished = attempt(LOCKSTEP, "check", program, "--compiled", folder, "--sets", "1")
    assert finished.returncode == 1, finished.stdout + finished.stderr
    return finished.stdout + finished.stderr


def set_depths(folder, manifest, depth):
    text = (folder / SOURCE).read_text()
    for channel in manifest["kernels"][0]["channels"]:
        if channel["kind"] == "fifo":
            pragma = f"variable={channel['variable']} type=fifo depth="
            text, count = re.subn(rf"{pragma}\d+", f"{pragma}{depth}", text)
            assert count == 1
    (folder / SOURCE).write_text(text)


def test_an_edited_depth_changes_the_cycles(tmp_path):
    program = PROGRAMS / "mixed.mlir"
    set_depths(tmp_path, compile_project(program, tmp_path), 1)
    expected = estimate_of(program, "--fifo-depth", "1")["cycles"]
    assert simulated_cycles(program, tmp_path) == expected > estimate_of(program)["cycles"]


def test_an_edited_depth_deadlocks_when_the_estimate_does(diamond, tmp_path):
    folder = tmp_path / "project"
    set_depths(folder, compile_project(diamond, folder), 2)
    estimated = attempt(LOCKSTEP, "estimate", diamond, "--fifo-depth", "2")
    opening = r"(deadlock after \d+ cycles): ('\w+' waits to write '\w+', which is full at depth 2)"
    when, wait = re.search(opening, estimated.stdout + estimated.stderr).groups()
    found = complaint(diamond, folder)
    assert when in found and wait in found and "verdict: deadlock" in found


def test_a_depth_may_be_continued_or_stand_in_the_type(diamond, tmp_path):
    folder = tmp_path / "project"
    compile_project(diamond, folder)
    text = (folder / SOURCE).read_text()
    in_pragma = r"hls::stream<(\w+)> (.*\n)#pragma HLS stream .* depth=(\d+)\n"
    for edited in (
        text.replace(" depth=", " \\\n depth="),
        re.sub(in_pragma, r"hls::stream<\1, \3> \2", text),
    ):
        assert edited != text
        (folder / SOURCE).write_text(edited)
        assert simulated_cycles(diamond, folder) == estimate_of(diamond)["cycles"]


def test_running_a_broken_edit_is_bad_input(tmp_path):
    compile_project(DENSE, tmp_path)
    replace_in(tmp_path / SOURCE, "acks.read();", "acks.read()")
    finished = attempt(LOCKSTEP, "run", DENSE, "--compiled", tmp_path)
    assert finished.returncode == 2 and "could not build the simulation" in finished.stderr


def test_an_edited_interval_changes_the_cycles(tmp_path):
    compile_project(DENSE, tmp_path / "project")
    source = tmp_path / "project" / SOURCE
    before, name, after = source.read_text().partition("static void task_dense(")
    source.write_text(
        before + name + after.replace("pipeline II=1", "PIPELINE ii = 500 // II=1", 1)
    )
    # The same change to the schedule tells what to expect.
    form = max((tmp_path / "project/steps").glob("*.mlir")).read_text()
    before, name, after = form.partition('dataflow.task "dense"')
    (tmp_path / "slow.mlir").write_text(
        before + name + after.replace("interval 1", "interval 500", 1)
    )
    depth = re.findall(r"depth (\d+)", form)
    assert set(depth) == {"2"}
    expected = estimate_of(tmp_path / "slow.mlir", "--fifo-depth", "2")["cycles"]
    assert simulated_cycles(DENSE, tmp_path / "project") == expected > estimate_of(DENSE)["cycles"]
    assert "the simulation took" in complaint(DENSE, tmp_path / "project")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("acks.write(true);", "acks.write(true); acks.write(true);", "did not predict"),
        ("acks.read();", "", "ends after 0 of the"),
        ("i0 < 3;", "i0 < 4;", "that the schedule has"),
        ("type=fifo depth=2", "type=fifo depth=few", r"\.cpp:\d+: 'depth' needs a positive number"),
        ("#pragma HLS pipeline II=1", "#if 0\n#pragma HLS pipeline II=1\n#endif", "under '#if'"),
        ("? 7 :", "? 8 :", "expected"),
        ("acks.read();", "acks.peek();", "could not build the simulation: .*peek"),
    ],
)
def test_a_fault_in_the_source_is_the_back_ends(tmp_path, old, new, message):
    compile_project(DENSE, tmp_path)
    replace_in(tmp_path / SOURCE, old, new)
    found = complaint(DENSE, tmp_path)
    assert re.search(message, found) and "(backend)" in found


def test_an_interval_that_no_hardware_could_keep_is_a_fault(tmp_path):
    program = tmp_path / "sum.mlir"
    program.write_text("""
        func.func @main(%x: tensor<8xf32>) -> tensor<f32> {
          %zero = arith.constant dense<0.0> : tensor<f32>
          %y = linalg.reduce { arith.addf } ins(%x : tensor<8xf32>) outs(%zero : tensor<f32>)
              dimensions = [0]
          return %y : tensor<f32>
        }""")
    compile_project(program, tmp_path / "project", "--dsp", "2")
    replace_in(tmp_path / "project" / SOURCE, "II=7", "II=6")
    assert "has II=6, and a value that it carries needs 7" in complaint(
        program, tmp_path / "project"
    )


@pytest.mark.parametrize(
    ("program", "flags"),
    [
        (PROGRAMS / "mixed.mlir", ["--memory", "on-chip"]),
        (PROGRAMS / "mixed.mlir", ["--io", "stream"]),
        (PROGRAMS / "mixed.mlir", ["--board", ROOT / "tests/lit/rtl/Inputs/slow.toml"]),
        (PROGRAMS / "feedback.mlir", []),
        (ROOT / "tests/lit/hardware/line-buffer.mlir", ["--dsp", "9"]),
        (TWO_KERNELS, []),
    ],
)
def test_values_agree_and_cycles_equal_the_estimate(program, flags):
    report = json.loads(run(LOCKSTEP, "check", program, "--path", "hls", *flags, "--json", "-"))
    assert report["paths"]["hls"]["exact"]
    assert report["paths"]["hls"]["cycles"] == report["estimate"]["cycles"]


def test_a_token_wider_than_a_bus_takes_several_words(tmp_path):
    board = (ROOT / "hw/boards/u55c.toml").read_text()
    (tmp_path / "wide.toml").write_text(re.sub(r"(?m)^word_bits = .*", "word_bits = 4096", board))
    program = ROOT / "tests/lit/rtl/Inputs/wide.mlir"
    manifest = compile_project(program, tmp_path / "project", "--board", tmp_path / "wide.toml")
    assert {(port["data_bits"], port["elements"]) for port in manifest["ports"]} == {(1024, 64)}
    run(LOCKSTEP, "check", program, "--compiled", tmp_path / "project", "--sets", "1")


def test_the_waveform_shows_each_cycle_in_which_a_task_advances(tmp_path):
    run(LOCKSTEP, "run", DENSE, "--path", "hls", "--waveform", tmp_path / "a b.vcd")
    head, changes = (tmp_path / "a b.vcd").read_text().split("$enddefinitions")
    clock = re.search(r"\$var wire +1 +(\S+) +clock", head)[1]
    advance = re.search(r"task_dense \$end[^#]*?\$var wire +1 +(\S+) +advance", head)[1]
    levels, advances = {}, []
    for line in changes.splitlines():
        levels[line[1:]] = line[:1]
        if line == f"0{clock}":
            advances.append(levels[advance] == "1")
    estimate = estimate_of(DENSE)
    task = next(task for task in estimate["tasks"] if task["name"] == "dense")
    assert len(advances) == estimate["cycles"]
    assert sum(advances[task["first_cycle"] :]) == task["busy_cycles"]
    assert advances[task["last_cycle"]] and not any(advances[task["last_cycle"] + 1 :])


def test_the_simulator_by_hand(tmp_path):
    manifest = compile_project(TWO_KERNELS, tmp_path)
    simulate = make(tmp_path, "objects/simulate")

    def last_line(*arguments):
        return attempt(simulate, *arguments, folder=tmp_path).stdout.splitlines()[-1]

    assert last_line() == "fault: cannot read input_0.hex"
    (tmp_path / "input_0.hex").write_text("".join(f"{byte:02x}\n" for byte in range(64)))
    whole = run(simulate, folder=tmp_path)
    output = (tmp_path / "output_0.hex").read_text()
    for file in ("output_0.hex", "workspace_0.hex"):
        (tmp_path / file).unlink()
    first, second = (int(last_line(f"+kernel={n}").removeprefix("done: ")) for n in (0, 1))
    estimate = estimate_of(TWO_KERNELS)
    assert whole.endswith(f"done: {first + 1 + second}\n")
    assert first + 1 + second == estimate["cycles"]
    assert (tmp_path / "output_0.hex").read_text() == output

    for task in manifest["kernels"][0]["tasks"]:
        counts = re.search(
            rf"'{task['name']}' advanced in (\d+) cycles and stalled in (\d+)", whole
        )
        last = next(
            each["last_cycle"] for each in estimate["tasks"] if each["name"] == task["name"]
        )
        assert sum(map(int, counts.groups())) == last + 1
    assert last_line("+limit=20") == "limit: 20"
    assert last_line("+kernel=2") == "fault: +kernel counts from 0, and there are 2"


def test_a_missing_source_is_the_folders_fault(tmp_path):
    compile_project(DENSE, tmp_path)
    (tmp_path / SOURCE).unlink()
    finished = attempt(LOCKSTEP, "run", DENSE, "--compiled", tmp_path)
    assert finished.returncode == 2 and f"{SOURCE}: the simulation needs" in finished.stderr


def test_the_host_works_between_kernels(tmp_path):
    parts = (ROOT / "tests/lit/rtl/host.test").read_text().split("//--- ")
    (tmp_path / "between.mlir").write_text(parts[1].removeprefix("between.mlir"))
    flags = ["--path", "hls", "--json", "-"]
    path = json.loads(run(LOCKSTEP, "check", tmp_path / "between.mlir", *flags))["paths"]["hls"]
    assert path["exact"] and path["host_ops"] == 1


def test_without_systemc_the_path_is_unavailable(tmp_path, monkeypatch):
    (tmp_path / "g++").write_text('#!/bin/sh\nexec /usr/bin/g++ -nostdinc "$@"\n')
    (tmp_path / "g++").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    finished = attempt(LOCKSTEP, "run", DENSE, "--path", "hls")
    assert finished.returncode == 3 and "apt-get install libsystemc-dev" in finished.stderr
