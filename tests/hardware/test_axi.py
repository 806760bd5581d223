"""Runs generated designs against cocotbext-axi, under Icarus Verilog."""

from pathlib import Path

import pytest
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner
from support import PROGRAMS, compile_design, run


def simulate(folder: Path, flags: list[str], tests: list[str]) -> set[str]:
    """Gives the protocols that the design has."""
    manifest = compile_design(PROGRAMS / "mixed.mlir", folder, *flags)
    top = manifest["axi_top"]
    # Icarus 11 reads too little SystemVerilog, so Yosys turns the design into Verilog first.
    script = f"read_verilog -sv -defer {' '.join(manifest['sources'])}; hierarchy -top {top}"
    run("yosys", "-q", "-p", f"{script}; proc; opt_clean; write_verilog design.v", folder=folder)
    icarus = get_runner("icarus")
    icarus.build(
        sources=[folder / "design.v"], hdl_toplevel=top, build_dir=folder, timescale=("1ns", "1ps")
    )
    results = icarus.test("axi_bench", top, testcase=tests, seed=1)
    assert get_results(results) == (len(tests), 0)
    return {port["protocol"] for port in manifest["ports"]}


def test_masters_and_the_control_block(tmp_path: Path) -> None:
    assert simulate(tmp_path, [], ["two_runs", "errors_and_restarts"]) == {"axi4"}


@pytest.mark.parametrize(
    ("flag", "protocol"), [("--io=stream", "axi4-stream"), ("--memory=on-chip", "ram")]
)
def test_other_ports(tmp_path: Path, flag: str, protocol: str) -> None:
    assert simulate(tmp_path, [flag], ["two_runs"]) == {protocol}
