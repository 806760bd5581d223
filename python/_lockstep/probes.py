"""`lockstep doctor` runs this to try the package, or an importer, on a tiny model.

It prints `works`, `unavailable` or `broken`, a colon, and the details.
"""

import sys
import tempfile
from importlib.metadata import version
from pathlib import Path


def _describe(*packages: str) -> str:
    return ", ".join(f"{name} {version(name)}" for name in packages)


def _python() -> str:
    import lockstep

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "same.mlir")
        file.write_text("func.func @main(%x: i32) -> i32 { return %x : i32 }")
        if (outputs := lockstep.run(file, [7]).outputs) != [7]:
            raise RuntimeError(f"a program that returns 7 gave {outputs}")
    return f"{sys.executable}, with {_describe('numpy')}"


def _torch() -> str:
    import lockstep
    from lockstep.importing import require_extra

    require_extra("torch")
    import torch

    program = lockstep.from_torch(torch.nn.Linear(2, 2), (torch.ones(1, 2),))
    if not (report := lockstep.check(program, paths=["interp"], sets=0)):
        raise RuntimeError(report.reason)
    return _describe("torch", "torch-mlir")


def _onnx() -> str:
    import lockstep
    from lockstep.importing import require_extra

    require_extra("onnx")
    import onnx.parser

    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> relu (float[4] x) => (float[4] y) { y = Relu(x) }'
    )
    if not (report := lockstep.check(lockstep.from_onnx(model), paths=["interp"], sets=0)):
        raise RuntimeError(report.reason)
    return _describe("onnx", "onnxruntime", "torch-mlir")


def probe(part: str) -> tuple[str, str]:
    try:
        import lockstep
    except ImportError as error:
        return "unavailable", f"{error}; run '{sys.executable} -m pip install numpy ml_dtypes'"
    try:
        return "works", {"python": _python, "torch": _torch, "onnx": _onnx}[part]()
    except lockstep.UnavailableError as error:
        return "unavailable", str(error)
    except Exception as error:
        return "broken", f"{type(error).__name__}: {error}"


if __name__ == "__main__":
    status, detail = probe(sys.argv[1])
    print(f"\n{status}:", *detail.split())
