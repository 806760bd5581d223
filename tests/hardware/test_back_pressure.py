"""Random stalls on every bus, and random first values in every register, change no result."""

import re
import shutil
from pathlib import Path

import mixed
import numpy as np
import pytest
from commands import ROOT
from support import PROGRAMS, compile_design, replace_in, run

SLOW_BOARD = ROOT / "tests/lit/rtl/Inputs/slow.toml"


def build_bench(folder: Path, sources: list[str]) -> None:
    cache = "ccache" if shutil.which("ccache") else ""
    flags = ["--top-module", "lockstep_bench", "--x-initial", "unique", "-o", "simulate"]
    flags += ["-MAKEFLAGS", f"OBJCACHE={cache} OPT_GLOBAL=-O1 OPT_FAST=-O0"]
    run("verilator", "--cc", "--exe", "--build", *flags, *sources, folder=folder)


def simulate(folder: Path, seed: int, *plusargs: str) -> int | None:
    """Gives the cycles, or None unless the bench finished without a fault and with the results."""
    tensors = mixed.tensors(seed)
    lines = {name: tensor.tobytes().hex("\n") + "\n" for name, tensor in tensors.items()}
    for name in tensors:
        (folder / f"{name}.hex").write_text(lines[name] if name.startswith("input") else "")
    state = ["+verilator+rand+reset+2", f"+verilator+seed+{seed}", "+limit=1000000"]
    output = run("obj_dir/simulate", *state, *plusargs, folder=folder)
    done = re.search(r"^done: (\d+)$", output, re.MULTILINE)
    agrees = all((folder / f"{name}.hex").read_text() == lines[name] for name in tensors)
    return int(done[1]) if done and agrees and "fault:" not in output else None


@pytest.mark.parametrize("flag", ["--board=u55c", f"--board={SLOW_BOARD}", "--io=stream"])
def test_stalls_change_only_the_time(tmp_path: Path, flag: str) -> None:
    manifest = compile_design(PROGRAMS / "mixed.mlir", tmp_path, flag)
    build_bench(tmp_path, manifest["sources"] + manifest["bench"]["sources"])
    (plain,) = {simulate(tmp_path, seed) for seed in range(1, 6)}
    stalled = [simulate(tmp_path, seed, f"+stall={seed}") for seed in range(1, 21)]
    assert plain and all(cycles and cycles > plain for cycles in stalled), (plain, stalled)
    assert len(set(stalled)) > 10
    assert simulate(tmp_path, 21, "+stall=1") == stalled[0]


def test_stalls_find_a_master_that_ignores_them(tmp_path: Path) -> None:
    manifest = compile_design(PROGRAMS / "mixed.mlir", tmp_path)
    replace_in(tmp_path / "rtl/lockstep_axi_writer.sv", "wvalid_o && wready_i", "wvalid_o")
    build_bench(tmp_path, ["-Wno-fatal", *manifest["sources"], *manifest["bench"]["sources"]])
    assert simulate(tmp_path, 1)
    assert not simulate(tmp_path, 1, "+stall=1")
    (tmp_path / "input_0.hex").write_text("00\n")
    assert "fault: input_0.hex needs" in run("obj_dir/simulate", folder=tmp_path)


def test_stopping_the_clocks_of_stalled_tasks_changes_nothing(tmp_path: Path) -> None:
    runs = {}
    for name, flags in (("plain", []), ("gated", ["-DLOCKSTEP_SKIP_STALLS"])):
        folder = tmp_path / name
        manifest = compile_design(ROOT / "tests/cases/float/dense_relu", folder, "--dsp", "32")
        assert any("advances_q" in task.read_text() for task in folder.glob("rtl/task_*.sv"))
        build_bench(folder, flags + manifest["sources"] + manifest["bench"]["sources"])
        for seed in range(1, 4):
            random = np.random.default_rng(seed)
            for tensor in manifest["inputs"]:
                values = random.standard_normal(tensor["shape"], np.float32)
                (folder / f"{tensor['name']}.hex").write_text(values.tobytes().hex("\n") + "\n")
            state = ["+verilator+rand+reset+2", f"+verilator+seed+{seed}", f"+stall={seed}"]
            done = re.findall(r"^done: \d+$", run("obj_dir/simulate", *state, folder=folder), re.M)
            runs.setdefault(name, []).append((*done, (folder / "output_0.hex").read_text()))
    assert runs["plain"] == runs["gated"]
    assert len({output for _, output in runs["plain"]}) == 3
