"""Writes a case of LAYERS dense layers whose weights lie beside it: network.py FOLDER LAYERS."""

import json
import struct
import sys
from pathlib import Path

import numpy as np

TYPE = "tensor<4x16xf32>"
SAME = "affine_map<(i, j) -> (i, j)>"


def write_safetensors(path, arrays, padding=0):
    header, at = {}, 0
    for name, array in arrays.items():
        dtype = {"float32": "F32", "float16": "F16", "int8": "I8"}[array.dtype.name]
        header[name] = {
            "dtype": dtype,
            "shape": array.shape,
            "data_offsets": [at, at + array.nbytes],
        }
        at += array.nbytes
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8 + padding)
    values = b"".join(array.tobytes() for array in arrays.values())
    path.write_bytes(struct.pack("<Q", len(text)) + text + values)


def layer(n):
    return f"""
  %w{n} = arith.constant dense_resource<h.{n}.weight> : tensor<16x16xf32> loc("h.{n}.fc")
  %p{n} = linalg.matmul ins(%x{n}, %w{n} : {TYPE}, tensor<16x16xf32>) outs(%zero : {TYPE})
      -> {TYPE} loc("h.{n}.fc")
  %x{n + 1} = linalg.generic {{indexing_maps = [{SAME}, {SAME}, {SAME}],
      iterator_types = ["parallel", "parallel"]}}
      ins(%p{n}, %x{n} : {TYPE}, {TYPE}) outs(%zero : {TYPE}) {{
  ^bb0(%p: f32, %x: f32, %out: f32):
    %scaled = arith.mulf %p, %gain : f32
    %sum = arith.addf %scaled, %x : f32
    linalg.yield %sum : f32
  }} -> {TYPE} loc("h.{n}.skip")"""


folder, layers = Path(sys.argv[1]), int(sys.argv[2])
folder.mkdir()
random = np.random.default_rng(1)
weights = {f"h.{n}.weight": random.normal(0, 0.25, (16, 16)).astype("f4") for n in range(layers)}
x = random.normal(size=(4, 16)).astype("f4")
np.save(folder / "input_0.npy", x)
for weight in weights.values():
    x = x @ weight * np.float32(0.3) + x
np.save(folder / "output_0.npy", x)
(folder / "program.mlir").write_text(
    f"""func.func @main(%x0: {TYPE}) -> {TYPE} {{
  %gain = arith.constant 0.3 : f32 loc("h.0.skip")
  %zero = arith.constant dense<0.0> : {TYPE}{"".join(map(layer, range(layers)))}
  return %x{layers} : {TYPE}
}}
"""
)
write_safetensors(folder / "weights.safetensors", weights)

last = f"h.{layers - 1}.weight"
for name, array in {
    "half": weights[last].astype("f2"),
    "oblong": weights[last].reshape(32, 8)[:, :7].copy(),
    "other": -weights[last],
}.items():
    write_safetensors(Path(f"{name}.safetensors"), weights | {last: array})
write_safetensors(Path("unaligned.safetensors"), weights, padding=1)
write_safetensors(Path("short.safetensors"), {k: v for k, v in weights.items() if k != last})
write_safetensors(
    Path("small.safetensors"),
    {"wide": np.arange(6, dtype="f4").reshape(2, 3), "nibbles": np.array([-8, -1, 7], "i1")},
)
