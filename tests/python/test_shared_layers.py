"""Layers that repeat share their hardware, and read their weights from external memory."""

import json

import pytest
import torch
from torch import nn

import lockstep

WIDTH = 32


def network(layers):
    torch.manual_seed(layers)
    repeated = [each for _ in range(layers) for each in (nn.Linear(WIDTH, WIDTH), nn.ReLU())]
    model = nn.Sequential(nn.Linear(6, WIDTH), nn.ReLU(), *repeated, nn.Linear(WIDTH, 3))
    return lockstep.from_torch(model, (torch.randn(2, 6),))


@pytest.fixture(scope="module")
def three():
    return network(3)


def test_more_layers_take_more_cycles_and_no_more_hardware(three):
    few, many = (lockstep.estimate(each, share_layers=True, dsp=30) for each in (three, network(6)))
    assert many.resources.dsp <= 30
    assert many.resources.lut < 1.2 * few.resources.lut
    assert len(many.estimate.kernel_cycles) == len(few.estimate.kernel_cycles) + 3
    assert many.cycles > 1.4 * few.cycles


def test_shared_layers_agree_and_the_estimate_is_exact(three):
    flags = {"share_layers": True, "dsp": 30}
    report = lockstep.check(three, paths=["rtl", "hls"], sets=1, **flags)
    assert report.verdict == "agree", report
    cycles = lockstep.estimate(three, **flags).cycles
    assert (report.paths["rtl"].cycles, report.paths["hls"].cycles) == (cycles, cycles)


def test_a_damaged_folder_is_refused(three, tmp_path):
    compiled = lockstep.compile(three, "rtl", output=tmp_path, share_layers=True, dsp=30)
    assert [step["part"] for step in compiled.manifest["steps"]].count("parts/1") == 3
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    del manifest["steps"][0]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(lockstep.InputError, match="reads what no earlier one wrote"):
        lockstep.Compiled(tmp_path)(*three.inputs)
    (tmp_path / "weights.bin").write_bytes(b"short")
    with pytest.raises(lockstep.InputError, match="does not hold all of 'weight_0'"):
        lockstep.Compiled(tmp_path)(*three.inputs)


def test_a_program_with_nothing_to_share_is_refused():
    with pytest.raises(lockstep.Error, match="no layers here repeat"):
        lockstep.estimate(network(1), share_layers=True)
