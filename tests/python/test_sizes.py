"""Run-time sizes: one compiled program takes every extent up to a maximum, on every path."""

import platform

import numpy as np
import pytest
import torch

import lockstep

NATIVE = "aarch64" if platform.machine() == "aarch64" else "x86"

APPEND = """
func.func @main(%past: tensor<?x4xi32> {lockstep.dims = ["rows"]}, %new: tensor<1x4xi32>)
    -> (tensor<?x4xi32>, tensor<4xi32>) attributes {lockstep.sizes = {rows = [0, 6]}} {
  %all = tensor.concat dim(0) %past, %new : (tensor<?x4xi32>, tensor<1x4xi32>) -> tensor<?x4xi32>
  %least = arith.constant dense<-2147483648> : tensor<4xi32>
  %most = linalg.reduce { arith.maxsi } ins(%all : tensor<?x4xi32>) outs(%least : tensor<4xi32>)
      dimensions = [0]
  return %all, %most : tensor<?x4xi32>, tensor<4xi32>
}
"""


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def saved(folder, text):
    (folder / "p.mlir").write_text(text)
    return folder / "p.mlir"


@pytest.mark.parametrize("path", ["interp", NATIVE, "armv7", "cuda", "rtl", "hls"])
def test_every_path_takes_every_size(tmp_path, path):
    append = lockstep.compile(saved(tmp_path, APPEND), path)
    # Negative, so that a zero of the padding would win the maximum.
    rows = -1 - np.random.default_rng(0).integers(99, size=(8, 4), dtype=np.int32)
    for count in (3, 0, 6):
        whole, most = append(rows[:count], rows[count : count + 1])
        assert np.array_equal(whole, rows[: count + 1])
        assert np.array_equal(most, whole.max(0))
    with pytest.raises(lockstep.InputError, match="'rows' 7"):
        append(rows[:7], rows[7:])


def test_a_check_varies_the_size_and_covers_the_padding_pass(tmp_path):
    program = saved(tmp_path, APPEND)
    report = lockstep.check(program, paths=[NATIVE], every_pass=True)
    assert (report.verdict, report.exact) == ("agree", True), report
    assert (report.steps[0].pass_, report.steps[0].status) == ("lockstep-bound-sizes", "agree")
    assert lockstep.run(program, size="rows=5").outputs[0].shape == (6, 4)
    for wrong in ("rows=7", "columns=1", "rows", ["rows=1", "rows=2"]):
        with pytest.raises(lockstep.InputError, match="rows"):
            lockstep.estimate(program, size=wrong)


def test_the_manifest_has_the_sizes(tmp_path):
    manifest = lockstep.compile(saved(tmp_path, APPEND)).manifest
    assert [each["shape"] for each in manifest["inputs"]] == [[6, 4], [1, 4], []]
    assert manifest["sizes"] == {
        "format": 1,
        "bounds": [{"name": "rows", "least": 0, "most": 6}],
        "inputs": [[{"plus": 0, "times": {"rows": 1}}, 4], [1, 4]],
        "outputs": [[{"plus": 1, "times": {"rows": 1}}, 4], [4]],
    }


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (' {lockstep.dims = ["rows"]}', "", "argument 0 needs a declared size"),
        ("[0, 6]", "[6, 0]", "needs each size's most"),
        ("[0, 6]}", "[0, 6], spare = 4}", "each size needs to be in some argument"),
    ],
)
def test_a_wrong_declaration_is_refused(tmp_path, old, new, cause):
    with pytest.raises(lockstep.InputError, match=cause):
        lockstep.compile(saved(tmp_path, APPEND.replace(old, new)))


@pytest.mark.parametrize(
    "function",
    [
        pytest.param(lambda x: (x @ x.T).softmax(1) @ x, id="attention"),
        pytest.param(lambda x: x.mean(0) + x.amin(0) * x[-1], id="reductions"),
        pytest.param(lambda x: torch.cat([x, x.exp()]), id="concatenation"),
        pytest.param(lambda x: x.T.flatten(), id="reshape"),
        pytest.param(
            lambda x: torch.nn.functional.linear(x[None], torch.eye(4).flip(0), torch.arange(4.0)),
            id="a linear layer on a batch of sequences",
        ),
    ],
)
def test_pytorch_agrees_at_sizes_other_than_the_examples(function):
    x = torch.randn(7, 4, generator=torch.Generator().manual_seed(0))
    program = lockstep.from_torch(Function(function), (x[:3],), sizes={"n": 7}, dims={0: {0: "n"}})
    compiled = lockstep.compile(program)
    for count in (1, 2, 5, 7):
        torch.testing.assert_close(compiled(x[:count]), function(x[:count]))


@pytest.mark.filterwarnings("ignore:.*degrees of freedom")
def test_a_variance_of_too_few_rows_is_nan():
    x, model = torch.arange(8.0).view(4, 2), Function(lambda x: x.var(0))
    program = lockstep.from_torch(model, (x,), sizes={"n": (0, 4)}, dims={0: {0: "n"}})
    compiled = lockstep.compile(program)
    for count in range(4):
        torch.testing.assert_close(compiled(x[:count]), model(x[:count]), equal_nan=True)
    with pytest.raises(lockstep.InputError, match="'n' 4, and elsewhere it is 2"):
        lockstep.run(program, size="n=2")


def test_a_model_that_branches_on_a_size_is_refused():
    model = Function(lambda x: x + 1 if x.shape[0] < 5 else x - 1)
    with pytest.raises(lockstep.UnsupportedError):
        lockstep.from_torch(model, (torch.ones(3),), sizes={"n": 7}, dims={0: {0: "n"}})
