"""What from_torch makes of a model's state, arguments and results, and what it refuses."""

import copy
import json
import re
import struct
import warnings

import numpy as np
import pytest
import torch
from torch import nn

import lockstep


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def imported(model, *args, **kwargs):
    program = lockstep.from_torch(model, args, kwargs)
    report = lockstep.check(program, paths=["interp"])
    assert report.verdict == "agree", report
    return program


def text_of(program):
    return (program.path / "program.mlir").read_text(encoding="utf-8")


def weight_names(program):
    data = (program.path / "weights.safetensors").read_bytes()
    return set(json.loads(data[8 : 8 + struct.unpack("<Q", data[:8])[0]]))


def layers_of(program, op):
    return re.findall(rf'{op} .* loc\("(.*)"\)', text_of(program))


class Stateful(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(11, 4)
        self.head = nn.Linear(4, 11, bias=False)
        self.head.weight = self.embedding.weight
        self.unused = nn.Linear(2, 2)
        self.register_buffer("shift", torch.randn(4), persistent=False)
        self.scale = torch.randn(4)

    def forward(self, ids):
        return self.head(
            self.embedding(ids) * self.scale + self.shift + torch.tensor([1.0, 2, 3, 4])
        )


def test_every_kind_of_state_is_stored_once():
    program = imported(Stateful(), torch.randint(11, (2, 3)))
    names = weight_names(program)
    assert len(names & {"embedding.weight", "head.weight"}) == 1
    assert {"shift", "scale"} <= names
    assert "unused.weight" not in names
    assert "linalg.transpose" not in text_of(program)
    assert "dialect_resources" not in text_of(program)


def test_ops_are_named_after_their_layers():
    odd = 'say "é" loc(unknown)'
    model = nn.Sequential(nn.Sequential(nn.Conv2d(1, 2, 3), nn.ReLU()), nn.Flatten())
    model.add_module(odd, nn.Linear(8, 3))
    program = imported(model, torch.randn(1, 1, 4, 4))
    assert layers_of(program, "linalg.conv_2d_nchw_fchw") == ["0.0"]
    assert layers_of(program, "linalg.matmul") == [r"say \22\C3\A9\22 loc(unknown)"]
    assert f"{odd}.weight" in weight_names(program)
    ends_of_ops = re.findall(r"^  [^ ^].*[^{]$", text_of(program), re.MULTILINE)
    assert all(line.endswith('")') for line in ends_of_ops)


def test_a_function_names_the_modules_that_it_uses():
    encoder = nn.Sequential(nn.Linear(3, 2))
    program = imported(lambda x: encoder(x).softmax(-1), torch.randn(2, 3))
    assert layers_of(program, "linalg.matmul") == ["encoder.0"]
    assert weight_names(program) == {"encoder.0.weight", "encoder.0.bias"}


def test_nested_and_keyword_arguments_and_results():
    def model(pair, power, *, named, nothing=None):
        return {"sum": pair[0] + pair[1], "none": nothing, "rest": [named["x"] ** power, 7]}

    a, b = torch.randn(3), torch.randn(2)
    program = imported(model, (a, a), 2, named={"x": b})
    first, second = lockstep.run(program, inputs=[a, 2 * a, b]).outputs
    np.testing.assert_array_equal(first, a + 2 * a)
    np.testing.assert_array_equal(second, b * b)


def test_training_mode_is_reported_and_kept():
    model = nn.Sequential(nn.BatchNorm1d(3), nn.Dropout())
    before = copy.deepcopy(model.state_dict())
    x = torch.randn(4, 3)
    with pytest.warns(UserWarning, match=r"0 \(BatchNorm1d\) is in training mode"):
        program = imported(model, x)
    assert all(module.training for module in model.modules())
    torch.testing.assert_close(model.state_dict(), before)
    np.testing.assert_array_equal(np.load(program.path / "output_0.npy"), model.eval()(x).detach())
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        lockstep.from_torch(nn.Linear(3, 3), (x,))


def test_updates_in_place_touch_neither_inputs_nor_model():
    class Counter(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("total", torch.ones(3))
            self.calls = 0

        def forward(self, x):
            self.calls += 1
            x[1:] *= 2
            self.total += x
            return self.total * self.calls

    model, x = Counter(), torch.tensor([1.0, 2, 3])
    with pytest.warns(UserWarning, match="updates total"):
        program = imported(model, x)
    assert (x.tolist(), model.total.tolist(), model.calls) == ([1, 2, 3], [1, 1, 1], 0)
    assert np.load(program.path / "output_0.npy").tolist() == [2, 5, 7]


def test_an_exported_program_takes_the_shapes_of_the_example():
    model = nn.Sequential(nn.Linear(3, 2), nn.Flatten(0))
    exported = torch.export.export(
        model, (torch.randn(4, 3),), dynamic_shapes=({0: torch.export.Dim("n")},)
    )
    program = imported(exported, torch.randn(5, 3))
    assert "-> tensor<10xf32>" in text_of(program).splitlines()[0]
    assert layers_of(program, "linalg.matmul") == ["0"]


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_float_types(dtype):
    model = nn.Sequential(nn.Linear(8, 8), nn.LayerNorm(8), nn.GELU()).to(dtype)
    program = imported(model, torch.randn(2, 3, 8).to(dtype))
    assert ("f64" in text_of(program)) == (dtype == torch.float64)


def test_a_wrong_program_does_not_pass_for_the_model():
    program = imported(lambda x: x * 3 + 1, torch.randn(4))
    (program.path / "program.mlir").write_text(
        text_of(program).replace("3.000000e+00", "3.001000e+00")
    )
    assert lockstep.check(program, paths=["interp"]).verdict == "disagree"


class Calls(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (
            torch.linalg.eigvalsh,
            r"aten.linalg_eigvalsh in 1.0 \(Calls\).*has no lowering",
        ),
        (lambda x: x + torch.rand(3), r"aten.rand in 1.0 \(Calls\): it draws random numbers"),
        (
            lambda x: x if x.sum() > 0 else -x,
            r"in 1.0 \(Calls\) at test_torch_import.py:\d+: .* values",
        ),
        (lambda x: x[x > 0], r"aten.index in 1.0 \(Calls\): .*shape.* values"),
    ],
)
def test_what_cannot_be_imported_is_named(function, message, capfd):
    model = nn.Sequential(nn.Tanh(), nn.Sequential(Calls(function)))
    with pytest.raises(lockstep.UnsupportedError, match=message) as raised:
        lockstep.from_torch(model, (torch.randn(3, 3),))
    assert "\n" not in str(raised.value)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("model", "x", "message"),
    [
        (
            nn.Sequential(nn.Linear(3, 2)),
            torch.ones(4),
            r"fails on these inputs in PyTorch itself in 0 \(Linear\)",
        ),
        (nn.Identity(), torch.ones(2, dtype=torch.complex64), "input 0 is of type torch.complex64"),
        (nn.Identity(), torch.ones(2, device="meta"), "input 0 is on the device 'meta'"),
        (lambda x: None, torch.ones(2), "returns no tensor"),
        ("model.pt", torch.ones(2), "got str"),
    ],
)
def test_bad_calls(model, x, message):
    with pytest.raises(lockstep.Error, match=message):
        lockstep.from_torch(model, (x,))


