"""Times ResNet-18, MiniLM and GPT-2 beside ONNX Runtime and IREE, and ResNet-18 in int8.

Every output is compared with PyTorch's, or for int8 with the interpreter's.
"""

import argparse
import os
import platform
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from networks import NETWORKS
from runtimes import (
    Forward,
    compile_iree,
    compile_ours,
    load_iree,
    load_onnxruntime,
    load_ours,
)

import lockstep

NAMES = ("resnet18", "minilm", "gpt2")
TARGET = ("--target", "aarch64" if platform.machine() == "aarch64" else "x86")
THREADS = (1, 2)
MOST_TIMES_ONNXRUNTIME = 1.1
MOST_COMPILE_SECONDS = 30


class Tensors(torch.nn.Module):
    """Gives a model's tensors as a tuple, without a cache of keys and values."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, ...]:
        if x.is_floating_point():
            return (self.model(x),)
        return tuple(self.model(x, use_cache=False).values())


def race(contenders: dict[str, Forward], expected: Any, rounds: int) -> dict[str, float]:
    """Takes turns, so that other load on the machine meets all. Gives each one's best seconds."""
    best = dict.fromkeys(contenders, float("inf"))
    for name, forward in contenders.items():
        error = np.abs(np.asarray(forward()).reshape(expected.shape) - expected.astype(float)).max()
        # One part in ten thousand is far more than rounding, and far less than a fault.
        if not error <= (1e-4 * np.abs(expected).max() if expected.dtype == np.float32 else 0):
            raise SystemExit(f"{name} is off by {error}")
    for _ in range(rounds):
        for name, forward in contenders.items():
            # Another runtime's threads may still be spinning.
            time.sleep(0.15)
            end = time.perf_counter() + 0.4
            while (start := time.perf_counter()) < end:
                forward()
                best[name] = min(best[name], time.perf_counter() - start)
    return best


def measure(name: str, folder: Path, options: argparse.Namespace) -> tuple[list[float], list[str]]:
    """Prints a row for each count of threads. Gives the ratios to ONNX Runtime, and misses."""
    original, x = next(network for network in NETWORKS if network.name == name).load()
    model, case, exported = Tensors(original).eval(), folder / "case", folder / "model.onnx"
    if not exported.exists():
        lockstep.from_torch(model, (x,)).save(case)
        torch.onnx.export(model, (x,), exported, external_data=False, verbose=False)
    expected = np.load(case / "output_0.npy")
    for_iree = None if options.no_iree else compile_iree(exported)
    ratios, misses = [], []
    for threads in THREADS:
        ours = folder / f"ours-{threads}"
        seconds = compile_ours(case, ours, *TARGET, f"--threads={threads}")
        contenders = {
            "ours": load_ours(ours, x.numpy()),
            "onnxruntime": load_onnxruntime(exported, x.numpy(), threads),
        }
        if for_iree:
            contenders["iree"] = load_iree(for_iree, x.numpy(), threads)
        best = {"iree": float("nan")} | race(contenders, expected, options.rounds)
        ratios.append(best["ours"] / best["onnxruntime"])
        print(
            f"{name:9} {threads:7} {seconds:9.1f} {1e3 * best['ours']:8.2f} "
            f"{1e3 * best['onnxruntime']:8.2f} {ratios[-1]:6.2f} "
            f"{1e3 * best['iree']:8.2f} {best['ours'] / best['iree']:6.2f}",
            flush=True,
        )
        if seconds > MOST_COMPILE_SECONDS:
            misses.append(f"{name} takes too long to compile")
        if best["ours"] >= best["iree"]:
            misses.append(f"IREE is quicker on {name} with {threads} threads")
    return ratios, misses


def measure_bytes(folder: Path, rounds: int) -> list[str]:
    """Prints the f32 and the int8 ResNet-18 with each kind of instruction. Gives missed aims."""
    flags = Path("/proc/cpuinfo").read_text().split()
    kinds = {"AVX2": (["--features=-avx512f,-avxvnni"], 1.0)} if "avx2" in flags else {}
    kinds |= {"VNNI": ([], 2.0)} if {"avx512_vnni", "avx_vnni"} & set(flags) else {}
    torch.manual_seed(0)
    quantized = lockstep.quantize(folder / "case", [torch.randn(1, 3, 224, 224) for _ in range(4)])
    quantized.save(folder / "bytes")
    cases = {"case": lockstep.load(folder / "case"), "bytes": quantized}
    misses = []
    for kind, (features, least_gain) in kinds.items():
        best: dict[str, float] = {}
        for name, program in cases.items():
            compile_ours(folder / name, folder / f"{name}-{kind}", *TARGET, *features)
            forward = load_ours(folder / f"{name}-{kind}", program.inputs[0])
            best |= race({name: forward}, lockstep.run(program).outputs[0], rounds)
        gain = best["case"] / best["bytes"]
        print(
            f"resnet18 with {kind}: f32 {1e3 * best['case']:.2f} ms, "
            f"int8 {1e3 * best['bytes']:.2f} ms, {gain:.2f} times as fast"
        )
        misses += [f"int8 gains too little with {kind}"] if gain < least_gain else []
    return misses


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/speed/run", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"by default all of: {', '.join(NAMES)}")
    parser.add_argument("--rounds", type=int, default=5, help="turns that each runtime gets")
    parser.add_argument("--no-iree", action="store_true", help="saves its compile time")
    parser.add_argument("--folder", type=Path, help="keeps the imported networks for the next run")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"there is no network {min(unknown)}")
    # IREE starts a thread for each processor that it may use.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: max(THREADS)])
    torch.set_num_threads(1)

    print("network   threads compile s  ours ms   ORT ms  ratio  IREE ms  ratio")
    rows, misses = [], []
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        for name in options.names or NAMES:
            (folder / name).mkdir(parents=True, exist_ok=True)
            ratios, missed = measure(name, folder / name, options)
            rows.append(ratios)
            misses += missed
        for threads, column in zip(THREADS, zip(*rows, strict=True), strict=True):
            mean = statistics.geometric_mean(column)
            print(f"with {threads} threads, {mean:.2f} of ONNX Runtime's time as a geometric mean")
            misses += [f"too slow with {threads} threads"] if mean > MOST_TIMES_ONNXRUNTIME else []
        if "resnet18" in (options.names or NAMES):
            misses += measure_bytes(folder / "resnet18", options.rounds)
    for miss in misses:
        print(f"missed: {miss}")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
