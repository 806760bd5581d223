"""What torch-mlir lowers wrongly, slowly or not at all, said in simpler torch ops."""

import functools
from typing import Any

import torch
from torch._decomp import get_decompositions
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

from .torch_rules import Rule, elementwise, indexing, pooling, products, reductions

aten = torch.ops.aten

# PyTorch's own decomposition serves for these.
_FROM_PYTORCH = [aten.native_batch_norm, aten.addmv, aten.mv, aten.dot]


@functools.cache
def decompositions() -> dict[Any, Rule]:
    table = {**get_decomposition_table(), **get_decompositions(_FROM_PYTORCH)}
    # As an empty tensor that is then filled, it could not be computed ahead.
    del table[aten.full.default]
    for family in (elementwise, indexing, pooling, products, reductions):
        table.update(family.rules)
    return table
