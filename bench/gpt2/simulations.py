"""GPT-2 in Verilator. Every call is held to the interpreter's bits and the estimate's cycles."""

import time
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
import transformers
from checked import Checked
from model import Blocks
from writer import Writer, embed, hardware_flags, import_forms

MODEL = "openai-community/gpt2"
BOARD = Path(__file__).parents[2] / "hw/boards/u55c.toml"
PROMPT = "The best way to check a compiler is"


def fit_together(forms: Iterable[Checked]) -> bool:
    usable = tomllib.loads(BOARD.read_text())["resources"]
    designs = [form.estimate.estimate.cell_resources for form in forms]
    used = {
        kind: sum(getattr(design, kind) for design in designs)
        for kind in ("dsp", "lut", "ff", "bram", "uram")
    }
    print("estimated:", ", ".join(f"{kind} {n:,} of {usable[kind]:,}" for kind, n in used.items()))
    return all(count <= usable[kind] for kind, count in used.items())


def text() -> dict[str, bool]:
    gpt2: Any = transformers.GPT2LMHeadModel.from_pretrained(MODEL)
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(MODEL)
    prompt, count = tokenizer.encode(PROMPT), 16
    start = time.monotonic()
    forms = import_forms(gpt2, 8, len(prompt), 32).map(
        lambda name, program: Checked(program, "rtl", **hardware_flags(name, 4096))
    )
    # The first call of each form builds its simulator.
    list(Writer(gpt2, forms.map(lambda _, form: form.hardware), len(prompt)).write(prompt, 2))
    print(f"imported, compiled, built and tried in {time.monotonic() - start:.0f} s", flush=True)
    fits = fit_together(vars(forms).values())

    writer = Writer(gpt2, forms, len(prompt))
    print(repr(PROMPT + tokenizer.decode([token for token, _ in writer.write(prompt, count)])))
    for name, form in vars(forms).items():
        print(f"{name:8}{form.cycles:10,} cycles a call {form.seconds:6.0f} s in all")
    seconds = sum(form.seconds for form in vars(forms).values())
    print(
        f"{len(prompt)} + {count} tokens: {sum(writer.cycles.values()):,} cycles, "
        f"{seconds:.0f} s in Verilator; all bits are the interpreter's, all counts the estimate's"
    )
    return {"the forms fit together": fits, "at most 10 minutes": seconds <= 600}


def block() -> dict[str, bool]:
    """Of StreamTensor's size. Two layers share it, so that their weights are streamed."""
    layers, context, chunk = 2, 64, 32
    torch.manual_seed(0)
    config: Any = transformers.GPT2Config
    model: Any = transformers.GPT2LMHeadModel
    gpt2 = model(config(n_embd=1024, n_head=16, n_layer=layers, vocab_size=context)).eval()
    programs = import_forms(gpt2, 4, chunk, context, group_size=128)
    x = embed(gpt2, range(context), 0)
    with torch.no_grad():
        _, *cache = Blocks(gpt2)(x[:-1])

    aims, forms = {}, []
    for name, dsp, inputs, most in (
        ("decode", 4200, (x[-1:], *cache), 15_000),
        ("prefill", 4100, (x[:chunk],), 5_600),
    ):
        form = Checked(getattr(programs, name), "rtl", board="u55c", dsp=dsp, share_layers=True)
        form(*inputs)
        each = form.cycles / layers / len(inputs[0])
        print(
            f"{name:8}{form.cycles:8,} cycles, {each:6,.0f} a layer and token; "
            f"{form.estimate.estimate.cell_resources}; {form.seconds:.0f} s to build and simulate",
            flush=True,
        )
        aims[f"{name} in {most:,} cycles"] = each <= most
        forms.append(form)
    return aims | {"the forms fit together": fit_together(forms)}
