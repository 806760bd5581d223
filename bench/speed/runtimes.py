"""Each runtime as a function that runs one network on one input."""

import ctypes
import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import iree.runtime
import numpy as np
import onnxruntime

Forward = Callable[[], Any]
"""Gives the first output."""

DTYPES = {"f32": np.float32, "i8": np.int8, "i16": np.int16}


def aligned(size: int) -> Any:
    room = np.zeros(size + 64, np.uint8)
    return room[-room.ctypes.data % 64 :][:size]


def compile_ours(case: Path, folder: Path, *flags: str) -> float:
    """Gives the seconds that it took."""
    start = time.perf_counter()
    command = ["lockstep", "compile", str(case), "-o", str(folder), *flags]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def load_ours(folder: Path, x: Any) -> Forward:
    """Through the exported library, as a program without Lockstep would."""
    manifest = json.loads((folder / "manifest.json").read_text())
    entry = ctypes.CDLL(str(folder / manifest["library"]))[manifest["symbol"]]
    given = [np.ascontiguousarray(x).reshape(-1).view(np.uint8)]
    weights = np.fromfile(folder / manifest["weights_file"], np.uint8)
    given += [np.zeros(each["bytes"], np.uint8) for each in manifest["outputs"]]
    given += [weights, np.zeros(manifest["workspace"][0]["bytes"], np.uint8)]
    buffers = [aligned(each.size) for each in given]
    for buffer, each in zip(buffers, given, strict=True):
        buffer[:] = each
    pointers = [ctypes.c_void_p(buffer.ctypes.data) for buffer in buffers]

    def forward() -> Any:
        entry(*pointers)
        return buffers[1].view(DTYPES[manifest["outputs"][0]["dtype"]])

    return forward


def load_onnxruntime(model: Path, x: Any, threads: int) -> Forward:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    inputs = {session.get_inputs()[0].name: x}
    return lambda: session.run(None, inputs)[0]


def compile_iree(model: Path) -> Path:
    tools = Path(sys.executable).parent
    imported, compiled = model.with_suffix(".mlir"), model.with_suffix(".vmfb")
    flags = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"]
    flags += ["--iree-llvmcpu-target-cpu=host", "--iree-opt-level=O3", "--iree-opt-data-tiling"]
    # Its own limit refuses GPT-2's layer norms.
    flags += ["--iree-llvmcpu-stack-allocation-limit=262144"]
    for command in (
        [tools / "iree-import-onnx", model, "-o", imported],
        [tools / "iree-compile", imported, *flags, "-o", compiled],
    ):
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return compiled


def load_iree(compiled: Path, x: Any, threads: int) -> Forward:
    config = iree.runtime.Config("local-sync" if threads == 1 else "local-task")
    code = iree.runtime.VmModule.mmap(config.vm_instance, str(compiled))
    module = iree.runtime.load_vm_module(code, config)
    entry = module[next(name for name in code.function_names if "$" not in name and name[0] != "_")]
    given = iree.runtime.asdevicearray(config.device, x)

    def forward() -> Any:
        outputs = entry(given)
        return outputs[0] if isinstance(outputs, tuple) else outputs

    return forward
