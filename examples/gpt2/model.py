"""GPT-2's blocks and head as plain PyTorch, with a cache of keys and values in f16."""

import math
from typing import Any

import torch
from torch import Tensor


class Blocks(torch.nn.Module):
    """Takes the embeddings of new tokens, and each layer's keys and values of earlier ones if there
    are any. Gives the last token's state, and each layer's keys and values of all."""

    def __init__(self, gpt2: Any) -> None:
        super().__init__()
        self.h = gpt2.transformer.h

    def forward(self, x: Tensor, *past: Tensor) -> tuple[Tensor, ...]:
        cache: list[Tensor] = []
        for number, block in enumerate(self.h):
            parts = block.attn.c_attn(block.ln_1(x)).split(x.shape[1], dim=1)
            query, *new = (part.unflatten(1, (block.attn.num_heads, -1)) for part in parts)
            keys, values = (each.half().transpose(0, 1) for each in new)
            if past:
                keys = torch.cat([past[2 * number], keys], dim=1)
                values = torch.cat([past[2 * number + 1], values], dim=1)
            cache += [keys, values]
            mixed = attend(query.transpose(0, 1), keys.float(), values.float(), is_causal=not past)
            x = x + block.attn.c_proj(mixed.transpose(0, 1).flatten(1))
            inner = torch.nn.functional.gelu(block.mlp.c_fc(block.ln_2(x)), approximate="tanh")
            x = x + block.mlp.c_proj(inner)
        return (x if past else x[-1:]), *cache


def attend(query: Tensor, keys: Tensor, values: Tensor, is_causal: bool) -> Tensor:
    """Each is heads by tokens by a head's width."""
    scores = torch.bmm(query, keys.transpose(1, 2)) * (1 / math.sqrt(query.shape[2]))
    if is_causal:
        positions = torch.arange(query.shape[1])
        scores = scores.masked_fill(positions[None, :] > positions[:, None], -math.inf)
    return torch.bmm(scores.softmax(dim=2), values)


class Head(torch.nn.Module):
    """From a token's state to the logits of the next."""

    def __init__(self, gpt2: Any) -> None:
        super().__init__()
        self.ln_f, self.lm_head = gpt2.transformer.ln_f, gpt2.lm_head

    def forward(self, x: Tensor) -> Tensor:
        logits: Tensor = self.lm_head(self.ln_f(x))
        return logits
