"""Writes a case like examples/digits with random weights. NumPy alone gives its output.

Usage: digits_variant.py FOLDER SEED BATCH CHANNELS FILTERS CLASSES
"""

import sys
from pathlib import Path
from string import Template

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

folder = Path(sys.argv[1])
seed, batch, channels, count, classes = map(int, sys.argv[2:])
random = np.random.default_rng(seed)

images = random.integers(-20, 20, (batch, channels, 8, 8), "i1")
filters = random.integers(-128, 128, (count, channels, 3, 3))
filter_bias = random.integers(-500, 500, count)
weights = random.integers(-128, 128, (count * 16, classes))
class_bias = random.integers(-500, 500, classes)
scale = int(random.integers(1000, 3000))

framed = np.pad(images, [(0, 0), (0, 0), (1, 1), (1, 1)])
sums = np.einsum("nchwij,fcij->nfhw", sliding_window_view(framed, (3, 3), axis=(2, 3)), filters)
features = np.clip(((sums + filter_bias[:, None, None]) * scale + 2**15) >> 16, 0, 127)
pooled = features.reshape(batch, count, 4, 2, 4, 2).max(axis=(3, 5))
scores = pooled.reshape(batch, -1) @ weights + class_bias

program = Template((Path(__file__).parent / "digits_variant.mlir.in").read_text()).substitute(
    n=batch,
    c=channels,
    f=count,
    flat=count * 16,
    k=classes,
    scale=scale,
    filters=filters.tolist(),
    filter_bias=filter_bias.tolist(),
    weights=weights.tolist(),
    class_bias=class_bias.tolist(),
)
folder.mkdir(parents=True, exist_ok=True)
(folder / "program.mlir").write_text(program)
np.save(folder / "input_0.npy", images)
np.save(folder / "output_0.npy", scores.astype("i4"))
