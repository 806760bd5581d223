"""examples/gpt2, on a model of two layers with random weights."""

import importlib
import platform
import re
import subprocess
import sys

import pytest
import tokenizers
import torch
import transformers

import lockstep

NATIVE = "aarch64" if platform.machine() == "aarch64" else "x86"
WORDS = [f"w{number}" for number in range(48)]


@pytest.fixture(scope="module")
def gpt2():
    torch.manual_seed(0)
    config = transformers.GPT2Config(
        n_embd=16,
        n_head=2,
        n_layer=2,
        n_positions=32,
        vocab_size=len(WORDS),
        initializer_range=0.3,
        bos_token_id=0,
        eos_token_id=0,
    )
    return transformers.GPT2LMHeadModel(config).eval()


@pytest.fixture(scope="module")
def generate(root, gpt2, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    gpt2.save_pretrained(folder)
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({w: n for n, w in enumerate(WORDS)}))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(folder)

    def run(*flags):
        command = [sys.executable, "-B", root / "examples/gpt2/generate.py", "--model", folder]
        return subprocess.run([*command, *flags], capture_output=True, text=True, check=False)

    return run


@pytest.fixture
def example(root, monkeypatch):
    """Imports one of its modules."""
    monkeypatch.syspath_prepend(root / "examples/gpt2")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return importlib.import_module


def test_it_writes_pytorchs_text_on_rtl(gpt2, generate):
    tokens = [5, 9, 2]
    for _ in range(3):
        tokens.append(int(gpt2(torch.tensor([tokens])).logits[0, -1].argmax()))
    flags = ["--prompt", "w5 w9 w2", "--tokens", "3", "--chunk", "4", "--dsp", "1024"]
    done = generate(*flags, "--path", "rtl", "--check")
    assert done.returncode == 0, done.stderr
    assert done.stdout.replace(" ", "").strip() == "".join(WORDS[token] for token in tokens)
    assert re.search(r"[1-9][\d,]+ simulated cycles.*\n.* tokens per second", done.stderr)
    assert "equals the interpreter's bit for bit" in done.stderr


@pytest.mark.parametrize(("bits", "error"), [(8, 0.05), (4, 0.5)])
def test_the_cache_gives_pytorchs_logits_at_every_length(gpt2, example, bits, error):
    writer = example("writer")
    forms = writer.import_forms(gpt2, bits, 4, 8).map(
        lambda _, form: lockstep.compile(form, NATIVE)
    )
    tokens = [7, 1, 30, 12, 4, 4, 41, 19]
    exact = gpt2(torch.tensor([tokens])).logits[0].detach()
    for first in (1, 3, 6):
        text = writer.Writer(gpt2, forms, 4)
        logits = [text.read(tokens[:first])] + [text.read([each]) for each in tokens[first:]]
        difference = torch.stack(logits) - exact[first - 1 :]
        assert difference.norm() < error * exact[first - 1 :].norm()


def test_the_check_notices_hardware_that_differs(example):
    checked = example("checked")
    x = torch.arange(8.0)
    form = checked.Checked(lockstep.from_torch(lambda x: x + 3, (x,)), "rtl")
    assert torch.equal(form(x), x + 3)
    form.hardware = lockstep.compile(lockstep.from_torch(lambda x: x + 5, (x,)), "rtl")
    with pytest.raises(checked.Mismatch, match="output 0"):
        form(x)
    form.hardware = lockstep.compile(lockstep.from_torch(lambda x: (x + 3) / x, (x,)), "rtl")
    with pytest.raises(checked.Mismatch, match="the estimate is"):
        form(x)


def test_a_text_that_is_too_long_is_refused(generate):
    done = generate("--prompt", "w1 w2", "--tokens", "32")
    assert done.returncode == 2
    assert "the prompt has 2 tokens, and needs from 1 to 1" in done.stderr
