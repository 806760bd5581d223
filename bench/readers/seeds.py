"""Writes sound files of each kind for libFuzzer to start from. Usage: seeds.py FOLDER"""

import io
import json
import struct
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[2]


def saved(save: Callable[..., None], array: Any) -> bytes:
    file = io.BytesIO()
    save(file, array)
    return file.getvalue()


def seeds() -> Iterator[tuple[bytes, bytes]]:
    """Each with the byte that picks its reader."""
    for dtype in ("<f4", ">i2", "u1", "f2", "?", "<f8"):
        array = np.arange(6).reshape(2, 3).astype(dtype)
        for save in (np.save, np.savez, np.savez_compressed):
            yield b"t", saved(save, array.T if dtype == ">i2" else array)
    header = json.dumps({"x": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}}).encode()
    yield b"t", struct.pack("<Q", len(header)) + header + bytes(8)
    yield b"c", b'format = 1\npath = ["x86"]\ndsp = 64\ntimeout = 1.5\npass-kind = "cse=exact"\n'
    for board in (ROOT / "hw/boards").iterdir():
        yield b"b", board.read_bytes()
    buffer = {"name": "a", "shape": [6], "dtype": "i32", "bytes": 24, "layout": "row-major"}
    shapes = [[{"plus": 0, "times": {"n": 1}}]]
    bounds = [{"name": "n", "least": 0, "most": 6}]
    manifest = {"format": 1, "target": "x86", "entry": "main"} | {
        role: [buffer | {"alignment": 16}] for role in ("inputs", "outputs", "weights", "workspace")
    }
    manifest["sizes"] = {"format": 1, "bounds": bounds, "inputs": shapes, "outputs": shapes}
    yield b"m", json.dumps(manifest).encode()
    yield b"j", b'{"format":1,"kind":"lockstep-journal"}\n{"job":"00","result":true}'
    for folder in ("cases", "passes"):
        for program in (ROOT / "tests/lit" / folder).rglob("*.*"):
            yield b"p", b"// -----// IR Dump After CSE (cse) //----- //\n" + program.read_bytes()


if __name__ == "__main__":
    for number, (reader, contents) in enumerate(seeds()):
        (Path(sys.argv[1]) / f"seed-{number}").write_bytes(reader + contents)
