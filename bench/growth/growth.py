"""Compiles and checks a network of some layers and one of ten times as many, on every target."""

import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

NATIVE = "aarch64" if platform.machine() == "aarch64" else "x86"
LAYERS = 30
MOST_GROWTH = 15
TYPE = "tensor<16x16xf32>"


def network(layers: int) -> str:
    """Each layer is a product, a ReLU and a skip connection."""
    lines = [
        f"func.func @main(%x0: {TYPE}, %w: {TYPE}) -> {TYPE} {{",
        f"%zeros = arith.constant dense<0.0> : {TYPE}",
    ]
    for n in range(layers):
        lines += [
            f"%p{n} = linalg.matmul ins(%x{n}, %w : {TYPE}, {TYPE})",
            f"    outs(%zeros : {TYPE}) -> {TYPE}",
            f"%r{n} = arith.maximumf %p{n}, %zeros : {TYPE}",
            f"%x{n + 1} = arith.subf %x{n}, %r{n} : {TYPE}",
        ]
    return "\n".join([*lines, f"return %x{layers} : {TYPE}", "}"])


def cost(command: list[str]) -> tuple[float, float]:
    """CPU seconds, and the MiB of the largest process."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise SystemExit(f"this failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(lockstep: str) -> int:
    print(f"{'':22}{LAYERS:>9} layers {10 * LAYERS:>9} layers    growth")
    growths = []
    with tempfile.TemporaryDirectory() as folder:
        programs = [Path(folder, f"{layers}.mlir") for layers in (LAYERS, 10 * LAYERS)]
        for program in programs:
            program.write_text(network(int(program.stem)))
        for name, *flags in (
            ["run"],
            ["check", "--path", NATIVE, "--sets=1", "--range=1=0:0.01"],
            *(
                ["compile", "--target", each, "-o", f"{folder}/out"]
                for each in (NATIVE, "cuda", "rtl", "hls")
            ),
        ):
            small, large = (cost([lockstep, name, str(program), *flags]) for program in programs)
            growths += [after / before for before, after in zip(small, large, strict=True)]
            cells = "".join(
                f"{seconds:6.1f} s {memory:4.0f} MiB" for seconds, memory in (small, large)
            )
            title = " ".join([name, *flags[1:2]])
            print(f"{title:21}{cells} {growths[-2]:5.1f} {growths[-1]:4.1f}", flush=True)
    return int(max(growths) > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
