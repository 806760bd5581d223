"""Writes an imported program and its tensors as a case folder."""

import json
import os
import struct
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# By NumPy's kind and size. Raw two-byte records are bf16, which NumPy lacks.
_SAFETENSORS_TYPES = {
    "b1": "BOOL",
    "V2": "BF16",
    **{f"{kind}{size}": f"{kind.upper()}{8 * size}" for kind in "iuf" for size in (1, 2, 4, 8)},
}
_HEADER_ALIGNMENT = 64


def write(
    folder: str | os.PathLike[str],
    program: str,
    weights: Mapping[str, Array],
    inputs: Sequence[Array],
    outputs: Sequence[Array],
) -> None:
    """Writes the case. `outputs` are what the framework computed from `inputs`."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "program.mlir").write_text(program, encoding="utf-8")
    if weights:
        write_weights(folder / "weights.safetensors", weights)
    for stem, arrays in (("input", inputs), ("output", outputs)):
        for position, array in enumerate(arrays):
            np.save(folder / f"{stem}_{position}.npy", np.asarray(array, order="C"))


def write_weights(path: Path, weights: Mapping[str, Array]) -> None:
    """Writes a .safetensors file straight from the arrays' memory."""
    # Widest first, so that every array is aligned in a format that allows no gaps.
    ordered = sorted(weights.items(), key=lambda item: -item[1].itemsize)
    entries = {}
    end = 0
    for name, array in ordered:
        entries[name] = {
            "dtype": _SAFETENSORS_TYPES[f"{array.dtype.kind}{array.itemsize}"],
            "shape": list(array.shape),
            "data_offsets": [end, end + array.nbytes],
        }
        end += array.nbytes
    header = json.dumps(entries, separators=(",", ":")).encode()
    header += b" " * (-(8 + len(header)) % _HEADER_ALIGNMENT)

    # A program that has mapped an earlier file of this name keeps its values.
    path.unlink(missing_ok=True)
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(header)) + header)
        for _, array in ordered:
            file.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
