"""Small models of the common families, with random weights, agree with PyTorch."""

import pytest
import torch
import transformers
from timm.models.resnet import Bottleneck, ResNet
from torch import nn

import lockstep

SIZES = dict(
    vocab_size=30, hidden_size=8, intermediate_size=16, num_hidden_layers=1, num_attention_heads=2
)
MASK = torch.tensor([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]])


def tokens(length=5):
    return torch.randint(3, 30, (2, length))


def resnext():
    model = ResNet(
        Bottleneck, [1] * 4, channels=(16,) * 4, cardinality=2, num_classes=3, zero_init_last=False
    )
    return model, (torch.randn(2, 3, 20, 20),), {}


def roberta():
    model = transformers.RobertaModel(transformers.RobertaConfig(**SIZES))
    return model, (), {"input_ids": tokens(), "attention_mask": MASK}


def gpt2():
    config = transformers.GPT2Config(vocab_size=30, n_embd=8, n_layer=1, n_head=2)
    return transformers.GPT2LMHeadModel(config), (tokens(),), {}


def llama_in_bf16_continuing_from_a_cache():
    config = transformers.LlamaConfig(**SIZES, num_key_value_heads=1)
    model = transformers.LlamaForCausalLM(config).bfloat16()
    with torch.no_grad():
        cache = model(tokens()).past_key_values
    return model, (tokens(1),), {"past_key_values": cache}


def lstm():
    return nn.LSTM(3, 4, bidirectional=True), (torch.randn(2, 2, 3),), {}


def encoder():
    model = nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 16, batch_first=True), 1)
    return model, (torch.randn(2, 5, 8),), {"src_key_padding_mask": MASK == 0}


@pytest.mark.parametrize(
    "make", [resnext, roberta, gpt2, llama_in_bf16_continuing_from_a_cache, lstm, encoder]
)
def test_family(make):
    torch.manual_seed(0)
    model, args, kwargs = make()
    program = lockstep.from_torch(model.eval(), args, kwargs)
    paths = ["interp", "x86"] if make is gpt2 else ["interp"]
    report = lockstep.check(program, paths=paths)
    assert report.verdict == "agree", report
