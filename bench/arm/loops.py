"""Sets llvm-mca's cycles for each program's hottest loop against the core's peak.

The peak is what the same model gives for the loop's multiply-adds alone.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

CORES = ("cortex-a55", "cortex-a72", "neoverse-n1", "neoverse-v2")
WITHOUT_DOT_PRODUCTS = ("cortex-a72",)
PRODUCT = re.compile(r"\s*(fmla|[su]dot)\s")
ITERATIONS = 200


def contraction(op: str, shapes: tuple[str, str, str], factor: str, total: str) -> str:
    """The second operand is a constant, as weights are."""
    a, b, c = (f"tensor<{s}x{e}>" for s, e in zip(shapes, (factor, factor, total), strict=True))
    size = 4 if factor == "f32" else 1
    for extent in shapes[1].split("x"):
        size *= int(extent)
    weights = (bytes(range(61)) * size)[:size].hex()
    return f"""func.func @main(%a: {a}, %c: {c}) -> {c} {{
      %b = arith.constant dense<"0x{weights}"> : {b}
      %r = linalg.{op} ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}
      return %r : {c}
    }}"""


MATMUL = ("matmul", ("240x256", "256x240", "240x240"))
CONVOLUTION = ("conv_2d_nhwc_hwcf", ("1x30x30x64", "3x3x64x64", "1x28x28x64"))
PROGRAMS = {
    "f32 matmul": contraction(*MATMUL, "f32", "f32"),
    "f32 convolution": contraction(*CONVOLUTION, "f32", "f32"),
    "int8 matmul": contraction(*MATMUL, "i8", "i32"),
    "int8 convolution": contraction(*CONVOLUTION, "i8", "i32"),
}


def products_in(loop: list[str]) -> list[str]:
    return [line for line in loop if PRODUCT.match(line)]


def hottest_loop(assembly: str) -> list[str]:
    """Of the blocks that branch to themselves, the one with the most multiply-adds."""
    loops = [
        block[0].splitlines()
        for block in re.finditer(
            r"^(\.LBB\w+):.*\n(?:\t.*\n)*?\t(?:b\.|cbn?z).*\1$", assembly, re.M
        )
    ]
    return max(loops, key=lambda loop: len(products_in(loop)))


def model(lines: list[str], core: str) -> str:
    command = ["llvm-mca-22", "-mtriple=aarch64", f"-mcpu={core}", f"-iterations={ITERATIONS}"]
    text = "\n".join([*lines, ""])
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def figure(said: str, name: str) -> float:
    return float(said.split(name, 1)[1].split()[0])


def main(lockstep: str) -> None:
    print(f"{'program':17} {'core':12} multiply-adds  cycles  at the peak  share, all estimated")
    for name, text in PROGRAMS.items():
        for core in CORES:
            if name.startswith("int8") and core in WITHOUT_DOT_PRODUCTS:
                continue
            with tempfile.TemporaryDirectory() as folder:
                program, out = Path(folder) / "program.mlir", Path(folder) / "out"
                program.write_text(text)
                flags = [
                    "--target=aarch64",
                    f"--cpu={core}",
                    "--no-winograd",
                    "--keep",
                    "-o",
                    str(out),
                ]
                subprocess.run(
                    [lockstep, "compile", str(program), *flags], capture_output=True, check=True
                )
                loop = hottest_loop((out / "program.s").read_text())
            products = products_in(loop)
            cycles = figure(model(loop, core), "Total Cycles:") / ITERATIONS
            peak = figure(model(products, core), "Block RThroughput:")
            print(
                f"{name:17} {core:12} {len(products):13} "
                f"{cycles:7.1f} {peak:12.1f} {peak / cycles:6.0%}"
            )


if __name__ == "__main__":
    main(sys.argv[1])
