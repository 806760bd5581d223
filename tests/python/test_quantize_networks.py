"""Quantized PyTorch networks stay near PyTorch, and agree exactly on every path."""

import platform
import re
import runpy

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import lockstep

NATIVE = "aarch64" if platform.machine() == "aarch64" else "x86"


class Vision(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2d(3, 4, 3, padding=1)
        self.norm = nn.BatchNorm2d(4)
        for numbers in (self.norm.running_mean, self.norm.weight.data, self.norm.bias.data):
            numbers.normal_(std=0.7)
        self.depthwise = nn.Conv2d(4, 4, 3, padding=2, dilation=2, groups=4, bias=False)
        self.grouped = nn.Conv2d(4, 4, 1, groups=2)
        self.head = nn.Linear(8, 5)

    def forward(self, x):
        a = F.max_pool2d(F.relu(self.norm(self.stem(x))), 3, 2, 1)
        b = F.avg_pool2d(F.relu6(self.grouped(F.silu(self.depthwise(a)))) + a, 3, 1, 1)
        gated = b * torch.sigmoid(b.mean((2, 3), keepdim=True))
        return self.head(F.adaptive_avg_pool2d(torch.cat([a, gated], 1), 1).flatten(1))


class Transformer(nn.Module):
    def __init__(self, width=24):
        super().__init__()
        self.words, self.places = nn.Embedding(20, width), nn.Embedding(6, width)
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.mlp = nn.Sequential(nn.Linear(width, 40), nn.GELU("tanh"), nn.Linear(40, width))
        self.head = nn.Linear(width, 20)

    def forward(self, tokens):
        x = self.words(tokens) + self.places(torch.arange(6))
        q, k, v = 2 * self.qkv(self.norm(x)).view(1, 6, 3, 2, -1).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + attended.transpose(1, 2).flatten(2)
        return self.head(x + self.mlp(x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6)))


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def distance(actual, exact):
    return float((actual - exact).detach().norm() / exact.detach().norm())


def assert_integer_only(program):
    assert not re.search(r"(?<![a-wyz0-9.])b?f(16|32|64)\b", program.file.read_text())


def assert_exact(program, *paths, **flags):
    report = lockstep.check(program, paths=["interp", NATIVE, *paths], sets=1, **flags)
    assert (report.verdict, report.exact) == ("agree", True), report


def floats_from(program, *inputs):
    outputs = lockstep.run(program, list(inputs)).outputs
    return program.dequantize_outputs(*outputs) if program.quantization else outputs[0]


@pytest.fixture(scope="module")
def transformer():
    torch.manual_seed(1)
    model, tokens = Transformer().eval(), torch.randint(20, (13, 6))
    return model, lockstep.from_torch(model, (tokens[:1],)), tokens[:1], tokens[1:]


def test_a_convolutional_network_becomes_integer_only():
    torch.manual_seed(0)
    # Without the first image, whose features lie beyond all others' and would saturate.
    model, images = Vision().eval(), torch.randn(34, 3, 6, 6)[1:] + 0.5
    program = lockstep.from_torch(model, (images[:2],))
    quantized = lockstep.quantize(program, images[2:])
    assert_integer_only(quantized)
    assert distance(floats_from(quantized, images[:2]), model(images[:2])) < 0.02
    assert_exact(quantized)
    assert lockstep.estimate(quantized).cycles > 0
    rounded = [layer.name for layer in quantized.report.layers if layer.weights]
    assert rounded == ["stem", "depthwise", "grouped", "head"]
    assert 'loc("depthwise")' in quantized.file.read_text()

    dynamic = lockstep.quantize(program, images[2:], activations="per-token", weight_bits=4)
    assert distance(floats_from(dynamic, images[:2]), model(images[:2])) < 0.15


def test_a_transformer_becomes_integer_only(transformer):
    model, program, unseen, tokens = transformer
    quantized = lockstep.quantize(program, tokens)
    assert_integer_only(quantized)
    assert distance(floats_from(quantized, unseen), model(unseen)) < 0.03
    assert_exact(quantized)


def test_norms_tables_quotients_and_groups_agree_on_rtl():
    torch.manual_seed(4)
    model = nn.Sequential(nn.LayerNorm(6), nn.Linear(6, 4), nn.Softmax(-1)).eval()
    data = torch.randn(32, 6)
    program = lockstep.from_torch(model, (data[:2],))
    assert_exact(lockstep.quantize(program, data, weight_bits=4, group_size=4), "rtl", dsp=48)


