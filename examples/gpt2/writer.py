"""Quantizes and compiles GPT-2's three forms, and runs them one token after the other."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import torch
from model import Blocks, Head
from torch import Tensor

import lockstep

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Forms(Generic[T]):
    prefill: T
    """All blocks, on the first tokens of a prompt."""
    decode: T
    """All blocks, on one more token."""
    head: T

    def map(self, change: Callable[[str, T], U]) -> "Forms[U]":
        return Forms(**{name: change(name, form) for name, form in vars(self).items()})


def import_forms(
    gpt2: Any, weight_bits: int, chunk: int, context: int, group_size: int | None = None
) -> Forms[lockstep.Program]:
    """Prefilling takes up to `chunk` tokens, and the cache holds up to `context`."""
    blocks, head = Blocks(gpt2).eval(), Head(gpt2).eval()
    with torch.no_grad():
        x = embed(gpt2, [0, 1], 0)
        state, *cache = blocks(x)
    prefill = lockstep.from_torch(blocks, (x,), sizes={"tokens": chunk}, dims={0: {0: "tokens"}})
    decode = lockstep.from_torch(
        blocks,
        (x[:1], *cache),
        sizes={"past": context - 1},
        dims={1 + number: {1: "past"} for number in range(len(cache))},
    )
    quantize = partial(lockstep.quantize, activations="per-token")
    return Forms(
        quantize(prefill, weight_bits=weight_bits, group_size=group_size),
        quantize(decode, weight_bits=weight_bits, group_size=group_size),
        quantize(lockstep.from_torch(head, (state,)), half="lm_head"),
    )


def hardware_flags(form: str, dsp: int) -> dict[str, Any]:
    """The three forms are on the chip together, so they divide the DSPs."""
    eighths = {"prefill": 4, "decode": 3, "head": 1}[form]
    return {"board": "u55c", "dsp": dsp * eighths // 8, "share_layers": form != "head"}


def embed(gpt2: Any, tokens: Sequence[int], position: int) -> Tensor:
    words, places = gpt2.transformer.wte.weight, gpt2.transformer.wpe.weight
    embedded: Tensor = words[list(tokens)] + places[position : position + len(tokens)]
    return embedded.detach()


class Writer:
    """One text. The host only looks up embeddings, and hands tensors from form to form."""

    def __init__(self, gpt2: Any, forms: Forms[Any], chunk: int) -> None:
        self._gpt2, self._forms, self._chunk = gpt2, forms, chunk
        self._cache: Sequence[Tensor] = ()
        self._length = 0
        self.cycles = dict.fromkeys(vars(forms), 0)
        """What each form has taken so far, on a simulated path."""

    def read(self, tokens: Sequence[int]) -> Tensor:
        """Adds tokens to the text, and gives the logits of the next."""
        while tokens:
            form, count = ("decode", 1) if self._cache else ("prefill", self._chunk)
            x = embed(self._gpt2, tokens[:count], self._length)
            state, *self._cache = self._run(form, x, *self._cache)
            self._length += len(x)
            tokens = tokens[count:]
        logits: Tensor = self._run("head", state)[0]
        return logits

    def write(self, prompt: Sequence[int], count: int) -> Iterator[tuple[int, Tensor]]:
        """Gives each new token, the likeliest, with the logits that chose it."""
        tokens = prompt
        for _ in range(count):
            logits = self.read(tokens)
            tokens = [int(logits.argmax())]
            yield tokens[0], logits

    def _run(self, form: str, *inputs: Tensor) -> Any:
        function = getattr(self._forms, form)
        outputs = function(*inputs)
        self.cycles[form] += function.cycles or 0
        return outputs
