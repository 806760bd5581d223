"""The half of importing that starts from torch-mlir's `torch` dialect."""

import numpy as np
import pytest
from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect

import lockstep
from lockstep.importers import case_folder, lowering


def lower(text, weight_names=()):
    context = ir.Context()
    torch_dialect.register_dialect(context)
    return lowering.to_linalg(ir.Module.parse(text, context), weight_names, lowering.FROM_FX)


def test_a_batch_shares_its_weight_without_copies(tmp_path):
    x, w, y = (f"!torch.vtensor<{shape},f32>" for shape in ([2, 3, 4, 5], [5, 6], [2, 3, 4, 6]))
    text = lower(
        f"""func.func @graph(%x: {x}, %unused: {w}, %w: {w}) -> {y} {{
              %y = torch.aten.matmul %x, %w : {x}, {w} -> {y} loc("dense")
              return %y : {y}
            }}""",
        ["unused", "a weight"],
    )
    assert "linalg.matmul" in text
    assert "linalg.generic" not in text and "unused" not in text
    random = np.random.default_rng(0)
    given, weight = random.random((2, 3, 4, 5), np.float32), random.random((6, 5), np.float32).T
    case_folder.write(tmp_path, text, {"a weight": weight}, [given], [given @ weight])
    assert lockstep.check(tmp_path, paths=["interp"]).verdict == "agree"


def test_a_crash_in_torch_mlir_names_the_op():
    x, i = "!torch.vtensor<[4,5],f32>", "!torch.vtensor<[4,5],si64>"
    text = f"""func.func @main(%x: {x}, %i: {i}) -> {x} {{
          %last = torch.constant.int -1
          %a = torch.aten.exp %x : {x} -> {x} loc("before")
          %b = torch.aten.scatter.src %a, %last, %i, %x : {x}, !torch.int, {i}, {x} -> {x} loc("it")
          %c = torch.aten.exp %b : {x} -> {x} loc("after")
          return %c : {x}
        }}"""
    with pytest.raises(lockstep.UnsupportedError, match="scatter.src in it: .* crashes") as raised:
        lower(text)
    assert raised.value.layer == "it"