@pytest.mark.parametrize(
    ("function", "bad", "message"),
    [
        (lambda x, i: x[i], [0, -3], "outside a size of 2"),
        (lambda x, i: x.index_select(0, i), [1, 10**9], "outside a size of 2"),
        (lambda x, i: x.index_add(0, i, x), [1, 5], "outside a size of 2"),
        (lambda x, i: x.index_put((i,), x), [1, 2], "outside a size of 2"),
        (lambda x, i: x * ((i + 6) % (i + 1))[:, None], [1, -1], "divided by zero"),
    ],
)
def test_what_pytorch_refuses_at_run_time_is_an_assertion(function, bad, message):
    x, good = torch.randn(2, 3), torch.tensor([1, 0])
    compiled = lockstep.compile(lockstep.from_torch(function, (x, good)))
    torch.testing.assert_close(compiled(x, good), function(x, good))
    with pytest.raises(lockstep.RunError, match=message):
        compiled(x, torch.tensor(bad))


def test_other_inputs_set_the_expected_outputs_aside_with_a_note():
    program = lockstep.from_torch(torch.relu, (torch.ones(3),))
    note = "expected outputs are for other inputs"
    assert note in str(lockstep.check(program, [torch.zeros(3)], paths="interp"))
    assert note not in str(lockstep.check(program, [torch.ones(3)], paths="interp"))
