"""Imports each network with its real weights, and measures the interpreter and a check on x86."""

import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import timm
import torch
import transformers

import lockstep

MOST_TIMES_EAGER = 10
MOST_CHECK_SECONDS = 120
PATH = "aarch64" if platform.machine() == "aarch64" else "x86"
TEXT = "A compiler that checks itself runs the program after every pass, and names the one " * 4
MIB = 1 << 20


@dataclass
class Network:
    name: str
    load: Callable[[], tuple[torch.nn.Module, torch.Tensor]]
    has_budget: bool = False
    """Whether its check is held to a time and a size."""
    middle_layer: str = ""
    """If given, a wrong constant is planted there."""


def image_model(name: str) -> tuple[torch.nn.Module, torch.Tensor]:
    torch.manual_seed(0)
    return timm.create_model(name, pretrained=True), torch.randn(1, 3, 224, 224)


def text_model(
    kind: Any, name: str, tokens: int, **options: Any
) -> tuple[torch.nn.Module, torch.Tensor]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    ids = tokenizer(TEXT, return_tensors="pt").input_ids[:, :tokens]
    return kind.from_pretrained(name, **options), ids


CAUSAL = transformers.AutoModelForCausalLM
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
NETWORKS = [
    Network("resnet18", lambda: image_model("hf-hub:timm/resnet18.a1_in1k"), has_budget=True),
    Network(
        "minilm",
        lambda: text_model(transformers.AutoModel, "sentence-transformers/all-MiniLM-L6-v2", 32),
    ),
    Network(
        "gpt2",
        lambda: text_model(CAUSAL, "openai-community/gpt2", 16),
        has_budget=True,
        middle_layer="transformer.h.6.mlp.act",
    ),
    Network("smollm2", lambda: text_model(CAUSAL, SMOL, 16, dtype=torch.float32)),
    Network("smollm2-bf16", lambda: text_model(CAUSAL, SMOL, 16)),
]


def eager_seconds(model: torch.nn.Module, x: torch.Tensor) -> float:
    times = []
    with torch.no_grad():
        for _ in range(6):
            start = time.perf_counter()
            model(x)
            times.append(time.perf_counter() - start)
    return min(times)


def memory_of(process: int) -> int:
    """Of a process and its descendants, with mapped files, and shared pages counted once."""
    try:
        lines = Path(f"/proc/{process}/smaps_rollup").read_text().splitlines()
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
    except OSError:
        return 0
    own = sum(int(line.split()[1]) * 1024 for line in lines if line.startswith("Pss:"))
    return own + sum(memory_of(int(child)) for child in children)


def command(*arguments: str | Path, **environment: str) -> tuple[Any, float, int]:
    """Gives the JSON report, the seconds and the most memory."""
    with tempfile.NamedTemporaryFile("r") as report:
        start, most = time.perf_counter(), 0
        with subprocess.Popen(
            [*arguments, "--json", report.name],
            env=os.environ | environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process:
            while process.poll() is None:
                most = max(most, memory_of(process.pid))
                time.sleep(0.1)
        return json.loads(Path(report.name).read_text()), time.perf_counter() - start, most


def measure(network: Network, folder: Path) -> list[str]:
    """Prints the network's figures, and gives the aims that it missed."""
    model, x = network.load()
    start = time.perf_counter()
    lockstep.from_torch(model.eval(), (x,)).save(folder / "case")
    importing = time.perf_counter() - start
    weights = (folder / "case" / "weights.safetensors").stat().st_size
    eager = eager_seconds(model, x)
    run, _, _ = command("lockstep", "run", folder / "case", "--repeat", "3")
    interpreted = run["paths"]["interp"]["run_seconds"]
    check, seconds, memory = command("lockstep", "check", folder / "case", "--path", PATH)
    print(
        f"{network.name:13} {weights / MIB:7.0f} {importing:8.1f} {1000 * eager:8.1f} "
        f"{1000 * interpreted:9.0f} {interpreted / eager:6.1f} {seconds:7.0f} {memory / MIB:9.0f}  "
        f"{check['verdict']}",
        flush=True,
    )
    aims = {
        "it does not agree": check["verdict"] == "agree",
        "the interpreter is too slow": interpreted <= MOST_TIMES_EAGER * eager,
        "the check is too slow": not network.has_budget or seconds <= MOST_CHECK_SECONDS,
        "the check is too large": not network.has_budget or memory <= 6 * weights + 1024 * MIB,
    }
    if network.middle_layer:
        found, seconds, _ = command(
            *("lockstep-faulty", "check", folder / "case", "-o", folder / "found"),
            *("--pipeline", "cse,test-plant-constant,canonicalize"),
            LAYER=network.middle_layer,
        )
        blamed = tuple(found.get("blame", {}).get(key) for key in ("pass", "layer"))
        print(f"  a constant 1% off in {network.middle_layer}: {blamed} in {seconds:.0f} s")
        aims["the fault is misplaced"] = blamed == ("test-plant-constant", network.middle_layer)
    return [f"{network.name}: {miss}" for miss, is_met in aims.items() if not is_met]


def main(names: list[str]) -> int:
    known = [network.name for network in NETWORKS]
    if unknown := set(names) - set(known):
        print(f"there is no network {min(unknown)}; there are {', '.join(known)}", file=sys.stderr)
        return 2
    torch.set_num_threads(1)
    print("network       weights   import    eager    interp  ratio   check    memory  verdict")
    print("                  MiB        s       ms        ms              s       MiB")
    misses = []
    for network in NETWORKS:
        if network.name in (names or known):
            with tempfile.TemporaryDirectory() as folder:
                misses += measure(network, Path(folder))
    for miss in misses:
        print(f"missed: {miss}")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
