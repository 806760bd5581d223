"""Emits the LLVM IR of `softsign` while the program compiles, for its declared type."""

import re
from pathlib import Path

import lockstep

HERE = Path(__file__).parent


def build_softsign(declaration: str) -> str:
    found = re.search(r"declare (\w+) @softsign", declaration)
    assert found
    real = found[1]
    return f"""
define {real} @softsign({real} %x) {{
  %size = call {real} @llvm.fabs({real} %x)
  %divisor = fadd {real} %size, 1.0
  %y = fdiv {real} %x, %divisor
  ret {real} %y
}}"""


report = lockstep.check(
    HERE / "program.mlir",
    paths=["cuda"],
    intrinsics=HERE / "meaning.mlir",
    call_builders={"softsign": build_softsign},
)
print(report)
raise SystemExit(0 if report else 1)
