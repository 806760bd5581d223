"""Measures GPT-2 on generated RTL, and checks other real networks there."""

import argparse
import sys
from collections.abc import Callable

import transformers
from accuracy import accuracy
from others import resnet18, smollm2
from simulations import block, text

# Each prints its figures, and gives whether it met each of its aims.
TRIALS: dict[str, Callable[[], dict[str, bool]]] = {
    each.__name__: each for each in (text, accuracy, block, smollm2, resnet18)
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/gpt2/run", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"by default all of: {', '.join(TRIALS)}")
    names = parser.parse_args().names
    if unknown := set(names) - set(TRIALS):
        parser.error(f"there is no trial {min(unknown)}")
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    misses = []
    for name in names or TRIALS:
        print(f"-- {name}", flush=True)
        misses += [f"{name}: {aim}" for aim, is_met in TRIALS[name]().items() if not is_met]
    for miss in misses:
        print(f"missed: {miss}")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
