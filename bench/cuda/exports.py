"""Checks programs on the cuda path, and builds both routes of each for two GPUs.

With a GPU it also times two large matmuls beside cuBLAS.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from formulas import Formula, networks, polybench

import lockstep

ARCHS = ("sm_80", "sm_90")
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Subject:
    write: Callable[[Path], None]
    flags: tuple[str, ...] = ()
    is_timed: bool = False
    """Too large to emulate, so it is only built, and timed on a GPU."""


def traced(model: torch.nn.Module, shapes: list[tuple[int, ...]], folder: Path) -> None:
    lockstep.from_torch(model.eval(), tuple(map(torch.randn, shapes))).save(folder)


def write_minilm(folder: Path) -> None:
    model = transformers.AutoModel.from_pretrained(MINILM)
    lockstep.from_torch(model.eval(), (torch.randint(1000, 9000, (1, 32)),)).save(folder)


def write_digits(folder: Path) -> None:
    shutil.copytree(Path(__file__).parents[2] / "examples/digits", folder)


def write_text(text: str, folder: Path) -> None:
    folder.mkdir()
    (folder / "program.mlir").write_text(text)


def large_matmul(element: str) -> str:
    square = f"tensor<4096x4096x{element}>"
    return f"""func.func @main(%a: {square}, %b: {square}) -> {square} {{
      %zeros = arith.constant dense<0.0> : {square}
      %c = linalg.matmul ins(%a, %b : {square}, {square}) outs(%zeros : {square}) -> {square}
      return %c : {square}
    }}"""


HALF_CONVOLUTION = """!x = tensor<2x10x10x256xf16>
!framed = tensor<2x12x12x256xf16>
!w = tensor<3x3x256x128xf16>
!y = tensor<2x10x10x128xf16>
func.func @main(%x: !x, %w: !w) -> !y {
  %zero = arith.constant 0.0 : f16
  %framed = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %i: index, %j: index, %c: index):
    tensor.yield %zero : f16
  } : !x to !framed
  %zeros = arith.constant dense<0.0> : !y
  %y = linalg.conv_2d_nhwc_hwcf ins(%framed, %w : !framed, !w) outs(%zeros : !y) -> !y
  return %y : !y
}"""


def subjects() -> dict[str, Subject]:
    convolution = Formula(partial(torch.nn.functional.conv2d, padding=1))
    return {
        "digits": Subject(write_digits),
        **{
            name: Subject(partial(traced, kernel.model, kernel.shapes))
            for name, kernel in (polybench() | networks()).items()
        },
        "batches": Subject(partial(traced, Formula(torch.bmm), [(70_000, 4, 4)] * 2)),
        "convolution-f16": Subject(partial(write_text, HALF_CONVOLUTION)),
        "winograd": Subject(
            partial(traced, convolution, [(5, 3, 128, 128), (64, 3, 3, 3)]), ("--winograd",)
        ),
        "minilm": Subject(write_minilm),
        **{
            f"4096-{element}": Subject(partial(write_text, large_matmul(element)), is_timed=True)
            for element in ("f32", "f16")
        },
    }


def run(*command: Any, folder: Path | None = None) -> str:
    finished = subprocess.run(
        command,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if finished.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{finished.stdout}")
    return finished.stdout


def build(folder: Path, arch: str) -> tuple[int, int]:
    """Gives the most registers of a thread, and the bytes that spill, over both routes."""
    said = "".join(
        run(*command, f"-arch={arch}", "--fmad=false", folder=folder)
        for command in (
            ["nvcc", "-cubin", "-O3", "-Xptxas=-v", "kernels.cu"],
            ["ptxas", "-v", "kernels.ptx"],
        )
    )
    registers = map(int, re.findall(r"Used (\d+) registers", said))
    return max(registers), sum(map(int, re.findall(r"(\d+) bytes spill stores", said)))


def check(case: Path, subject: Subject) -> tuple[str, str]:
    """Gives the verdict, and how the path ran."""
    command = ["lockstep", "check", str(case), "--path", "cuda", "--json", "-", *subject.flags]
    report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    return report["verdict"], report.get("paths", {}).get("cuda", {}).get("ran", "-")


def gpu_arch() -> str | None:
    if not shutil.which("nvidia-smi"):
        return None
    capability = run("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader").split()[0]
    return ARCHS[float(capability) >= 9]


def measure(name: str, subject: Subject, folder: Path) -> bool:
    """Prints a row, and gives whether it agrees and nothing spills."""
    case = folder / "case"
    subject.write(case)
    start = time.monotonic()
    verdict, ran = ("-", "-") if subject.is_timed else check(case, subject)
    row = f"{name:16} {verdict:9} {ran:9} {time.monotonic() - start:7.0f}"
    is_good = verdict in ("agree", "-")
    for arch in ARCHS if shutil.which("nvcc") else ():
        flags = ("--target", "cuda", "--arch", arch, "-o", folder / arch, *subject.flags)
        run("lockstep", "compile", case, *flags)
        registers, spilled = build(folder / arch, arch)
        row += f" {registers:9} {spilled:7}"
        is_good &= spilled == 0
    print(row, flush=True)
    if subject.is_timed and shutil.which("nvcc") and (own := gpu_arch()):
        sources = ("bench.cu", "program.cu", "kernels.cu", "-lcublas", "-ldl")
        run("nvcc", "-O3", "--fmad=false", f"-arch={own}", *sources, folder=folder / own)
        print(run("./a.out", folder=folder / own))
    return is_good


def main() -> int:
    torch.manual_seed(0)
    known = subjects()
    parser = argparse.ArgumentParser(prog="bench/cuda/run", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"by default all of: {', '.join(known)}")
    parser.add_argument("--fuzz", type=int, default=200, help="random programs to check")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"there is no program {min(unknown)}")

    if not shutil.which("nvcc"):
        print("nvcc is not installed, so nothing is built for a GPU")
    print(f"{'':44}", *(f"{arch:>17}" for arch in ARCHS))
    print(f"{'program':16} {'verdict':9} {'ran':9} check s", *["registers spilled"] * len(ARCHS))
    is_good = True
    for name in options.names or known:
        with tempfile.TemporaryDirectory() as folder:
            is_good &= measure(name, known[name], Path(folder))
    if options.fuzz:
        command = ["lockstep", "fuzz", "--path", "cuda", "--count", str(options.fuzz)]
        is_good &= subprocess.run(command, check=False).returncode == 0
    return 0 if is_good else 1


if __name__ == "__main__":
    sys.exit(main())