@pytest.mark.parametrize("activations", ["static", "per-token"])
def test_smaller_groups_and_more_bits_are_closer(transformer, activations):
    model, program, unseen, tokens = transformer
    errors = []
    # 7 divides neither 24 nor 40.
    for bits, size in [(4, 0), (4, 7), (8, 0)]:
        quantized = lockstep.quantize(
            program, tokens, activations=activations, weight_bits=bits, group_size=size
        )
        errors.append(quantized.report.outputs[0].error)
        seen = distance(floats_from(quantized, unseen), model(unseen))
        assert seen == pytest.approx(errors[-1], rel=0.4)
        if size:
            assert quantized.report.layers[-1].weights == "int4/7"
            assert lockstep.check(quantized, paths=[NATIVE], sets=0).verdict == "agree"
    assert 0.15 > errors[0] > errors[1] > 2 * errors[2] > 0


def test_layers_are_excluded_by_name_or_pattern(transformer):
    _, program, _, tokens = transformer

    def formats(**options):
        layers = lockstep.quantize(program, tokens[:2], **options).report.layers
        return {layer.name: layer.weights for layer in layers if layer.weights}

    assert formats(activations="per-token", exclude="mlp", half=["he?d"]) == {
        "qkv": "int8",
        "mlp.0": "float",
        "mlp.2": "float",
        "head": "f16",
    }
    assert formats(exclude=["*.2"]) == {
        "words": "int8",
        "qkv": "int8",
        "mlp.0": "int8",
        "mlp.2": "int16",
        "head": "int8",
    }
    with pytest.raises(lockstep.InputError, match=r"'lm_head' matches no layer.* head"):
        formats(exclude="lm_head")


FUNCTIONS = [
    torch.tanh,
    F.gelu,
    F.mish,
    F.hardswish,
    F.elu,
    F.leaky_relu,
    lambda x: torch.log(x * x + 0.01),
    lambda x: F.log_softmax(x, -1),
    lambda x: F.normalize(x, dim=-1),
    lambda x: x.clamp(-0.5, 1) * 3 - x,
    lambda x: torch.maximum(x, x.flip(0)),
    lambda x: F.pad(x, (1, 1), value=9.0),
    lambda x: 1 / (x.abs() + 0.5).sum(1),
    lambda x: x[:, :4].T @ x,
    lambda x: x.var(1),
    lambda x: x.T.sin(),
]


def test_each_function_is_as_close_as_its_rounded_input_allows():
    torch.manual_seed(2)
    data = 2 * torch.randn(64, 16)
    model = Function(lambda x: tuple(function(x) for function in FUNCTIONS))
    quantized = lockstep.quantize(lockstep.from_torch(model, (data[:8],)), data)
    assert_integer_only(quantized)
    slot = quantized.quantization.inputs[0]
    rounded = (quantized.quantize_inputs(data[:8]).float() - slot.zero_point) * slot.scale
    pairs = zip(floats_from(quantized, data[:8]), model(rounded), strict=True)
    errors = [distance(*pair) for pair in pairs]
    assert max(errors) < 0.002, errors
    assert_exact(quantized)


@pytest.mark.parametrize("hidden", [-1e4, -1e9, -torch.inf])
def test_masks_work_though_calibration_saw_none(hidden):
    def attend(scores, mask):
        added = scores + (1 - mask.float()) * max(hidden, torch.finfo(torch.float32).min)
        return added.softmax(-1), (scores.masked_fill(mask == 0, hidden) / 4).softmax(-1)

    torch.manual_seed(3)
    scores, mask = torch.randn(16, 8), torch.ones(4, 8, dtype=torch.int64)
    program = lockstep.from_torch(Function(attend), (scores[:4], mask))
    quantized = lockstep.quantize(program, (scores, mask))
    mask[:, 5:] = 0
    for actual, exact in zip(
        floats_from(quantized, scores[:4], mask), attend(scores[:4], mask), strict=True
    ):
        assert not actual[:, 5:].any()
        assert distance(actual, exact) < 0.02


def test_the_example_trains_quantizes_and_agrees_on_rtl(root):
    example = root / "examples/train/train.py"
    assert len(example.read_text().splitlines()) < 40
    assert runpy.run_path(str(example))["report"].paths["rtl"].exact


def test_a_program_of_tokens_gives_floats(transformer):
    model, program, tokens, samples = transformer
    quantized = lockstep.quantize(program, samples)
    assert distance(lockstep.compile(quantized)(tokens), model(tokens)) < 0.1


def test_tosa_is_quantized(tmp_path):
    (tmp_path / "abs.mlir").write_text(
        """func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
          %y = tosa.abs %x : (tensor<64xf32>) -> tensor<64xf32>
          return %y : tensor<64xf32>
        }"""
    )
    x = torch.linspace(-2, 2, 64)
    quantized = lockstep.quantize(tmp_path / "abs.mlir", x)
    assert_integer_only(quantized)
    assert distance(floats_from(quantized, x), x.abs()) < 0.02
