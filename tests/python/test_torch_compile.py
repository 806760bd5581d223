"""torch.compile with backend="lockstep"."""

import copy
import subprocess
import sys

import pytest
import torch
from torch import nn
from torch.testing import assert_close

import lockstep


@pytest.fixture(autouse=True)
def fresh():
    torch.manual_seed(0)
    torch.compiler.reset()


@pytest.fixture
def targets(monkeypatch):
    """The target of each program that is compiled."""
    seen, compile_program = [], lockstep.compile

    def spy(program, **flags):
        seen.append(flags["target"])
        return compile_program(program, **flags)

    monkeypatch.setattr(lockstep, "compile", spy)
    return seen


def test_importing_lockstep_registers_the_backend_without_loading_torch():
    script = """
import sys
import lockstep
assert "torch" not in sys.modules
import torch
assert "lockstep" in torch.compiler.list_backends()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@torch.no_grad()
def test_new_shapes_and_changed_parameters(targets):
    model = nn.Sequential(nn.Linear(4, 3), nn.ReLU(), nn.Flatten(0))
    compiled = torch.compile(model, backend="lockstep")
    for rows in (2, 3, 5, 3):
        model[0].weight.data.mul_(1.5)
        x = torch.randn(rows, 4)
        assert_close(compiled(x), model(x))
    assert targets == ["x86"] * 3


def test_graph_breaks_updates_in_place_and_layouts(targets):
    def function(x, scale):
        x.add_(1)
        y = x.T * scale
        return (y.sin() if y.sum() > 0 else y.cos()), (x > 1).to(torch.uint8) * 200

    compiled = torch.compile(function, backend="lockstep", options={"target": "interp"})
    for scale in (2.0, -3.0, 0.5):
        x = torch.rand(2, 3)
        copied = x.clone()
        assert_close(compiled(x, scale), function(copied, scale), check_stride=True)
        assert_close(x, copied)
    assert len(targets) >= 3 and set(targets) == {"interp"}


def test_gradients(targets):
    model = nn.TransformerEncoderLayer(4, 2, 4, dropout=0, norm_first=True)
    eager, x = copy.deepcopy(model), torch.randn(3, 4)
    torch.compile(model, backend="lockstep", options={"target": "interp", "check": True})(
        x
    ).square().sum().backward()
    eager(x).square().sum().backward()
    assert_close([p.grad for p in model.parameters()], [p.grad for p in eager.parameters()])
    assert len(targets) == 2


def test_errors_name_the_layer_or_the_flag():
    model = nn.Sequential(nn.Linear(2, 2), nn.Sequential(nn.Dropout()))
    with pytest.raises(lockstep.UnsupportedError, match=r"in 1.0 \(Dropout\).*model.eval"):
        torch.compile(model, backend="lockstep")(torch.ones(2))
    with pytest.raises(TypeError, match="colour"):
        torch.compile(model.eval(), backend="lockstep", options={"colour": 1})(torch.ones(2))
