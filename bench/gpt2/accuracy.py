"""The example's quantized forms against PyTorch in f32, token by token on English prose."""

import platform
from pathlib import Path
from typing import Any

import torch
import transformers
from simulations import MODEL
from writer import Writer, import_forms

import lockstep

NATIVE = "aarch64" if platform.machine() == "aarch64" else "x86"
CONTEXT = 256


def perplexity(logits: torch.Tensor, following: torch.Tensor) -> float:
    return float(torch.nn.functional.cross_entropy(logits, following).exp())


def quantized_logits(gpt2: Any, weight_bits: int, passages: list[list[int]]) -> torch.Tensor:
    forms = import_forms(gpt2, weight_bits, 2, CONTEXT).map(
        lambda _, program: lockstep.compile(program, NATIVE)
    )
    rows = []
    for passage in passages:
        writer = Writer(gpt2, forms, 2)
        rows += [writer.read([token]) for token in passage[:-1]]
    return torch.stack(rows)


def accuracy() -> dict[str, bool]:
    gpt2: Any = transformers.GPT2LMHeadModel.from_pretrained(MODEL)
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(MODEL)
    paragraphs = (Path(__file__).parent / "prose.txt").read_text().split("\n\n")
    passages = [tokenizer.encode(" ".join(each.split()))[: CONTEXT + 1] for each in paragraphs]
    following = torch.tensor([token for passage in passages for token in passage[1:]])
    with torch.no_grad():
        exact = torch.cat([gpt2(torch.tensor([each[:-1]])).logits[0] for each in passages])
    print(f"{len(following):,} tokens; f32 perplexity {perplexity(exact, following):.2f}")

    same, rise = {}, {}
    for bits in (8, 4):
        logits = quantized_logits(gpt2, bits, passages)
        same[bits] = float((logits.argmax(1) == exact.argmax(1)).float().mean())
        rise[bits] = perplexity(logits, following) / perplexity(exact, following) - 1
        print(
            f"W{bits}A8: the same token {same[bits]:.1%}, "
            f"perplexity {perplexity(logits, following):.2f} ({rise[bits]:+.1%})",
            flush=True,
        )
    return {
        "W8A8 picks the same token 90% of the time": same[8] >= 0.9,
        "W4A8's perplexity is within 15%": rise[4] <= 0.15,
    }
