"""The importer as the `lockstep` command runs it. It answers in a JSON file, with `notes` or an
`error`.
"""

import argparse
import json
import os
import traceback
import warnings
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import Error, InputError, InternalError
from ..importing import require_extra
from .case_folder import Array

_SAFETENSORS_TYPES = {
    "BOOL": "?",
    "BF16": "V2",
    **{f"{k}{8 * n}": f"<{k.lower()}{n}" for k in "IUF" for n in (1, 2, 4, 8)},
}


def _read_safetensors(path: Path) -> dict[str, Array]:
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    return {
        name: np.frombuffer(
            data[start:][slice(*entry["data_offsets"])], _SAFETENSORS_TYPES[entry["dtype"]]
        ).reshape(entry["shape"])
        for name, entry in json.loads(data[8:start]).items()
        if name != "__metadata__"
    }


def _read_file(source: str) -> Array | bytes | dict[str, Array]:
    """`source` is FILE or FILE:NAME. Raw bytes take their type and shape from the model."""
    file, _, name = (source, "", "") if Path(source).exists() else source.partition(":")
    path = Path(file)
    try:
        if path.suffix == ".bin":
            return path.read_bytes()
        if path.suffix not in (".npz", ".safetensors"):
            return np.lib.format.read_array(path.open("rb"))
        arrays = dict(np.load(path)) if path.suffix == ".npz" else _read_safetensors(path)
    except (
        AttributeError,
        EOFError,
        KeyError,
        MemoryError,
        OSError,
        TypeError,
        ValueError,
        zipfile.BadZipFile,
    ) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"cannot read this tensor file: {reason}", location=file) from None
    if name and name not in arrays:
        raise InputError(f"it has no array '{name}', only {', '.join(arrays)}", location=file)
    return arrays[name] if name else arrays


def _place(sources: Sequence[Any], names: list[str]) -> dict[int, Array | bytes]:
    """Arrays that an archive names go to those inputs. The others fill the rest, in order."""
    positions = {key: n for n, name in enumerate(names) for key in (f"input_{n}", f"arg{n}")}
    positions |= {name: n for n, name in enumerate(names)}
    placed: dict[int, Array | bytes] = {}
    unnamed: list[Array | bytes] = []
    for source in sources:
        is_file = isinstance(source, str | os.PathLike)
        source = os.fspath(source) if is_file else source
        found = _read_file(source) if is_file else source
        if not isinstance(found, dict):
            unnamed.append(found)
            continue
        arrays = {
            name: array
            for name, array in found.items()
            if name in positions or not name.startswith("output_")
        }
        if arrays.keys() <= positions.keys():
            placed |= {positions[name]: array for name, array in arrays.items()}
        elif arrays.keys().isdisjoint(positions) and source.endswith(".npz"):
            unnamed += arrays.values()
        else:
            raise InputError(
                f"its arrays are {', '.join(arrays)}, and the model's inputs are "
                f"{', '.join(names)}",
                location=source,
            )
    free = (n for n in range(len(placed) + len(unnamed)) if n not in placed)
    return placed | dict(zip(free, unnamed, strict=False))


def _settings(
    flag: str, texts: Sequence[str], form: str, parse: Callable[[str], Any]
) -> dict[str, Any]:
    settings = {}
    for text in texts:
        key, equals, value = text.rpartition("=")
        try:
            settings[key] = parse(value if equals else "?")
        except ValueError:
            raise InputError(f"'--{flag}' must be like '{form}', found '{text}'") from None
    return settings


def _parse_range(text: str) -> tuple[float, float]:
    low, high = map(float, text.split(":"))
    if not -np.inf < low <= high < np.inf:
        raise ValueError
    return low, high


def write_case(
    path: str | os.PathLike[str],
    folder: str | os.PathLike[str],
    sources: Sequence[Any],
    *,
    shapes: Sequence[str],
    ranges: Sequence[str],
    seed: int,
    cast: bool,
    every_input: bool,
    are_samples: bool = False,
) -> list[str]:
    """Takes the flags' values, or tensors in place of files. Gives the inputs that it generated."""
    require_extra("onnx")
    from . import from_onnx, onnx_inputs, onnx_model

    extents = _settings(
        "shape", shapes, "0=2x8", lambda text: [int(each) for each in text.split("x") if text]
    )
    bounds = _settings("range", ranges, "0=0:99", _parse_range)
    model = onnx_model.load(path)
    inputs = _place(sources, [each.name for each in model.inputs])
    if are_samples:
        inputs = onnx_inputs.first_batches(model.inputs, inputs, extents)
    generated = [each.name for position, each in enumerate(model.inputs) if position not in inputs]
    if generated and every_input:
        raise InputError(
            f"an expected output needs every input, and '{generated[0]}' is missing; use --input"
        )
    from_onnx.write_case(model, folder, inputs, shapes=extents, ranges=bounds, seed=seed, cast=cast)
    return generated


def _import(request: argparse.Namespace) -> list[str]:
    require_extra("onnx")
    from .from_onnx import ImportNote

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ImportNote)
        generated = write_case(
            request.model,
            request.folder,
            request.input,
            shapes=request.shape,
            ranges=request.range,
            seed=request.seed,
            cast=request.cast,
            every_input=request.every_input,
            are_samples=request.samples,
        )
    notes = [str(each.message) for each in caught if each.category is ImportNote]
    if generated:
        notes.append(f"the importer generated {', '.join(generated)} (seed {request.seed})")
    return notes


def main() -> None:
    parser = argparse.ArgumentParser()
    for name in ("model", "folder", "answer"):
        parser.add_argument(name)
    for name in ("--input", "--shape", "--range"):
        parser.add_argument(name, action="append", default=[])
    for name in ("--cast", "--every-input", "--samples"):
        parser.add_argument(name, action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    request = parser.parse_args()
    answer: dict[str, Any]
    try:
        answer = {"notes": _import(request)}
    except Exception as caught:
        error = (
            caught
            if isinstance(caught, Error)
            else InternalError(f"the importer failed:\n{traceback.format_exc()}")
        )
        fields = {name: getattr(error, name) for name in ("kind", "message", "op", "layer")}
        answer = {"error": fields | {"location": error.location or request.model}}
    Path(request.answer).write_text(json.dumps(answer), encoding="utf-8")


if __name__ == "__main__":
    main()
