"""Compiles the programs to Vitis projects, and builds and runs those. A missing tool fails."""

import json
import re
from pathlib import Path
from string import Template

import numpy as np
from commands import LOCKSTEP, ROOT, run

HERE = Path(__file__).resolve().parent
TARGETS = ["rtl", "hls"]
ELEMENTS = HERE / "programs/elements.mlir"


class Project:
    def __init__(self, program, target, folder, *flags):
        run(LOCKSTEP, "compile", program, "--target", target, "-o", folder, *flags)
        self.folder, self.target = folder, target
        self.manifest = json.loads((folder / "manifest.json").read_text())

    @property
    def binaries(self):
        return self.manifest["vitis"]["binaries"]

    def make(self, *words, exits=0):
        quick = ["CXXFLAGS=-O0 -Wall -Wextra -Werror", "SIMULATOR_OPT=-O0"]
        return run("make", "-s", *quick, *words, folder=self.folder, exits=exits)

    def host(self, *words, exits=0):
        """Runs a host for this machine that `make simulated` has built."""
        return run(self.folder / "build/simulated/host", *words, exits=exits)


def write_board(path, like, **keys):
    """A built-in board with other values, as TOML, for some keys. None removes one."""
    text = (ROOT / f"hw/boards/{like}.toml").read_text()
    for key, value in keys.items():
        line = "" if value is None else f"{key} = {value}"
        text, count = re.subn(rf"(?m)^{key} = .*$", lambda _, line=line: line, text)
        assert count == 1, key
    path.write_text(text)
    return path


def save_case(folder, inputs, outputs):
    folder.mkdir(exist_ok=True)
    for role, tensors in (("input", inputs), ("output", outputs)):
        for number, tensor in enumerate(tensors):
            np.save(folder / f"{role}_{number}.npy", tensor)
    return folder


def elements_tensors():
    """Inputs of programs/elements.mlir, and its outputs by NumPy."""
    x = (np.arange(15).reshape(3, 5) * 7 % 16 - 8).astype(np.int8)
    mask = np.arange(15).reshape(3, 5) % 3 != 1
    floats = np.array([1.5, 0, np.nan, -100], np.float32)
    brains = np.array([0xBFC0, 0x4120, 0x8001, 0xFF80], np.uint16)
    chosen = ((x - mask + 8) % 16 - 8).astype(np.int8)
    return [x, mask, floats, brains.view("V2")], [
        chosen,
        (x < 1).T,
        -floats,
        (brains & 0x7FFF).view("V2"),
    ]


def layers_case(folder):
    """A case of programs/layers.mlir.in, with its output by NumPy."""
    random = np.random.default_rng(1)
    x, bias = random.integers(-128, 128, (2, 2, 128), dtype=np.int8)
    first, second = random.integers(-128, 128, (2, 128, 128), dtype=np.int8)
    save_case(folder, [x, np.int32(3)], [(x @ first + bias + 3 * x) @ second])
    constants = {"first": first.tolist(), "second": second.tolist(), "bias": bias.tolist()}
    text = Template((HERE / "programs/layers.mlir.in").read_text()).substitute(constants)
    (folder / "program.mlir").write_text(text)
    return folder
