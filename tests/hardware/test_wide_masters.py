"""Runs the module that Vitis packages against cocotbext-axi, under Icarus Verilog."""

from pathlib import Path

from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner
from support import PROGRAMS, compile_design, run


def test_narrow_masters_move_whole_words(tmp_path: Path) -> None:
    manifest = compile_design(PROGRAMS / "narrow.mlir", tmp_path)
    kinds = {(port["access"], port["data_bits"]) for port in manifest["ports"]}
    assert kinds == {("read", 8), ("read", 16), ("write", 8), ("write", 16)}
    top = manifest["vitis"]["binaries"][0]["kernel"]
    sources = [*manifest["sources"], f"vitis/{top}.v", *map(str, tmp_path.glob("vitis/*.sv"))]
    script = f"read_verilog -sv -defer {' '.join(sources)}; hierarchy -top {top}"
    run("yosys", "-q", "-p", f"{script}; proc; opt_clean; write_verilog design.v", folder=tmp_path)
    icarus = get_runner("icarus")
    icarus.build(
        sources=[tmp_path / "design.v"],
        hdl_toplevel=top,
        build_dir=tmp_path,
        timescale=("1ns", "1ps"),
    )
    assert get_results(icarus.test("wide_bench", top, seed=1)) == (1, 0)
