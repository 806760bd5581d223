"""Proves the FIFO, the ping-pong buffer and the fork for all time, and refutes broken copies."""

import shutil
from pathlib import Path

import pytest
from commands import ROOT
from support import PROGRAMS, compile_design, replace_in, run

# Divisions by powers of two must become wires before they are mapped to gates. Registers without a
# first value, and undefined bits, become inputs that the prover chooses.
TO_GATES = (
    "proc; flatten; memory -nordff; async2sync; setundef -undriven -anyseq; opt_expr -fine; "
    "opt_clean; wreduce -keepdc; opt_expr -fine; opt_clean; techmap; setundef -undriven -anyseq; "
    "opt_expr; dffunmap; aigmap; opt_clean; write_aiger -zinit proof.aig"
)

FORK_PROOF = """
module fork_proof (
  input logic clk_i, reset_i, watch_i, start_i, ready_i,
  input logic [2:0] in_i, room_i,
  output logic bad_o
);
  logic rst_ni, busy, pop;
  logic [2:0] push;
  logic [8:0] out;
  lockstep_proof_reset u_reset (.clk_i, .reset_i, .rst_no(rst_ni));
  task_main_fork u_fork (
    .clk_i, .rst_ni, .start_i, .busy_o(busy), .advance_o(), OUTPUTS
    .twice_to_fork_ready_i(ready_i), .twice_to_fork_pop_o(pop), .twice_to_fork_out_i(in_i)
  );
  lockstep_fork_monitor #(.Width(3), .Outputs(3), .Tokens(6)) u_monitor (
    .clk_i, .rst_ni, .watch_i, .busy_i(busy), .ready_i, .pop_i(pop), .in_i, .room_i,
    .push_i(push), .out_i(out), .bad_o
  );
endmodule
""".replace(
    "OUTPUTS",
    "".join(
        f".fork_to_write_output_{n}_room_i(room_i[{n}]), "
        f".fork_to_write_output_{n}_push_o(push[{n}]), "
        f".fork_to_write_output_{n}_in_o(out[{3 * n}+:3]), "
        for n in range(3)
    ),
)

# Rows become columns; and tiles at any offset wrap round the banks.
TRANSPOSING: dict[str, int] = {}
SLIDING = {"Height": 1, "BanksDown": 1, "ReadHeight": 1, "Length": 4, "ReadLength": 2}


def holds(folder: Path, top: str, **parameters: int) -> bool:
    """Whether `bad_o` can never rise. A proof that ends neither way fails the test."""
    sources = " ".join(file.name for file in sorted(folder.glob("*.sv")))
    settings = "".join(f" -chparam {name} {value}" for name, value in parameters.items())
    script = f"read_verilog -sv -defer {sources}; hierarchy -check -top {top}{settings}; {TO_GATES}"
    run("yosys", "-q", "-p", script, folder=folder)
    verdict = run("yosys-abc", "-c", "read proof.aig; fold; strash; pdr -T 120", folder=folder)
    proved = "Property proved" in verdict
    assert proved or "was asserted in frame" in verdict, verdict
    return proved


@pytest.fixture
def cells(tmp_path: Path) -> Path:
    """A copy of the cells under proof, beside the proofs."""
    shutil.copytree(ROOT / "hw/proofs", tmp_path, dirs_exist_ok=True)
    for cell in ("fifo", "tally", "ping_pong", "tile_memory", "tile_start", "sequencer"):
        shutil.copy(ROOT / f"hw/cells/lockstep_{cell}.sv", tmp_path)
    return tmp_path


@pytest.fixture
def fork(cells: Path) -> Path:
    """The same, with a fork as the compiler writes it."""
    compile_design(PROGRAMS / "fork.mlir", cells / "design")
    shutil.copy(cells / "design/rtl/task_main_fork.sv", cells)
    (cells / "fork_proof.sv").write_text(FORK_PROOF)
    return cells


@pytest.mark.parametrize("depth", [1, 2, 3, 4, 5, 6])
def test_the_fifo_keeps_data_and_order(cells: Path, depth: int) -> None:
    assert holds(cells, "lockstep_fifo_proof", Depth=depth)


@pytest.mark.parametrize(
    ("cell", "old", "new"),
    [
        ("fifo", "<= in_i", "<= in_i & 2'b01"),
        ("fifo", "shown_q <= head_d", "shown_q <= head_q"),
        ("fifo", "head_q == LastPlace ? '0 : ", ""),
        ("tally", "Bits'(Most - 1)", "Bits'(Most)"),
        ("fifo", "      head_q <= '0;\n", ""),
    ],
)
def test_a_broken_fifo_is_refuted(cells: Path, cell: str, old: str, new: str) -> None:
    replace_in(cells / f"lockstep_{cell}.sv", old, new)
    assert not holds(cells, "lockstep_fifo_proof", Depth=3)


@pytest.mark.parametrize("shape", [TRANSPOSING, SLIDING])
def test_the_ping_pong_buffer_keeps_data_and_order(cells: Path, shape: dict[str, int]) -> None:
    assert holds(cells, "lockstep_ping_pong_proof", **shape)


@pytest.mark.parametrize(
    ("cell", "old", "new"),
    [
        ("ping_pong", "read_half_q ^ (drained_i", "1'b0 & (drained_i"),
        ("ping_pong", "!full_halves_q[1]", "1'b1"),
        ("tile_memory", "if (read_i) fetched_q", "fetched_q"),
        ("tile_memory", "place + ReadSize < ReadTile", "place + ReadSize > ReadTile"),
    ],
)
def test_a_broken_ping_pong_buffer_is_refuted(cells: Path, cell: str, old: str, new: str) -> None:
    replace_in(cells / f"lockstep_{cell}.sv", old, new)
    assert not holds(cells, "lockstep_ping_pong_proof", **SLIDING)


def test_the_fork_keeps_data_and_order(fork: Path) -> None:
    assert holds(fork, "fork_proof")


@pytest.mark.parametrize(
    ("module", "old", "new"),
    [
        ("task_main_fork", "if (advance_o)", "if (busy_o)"),
        ("task_main_fork", "&& !fork_to_write_output_1_is_full", ""),
        ("task_main_fork", "2_push_o = valid[1]", "2_push_o = valid[0]"),
        ("lockstep_sequencer", "issue && at_end == '1", "issue && at_end != '0"),
    ],
)
def test_a_broken_fork_is_refuted(fork: Path, module: str, old: str, new: str) -> None:
    replace_in(fork / f"{module}.sv", old, new)
    assert not holds(fork, "fork_proof")
