"""programs/mixed.mlir in NumPy."""

import numpy as np
from numpy.typing import NDArray


def tensors(seed: int) -> dict[str, NDArray[np.integer]]:
    """Random inputs and their results, by the manifest's names."""
    random = np.random.default_rng(seed)
    a = random.integers(-(2**31), 2**31, (30, 40), dtype=np.int32)
    b = random.integers(-128, 128, (40, 30), dtype=np.int8)
    return {"input_0": a, "input_1": b, "output_0": a - b.T, "output_1": a.sum(1, dtype=np.int32)}
