"""The table of decompositions: what torch-mlir lowers wrongly, slowly or not at all, said in simpler torch ops."""

import functools
from typing import Any

import torch
from torch._decomp import get_decompositions
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

from .torch_rules import Rule, arithmetic, indexing, pooling, reductions

aten = torch.ops.aten

# PyTorch's own decomposition serves for these.
_FROM_PYTORCH = [aten.native_batch_norm, aten.addmv, aten.mv, aten.dot]


@functools.cache
def decompositions() -> dict[Any, Rule]:
    table = {**get_decomposition_table(), **get_decompositions(_FROM_PYTORCH)}
    for family in (arithmetic, indexing, pooling, reductions):
        table.update(family.rules)
    return table
