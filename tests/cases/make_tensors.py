"""Rewrites the inputs and expected outputs of the cases named here, with NumPy alone.

Floats are computed in f64 and rounded once. Usage: make_tensors.py
"""

import zlib
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def integers(random, dtype, *shape):
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def floats(random, dtype, *shape):
    return random.normal(size=shape).astype(dtype)


def prime_matmul(random):
    a, b = integers(random, "i1", 13, 17), integers(random, "i1", 17, 11)
    c = integers(random, "i4", 13, 11)
    return [a, b, c], [a.astype("i4") @ b + c]


def transposed_chain(random):
    a, b, c = (integers(random, "i2", *shape) for shape in [(6, 10), (10, 8), (6, 5)])
    return [a, b, c], [(a @ b).T @ c]


def argmax(random):
    x = integers(random, "i1", 5, 9) // 64
    return [x], [x.max(axis=1), x.argmax(axis=1).astype("i4")]


def dilated_depthwise(random):
    x, weights = integers(random, "i1", 2, 7, 6, 3), integers(random, "i1", 3, 2, 3)
    framed = np.pad(x, [(0, 0), (2, 1), (0, 1), (0, 0)], constant_values=-5).astype("i4")
    windows = sliding_window_view(framed, (5, 2), axis=(1, 2))[:, :, ::2, :, ::2, :]
    return [x, weights], [np.einsum("nhwcij,ijc->nhwc", windows, weights)]


def center_rows(random):
    x = integers(random, "i4", 4, 24)
    sums = x.sum(axis=1, dtype="i4")
    return [x], [24 * x - sums[:, None], sums]


def mirror_mask(random):
    x, y = integers(random, "u2", 3, 7), integers(random, "u2", 7)
    return [x, y], [x[:, ::-1] < y]


def batched_scores(random):
    q, k = integers(random, "i1", 6, 4), integers(random, "i1", 2, 4, 5)
    scores = (q.reshape(2, 3, 4).astype("i4") @ k).ravel()
    return [q, k], [scores, scores.sum(dtype="i4")]


def dense_relu(random):
    x, w, bias = (floats(random, "f4", *shape) for shape in [(19, 67), (67, 37), (37,)])
    return [x, w, bias], [np.maximum(x.astype("f8") @ w + bias, 0).astype("f4")]


def padded_conv(random):
    x, filters = floats(random, "f8", 1, 3, 9, 9), floats(random, "f8", 5, 3, 3, 3)
    framed = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = sliding_window_view(framed, (3, 3), axis=(2, 3))[:, :, ::2, ::2]
    return [x, filters], [np.einsum("nchwij,fcij->nfhw", windows, filters)]


def softmax_scores(random):
    q, k = floats(random, "f4", 6, 16), floats(random, "f4", 16, 21)
    powers = np.exp(q.astype("f8") @ k)
    return [q, k], [(powers / powers.sum(axis=1, keepdims=True)).astype("f4")]


def half_into_single(random):
    a, x = floats(random, "f2", 9, 40), floats(random, "f2", 40)
    return [a, x], [(a.astype("f8") @ x).astype("f4")]


def update_in_place(random):
    scale, a, y = np.float32(0.3), floats(random, "f4", 7, 12), floats(random, "f4", 7)
    return [scale, a, y], [a, (y + float(scale) * a.sum(axis=1, dtype="f8")).astype("f4")]


CASES = {
    "integer": [
        argmax,
        batched_scores,
        center_rows,
        dilated_depthwise,
        mirror_mask,
        prime_matmul,
        transposed_chain,
    ],
    "float": [dense_relu, half_into_single, padded_conv, softmax_scores, update_in_place],
}

for kind, cases in CASES.items():
    for case in cases:
        folder = Path(__file__).parent / kind / case.__name__
        inputs, outputs = case(np.random.default_rng(zlib.crc32(case.__name__.encode())))
        for role, tensors in [("input", inputs), ("output", outputs)]:
            for position, tensor in enumerate(tensors):
                np.save(folder / f"{role}_{position}.npy", tensor)
