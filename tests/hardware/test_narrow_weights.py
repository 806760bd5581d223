"""Four-bit weights: two to a byte in memory, and two products to a DSP block."""

import json

import numpy as np
import pytest
from commands import LOCKSTEP, ROOT
from support import compile_design, run

PRODUCT = """
func.func @main(%x: tensor<4x{depth}xi8>{argument}) -> tensor<4x{width}xi32> {{
  {constant}
  %zero = arith.constant dense<0> : tensor<4x{width}xi32>
  %y = linalg.matmul {cast} ins(%x, %w : tensor<4x{depth}xi8>, tensor<{depth}x{width}x{weight}>)
      outs(%zero : tensor<4x{width}xi32>) -> tensor<4x{width}xi32>
  return %y : tensor<4x{width}xi32>
}}
"""


def product(folder, depth, width, weight, cast="", values=None):
    type = f"tensor<{depth}x{width}x{weight}>"
    argument, constant = f", %w: {type}", ""
    if values is not None:
        argument, constant = "", f"%w = arith.constant dense<{values.tolist()}> : {type}"
    file = folder / f"{weight}.mlir"
    file.write_text(PRODUCT.format_map(locals()))
    return file


def cycles(program, *flags):
    return json.loads(run(LOCKSTEP, "estimate", program, "--json", "-", *flags))["estimate"][
        "cycles"
    ]


@pytest.mark.parametrize("cast", ["", "{cast = #linalg.type_fn<cast_unsigned>}"])
def test_two_products_share_a_dsp_block(tmp_path, cast):
    flags = ["--dsp", "8", "--memory", "on-chip"]
    narrow, wide = (product(tmp_path, 32, 32, weight, cast) for weight in ("i4", "i8"))
    run(LOCKSTEP, "check", narrow, "--path", "rtl,hls", *flags)
    if not cast:
        assert cycles(narrow, *flags) < 0.6 * cycles(wide, *flags)


def test_a_weight_in_external_memory_takes_half_a_byte(tmp_path):
    # Too little memory on the chip to keep the weight there.
    board = (ROOT / "hw/boards/kv260.toml").read_text()
    lines = [line for line in board.splitlines() if not line.startswith(("bram", "uram"))]
    small = tmp_path / "small.toml"
    small.write_text("\n".join(lines).replace("[resources]", "[resources]\nbram = 12\nuram = 0"))
    values = np.random.default_rng(0).integers(-8, 8, (192, 256))
    program = product(tmp_path, *values.shape, "i4", values=values)
    manifest = compile_design(program, tmp_path / "rtl", "--board", str(small), "--dsp", "32")
    assert sum(weight["bytes"] for weight in manifest["weights"]) == values.size // 2
    run(LOCKSTEP, "check", program, "--compiled", tmp_path / "rtl", "--sets", "1")
