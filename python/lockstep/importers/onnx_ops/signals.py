"""Rules for Fourier transforms, as products with a table of sines and cosines. The last axis is
real, imaginary.
"""

import numpy as np

from . import linalg
from .graph import Graph, Node, Refusal, Rules, Value, constant

RULES = Rules()

_LONGEST = 4096


def _transform(g: Graph, x: Value, length: int, is_onesided: bool, is_inverse: bool) -> Value:
    """Along the last axis but one."""
    if length > _LONGEST:
        raise Refusal(f"it is supported for up to {_LONGEST} points, and this has {length}")
    half = length // 2 + 1
    gives_reals = is_onesided and is_inverse
    x = linalg.part(g, x, x.rank - 2, range(min(x.shape[-2], half if gives_reals else length)))
    terms, results = (
        np.arange(x.shape[-2]),
        np.arange(half if is_onesided and not is_inverse else length),
    )
    turns = np.exp(
        (2j if is_inverse else -2j) * np.pi * (np.outer(terms, results) % length) / length
    )
    turns = turns.round(15)  # Zeros that are meant.
    if is_inverse:
        # Each frequency of half a spectrum also stands for its mirror image.
        turns *= np.where(gives_reals & (2 * terms % length != 0), 2, 1)[:, None] / length
    products = np.stack([turns, 1j * turns][: x.shape[-1]], 1)
    table = np.stack([products.real, products.imag][: 1 if gives_reals else 2], -1)
    rows = linalg.reshape(g, x, [x.size // (x.shape[-2] * x.shape[-1]), x.shape[-2] * x.shape[-1]])
    product = g.op("MatMul", rows, constant(table.reshape(rows.shape[1], -1), x.dtype))
    return linalg.reshape(g, product, [*x.shape[:-2], *table.shape[2:]])


@RULES.of("DFT")
def _dft(g: Graph, node: Node) -> Value:
    x, length, given = node[0], node.optional(1), node.optional(2)
    axis = x.axis(given.integers()[0] if given else -2)
    is_onesided, is_inverse = node.attributes["onesided"], node.attributes["inverse"]
    points = 2 * (x.shape[axis] - 1) if is_onesided and is_inverse else x.shape[axis]
    order = list(range(x.rank))
    order[axis], order[-2] = order[-2], order[axis]
    swapped = linalg.transpose(g, x, order)
    return linalg.transpose(
        g,
        _transform(g, swapped, length.integers()[0] if length else points, is_onesided, is_inverse),
        order,
    )


@RULES.of("STFT")
def _short_time(g: Graph, node: Node) -> Value:
    x, step, window, given = node[0], node[1].integers()[0], node.optional(2), node.optional(3)
    length = given.integers()[0] if given else window.size if window else x.shape[1]
    positions = np.add.outer(np.arange(0, x.shape[1] - length + 1, step), np.arange(length))
    frames = linalg.take(g, x, constant(positions, np.int32), 1)
    if window:
        frames = g.op("Mul", frames, linalg.along(g, window, 2, 4))
    return _transform(g, frames, length, node.attributes["onesided"], False)
