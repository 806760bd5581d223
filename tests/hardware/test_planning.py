"""What the planner makes of budgets, and of extents with few divisors."""

import json
import sys

import pytest
from commands import LOCKSTEP, ROOT
from support import run

ELEMENTWISE = """
func.func @main(%a: tensor<{0}xf32>, %b: tensor<{0}xf32>) -> tensor<{0}xf32> {{
  %q = {1} : tensor<{0}xf32>
  %y = arith.mulf %q, %b : tensor<{0}xf32>
  return %y : tensor<{0}xf32>
}}
"""
MATVEC = """
func.func @main(%a: tensor<67x64xf32>, %x: tensor<64xf32>) -> tensor<67xf32> {
  %zero = arith.constant dense<0.0> : tensor<67xf32>
  %y = linalg.matvec ins(%a, %x : tensor<67x64xf32>, tensor<64xf32>)
      outs(%zero : tensor<67xf32>) -> tensor<67xf32>
  return %y : tensor<67xf32>
}
"""


def estimate(folder, text, *flags):
    (folder / "p.mlir").write_text(text)
    return json.loads(run(LOCKSTEP, "estimate", folder / "p.mlir", "--json", "-", *flags))[
        "estimate"
    ]


def test_a_prime_count_of_sums_hides_the_adders_latency(tmp_path):
    flags = ["--dsp", "5", "--memory", "on-chip"]
    assert estimate(tmp_path, MATVEC, *flags)["cycles"] < 1.05 * 67 * 64
    run(LOCKSTEP, "check", tmp_path / "p.mlir", "--path", "rtl", "--sets", "1", *flags)


def test_no_lanes_are_built_that_ports_cannot_feed(tmp_path):
    program = ELEMENTWISE.format("31x31", "arith.divf %a, %b")
    least, roomy = estimate(tmp_path, program, "--dsp", "3"), estimate(tmp_path, program)
    assert (roomy["cycles"], roomy["resources"]) == (least["cycles"], least["resources"])


def test_a_budget_beyond_the_boards_logic_still_fits(tmp_path):
    program = ELEMENTWISE.format("256x256", "math.tanh %a")
    flags = ["--board", "kv260", "--memory", "on-chip"]
    generous = estimate(tmp_path, program, *flags, "--dsp", "1248")
    assert generous["cycles"] < estimate(tmp_path, program, *flags)["cycles"]


@pytest.mark.parametrize("dsp", ["128", "1024"])
def test_a_transformer_block_holds_little_and_rereads_no_slice_too_often(tmp_path, dsp):
    block = tmp_path / "block.mlir"
    block.write_text(run(sys.executable, "-B", ROOT / "bench/gpt2-block/write.py"))
    estimate = json.loads(run(LOCKSTEP, "estimate", block, "--dsp", dsp, "--json", "-"))["estimate"]
    assert estimate["storage_bytes"]["fifos"] < 64 * 1024
    assert max(estimate["argument_reads"]) <= 8
