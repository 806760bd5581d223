import runpy

import numpy as np
import pytest

import lockstep


@pytest.fixture
def example(root):
    return root / "examples/llvm"


def test_the_hook_example_reads_and_replaces(example, capsys):
    assert runpy.run_path(example / "hook.py")["report"].verdict == "disagree"
    assert "divisions in the PTX: 0" not in capsys.readouterr().out


def test_the_call_builder_example_agrees(example):
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(example / "call_builder.py")


def test_a_cpu_shows_every_stage_in_order(example):
    seen = []
    stages = ["llvm", "optimized", "assembly", "object"]
    hooks = {stage: lambda output, stage=stage: seen.append((stage, output)) for stage in stages}
    with pytest.warns(UserWarning, match="'softsign' is unchecked"):
        softsign = lockstep.compile(
            example / "program.mlir", link=example / "softsign.ll", hooks=hooks
        )
    assert [stage for stage, _ in seen] == stages
    assert "@softsign" in seen[0][1] and seen[3][1].startswith(b"\x7fELF")
    assert np.all(softsign(np.full((8, 100), 3, "f4")) == 0.75)


def test_what_a_hook_raises_reaches_the_caller(root):
    def refuse(_):
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        lockstep.compile(root / "examples/digits", "cuda", hooks={"source": refuse})
    with pytest.raises(TypeError, match="gives None or str"):
        lockstep.compile(root / "examples/digits", "cuda", hooks={"llvm": len}, winograd=False)
