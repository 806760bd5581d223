"""Reads the PTX with one hook, and replaces the LLVM IR with another, which the check catches."""

from pathlib import Path
from typing import Any

import lockstep

HERE = Path(__file__).parent
OPTIONS: dict[str, Any] = {"links": [HERE / "softsign.ll"], "intrinsics": HERE / "meaning.mlir"}


def count_divisions(ptx: str) -> None:
    print("divisions in the PTX:", ptx.count("div.rn.f32"))


def multiply_instead(code: str) -> str:
    return code.replace(" fdiv ", " fmul ")


lockstep.compile(HERE / "program.mlir", "cuda", hooks={"assembly": count_divisions}, **OPTIONS)
report = lockstep.check(
    HERE / "program.mlir", paths=["cuda"], hooks={"optimized": multiply_instead}, **OPTIONS
)
print(report)
