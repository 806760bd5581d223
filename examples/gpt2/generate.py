#!/usr/bin/env python3
"""Quantizes GPT-2, compiles it, and prints the text that the compiled model writes."""

import argparse
import sys
import time
from functools import partial
from typing import Any

import transformers
from checked import Checked, Mismatch
from writer import Writer, hardware_flags, import_forms

import lockstep

HARDWARE = ("rtl", "hls")
LEAST_CONTEXT = 32

say = partial(print, file=sys.stderr, flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prompt", required=True, metavar="TEXT")
    parser.add_argument("--tokens", type=int, default=16, metavar="N", help="how many to write")
    parser.add_argument("--path", choices=[*HARDWARE, "x86", "interp"], default="rtl")
    parser.add_argument("--weight-bits", type=int, choices=[8, 4], default=8)
    parser.add_argument("--dsp", type=int, default=4096, metavar="N", help="for the whole design")
    parser.add_argument("--chunk", type=int, default=8, metavar="N", help="tokens to prefill")
    parser.add_argument(
        "--model", default="openai-community/gpt2", help="a name on Hugging Face, or a folder"
    )
    parser.add_argument(
        "--check", action="store_true", help="hold hardware to the interpreter and the estimate"
    )
    options = parser.parse_args()
    if options.check and options.path not in HARDWARE:
        parser.error("--check is for the paths rtl and hls")
    if options.tokens < 1 or options.chunk < 2:
        parser.error("--tokens needs to be at least 1, and --chunk at least 2")
    return options


def report(cycles: dict[str, int], tokens: int, megahertz: int) -> None:
    total = sum(cycles.values())
    parts = ", ".join(f"{count:,} in {form}" for form, count in cycles.items())
    say(f"{total:,} simulated cycles: {parts}")
    say(f"{tokens * megahertz * 1e6 / total:.1f} tokens per second at {megahertz} MHz, host apart")


def generate(options: argparse.Namespace, gpt2: Any, tokenizer: Any) -> None:
    prompt = tokenizer.encode(options.prompt)
    # The last token is written, and never read.
    length, longest = len(prompt) + options.tokens - 1, gpt2.config.n_positions
    if not prompt or length > longest:
        raise lockstep.InputError(
            f"the prompt has {len(prompt)} tokens, and needs from 1 to "
            f"{max(0, longest + 1 - options.tokens)} with --tokens {options.tokens}"
        )
    context = max(LEAST_CONTEXT, 1 << (length - 1).bit_length())

    def compile_form(name: str, program: lockstep.Program) -> Any:
        say(f"compiling {name} for {options.path}")
        flags = hardware_flags(name, options.dsp) if options.path in HARDWARE else {}
        return (Checked if options.check else lockstep.compile)(program, options.path, **flags)

    say(f"quantizing to W{options.weight_bits}A8, with room for {context} tokens")
    forms = import_forms(gpt2, options.weight_bits, options.chunk, context).map(compile_form)
    writer = Writer(gpt2, forms, options.chunk)
    start = time.monotonic()
    print(options.prompt, end="", flush=True)
    written: list[int] = []
    shown = 0
    for token, _ in writer.write(prompt, options.tokens):
        written.append(token)
        # A character may take several tokens, and is printed once it is whole.
        text = tokenizer.decode(written)
        text = text if len(written) == options.tokens else text.rstrip("\N{REPLACEMENT CHARACTER}")
        print(text[shown:], end="", flush=True)
        shown = max(shown, len(text))
    print(flush=True)
    say(f"that took {time.monotonic() - start:.0f} s here, with any building of simulators")
    if options.path in HARDWARE:
        report(writer.cycles, options.tokens, forms.head.manifest["clock_mhz"])
    if options.check:
        say("every output equals the interpreter's bit for bit, and every count the estimate")


def main() -> int:
    options = parse_arguments()
    transformers.logging.disable_progress_bar()
    try:
        gpt2 = transformers.GPT2LMHeadModel.from_pretrained(options.model).float()
        generate(options, gpt2, transformers.AutoTokenizer.from_pretrained(options.model))
    except Mismatch as mismatch:
        say(f"\ngenerate.py: {mismatch}")
        return 1
    except (OSError, lockstep.Error) as error:
        say(f"generate.py: error: {error}")
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
