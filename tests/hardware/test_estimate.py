"""The estimate's figures and trace, the waveform, and the cache of simulators."""

import json
import math
import os
import re
import shutil
import subprocess
from collections import Counter

import pytest
from commands import LOCKSTEP, ROOT
from hls_support import attempt
from support import compile_design, replace_in, run

MATMUL = """
func.func @main(%a: tensor<{0}x32xf32>, %b: tensor<32x16xf32>) -> tensor<{0}x16xf32> {{
  %zero = arith.constant dense<0.0> : tensor<{0}x16xf32>
  %c = linalg.matmul ins(%a, %b : tensor<{0}x32xf32>, tensor<32x16xf32>)
      outs(%zero : tensor<{0}x16xf32>) -> tensor<{0}x16xf32>
  return %c : tensor<{0}x16xf32>
}}
"""
SKIP = ROOT / "tests/cases/integer/skip_connection"


def estimate_matmul(folder, rows, *flags):
    (folder / "matmul.mlir").write_text(MATMUL.format(rows))
    report = run(LOCKSTEP, "estimate", folder / "matmul.mlir", "--json", "-", *flags)
    return json.loads(report)["estimate"]


def test_bounds_come_from_the_arithmetic_and_the_tensors(tmp_path):
    estimate = estimate_matmul(tmp_path, 64, "--dsp", "90", "--io", "stream")
    cycles = estimate["cycles"]
    # A multiply-add takes 5 DSPs, and the first argument is the longest stream of 32-byte words.
    assert estimate["compute_bound"]["cycles"] == math.ceil(64 * 32 * 16 * 5 / 90)
    assert estimate["bandwidth_bound"]["cycles"] == 64 * 32 * 4 // 32
    for bound in estimate["compute_bound"], estimate["bandwidth_bound"]:
        assert 1 <= bound["ratio"] == pytest.approx(cycles / bound["cycles"])
    assert estimate["latency_seconds"] == pytest.approx(cycles / estimate["clock_mhz"] / 1e6)
    assert estimate["inputs_per_second"] == pytest.approx(1 / estimate["latency_seconds"])
    assert 0 < estimate["first_result_cycle"] < cycles
    assert "bandwidth_bound" not in estimate_matmul(tmp_path, 64, "--memory", "on-chip")


@pytest.mark.parametrize("rows", [8, 4096])
def test_the_trace_accounts_for_every_cycle_of_every_task(tmp_path, rows):
    estimate = estimate_matmul(tmp_path, rows, "--dsp", "90", "--trace", tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    threads = {each["args"]["name"]: each["tid"] for each in events if each["ph"] == "M"}
    for task in estimate["tasks"]:
        own = [
            each for each in events if each["ph"] == "X" and each["tid"] == threads[task["name"]]
        ]
        total = sum((Counter(each["args"]) for each in own), Counter())
        assert total["cycles"] == task["last_cycle"] + 1
        # The trace also has the wait for the first channel op.
        assert 0 <= total["stalled_cycles"] - task["stalled_cycles"] <= task["first_cycle"]
    assert any(each["name"].startswith("waits to read") for each in events)
    for fifo in estimate["fifos"]:
        fills = [each["args"]["tokens"] for each in events if each["name"] == fifo["name"]]
        assert min(fills) == fills[-1] == 0 and max(fills) <= fifo["high_water"]


def test_the_waveform_has_the_cycles_of_the_run(tmp_path):
    flags = ["--path", "rtl", "--waveform", tmp_path / "a b.fst", "--json", "-"]
    cycles = json.loads(run(LOCKSTEP, "run", SKIP, *flags))["paths"]["rtl"]["cycles"]
    # A waveform may replace another.
    run(LOCKSTEP, "run", SKIP, *flags)
    text = run("fst2vcd", tmp_path / "a b.fst")
    code = re.search(r"\$var \w+ 64 (\S+) cycles_q", text)[1]
    assert int(re.findall(rf"^b([01]+) {re.escape(code)}$", text, re.M)[-1], 2) == cycles


def test_a_design_is_built_once_and_again_when_it_changes(tmp_path):
    spy = tmp_path / "bin/verilator"
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho >> {tmp_path}/builds\nexec {shutil.which("verilator")} "$@"\n')
    spy.chmod(0o755)
    compile_design(SKIP, tmp_path / "design")
    environment = {
        **os.environ,
        "PATH": f"{spy.parent}:{os.environ['PATH']}",
        "LOCKSTEP_CACHE": str(tmp_path / "cache"),
    }

    def builds_after_check():
        command = [LOCKSTEP, "check", SKIP, "--compiled", tmp_path / "design", "--sets", "0"]
        subprocess.run(command, env=environment, check=True)
        return len((tmp_path / "builds").read_text())

    assert builds_after_check() == builds_after_check() == 1
    replace_in(tmp_path / "design/rtl/lockstep_fifo.sv", "endmodule", "endmodule // edited")
    assert builds_after_check() == 2
    for entry in (tmp_path / "cache/simulators").glob("llvmcache-*"):
        entry.write_bytes(entry.read_bytes()[:-100])
    assert builds_after_check() == builds_after_check() == 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["estimate", "--trace", "p.mlir"], "is no JSON"),
        (["estimate", "--trace", "x.json", "--json", "x.json"], "a file of its own"),
        (["run", "--path", "rtl", "--waveform", "p.mlir"], "is no waveform"),
        (["check", "--path", "hls", "--waveform", "p.mlir"], "is no waveform"),
        (["run", "--waveform", "x.fst"], "needs one simulated path"),
    ],
)
def test_a_trace_or_a_waveform_loses_nothing(tmp_path, flags, message):
    (tmp_path / "p.mlir").write_text(MATMUL.format(4))
    finished = attempt(LOCKSTEP, *flags, "p.mlir", folder=tmp_path)
    assert finished.returncode == 2 and message in finished.stderr
    assert (tmp_path / "p.mlir").read_text() == MATMUL.format(4)


def test_a_folder_keeps_its_board(tmp_path):
    board = shutil.copy(ROOT / "tests/lit/rtl/Inputs/slow.toml", tmp_path)
    compile_design(SKIP, tmp_path / "slow", f"--board={board}")
    compile_design(SKIP, tmp_path / "plain")
    os.remove(board)
    for folder in "slow", "plain":
        flags = ["--compiled", tmp_path / folder, "--board", "kv260", "--sets", "0"]
        assert "verdict: agree" in run(LOCKSTEP, "check", SKIP, *flags)


def test_a_slow_port_is_the_bottleneck(tmp_path):
    board = tmp_path / "slow.toml"
    board.write_text(
        (ROOT / "hw/boards/u55c.toml").read_text().replace("interval = 1", "interval = 99")
    )
    estimate = estimate_matmul(tmp_path, 64, "--board", board)
    (task,) = [each for each in estimate["tasks"] if each["name"] == estimate["bottleneck"]]
    assert task["name"] == "read_input_0_request"
    assert task["busy_cycles"] < estimate["cycles"] / 2 < task["port_cycles"] < estimate["cycles"]
