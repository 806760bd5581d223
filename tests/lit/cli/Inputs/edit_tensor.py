"""Usage: edit_tensor.py FROM TO STATEMENT. The statement changes the array `x`."""

import sys

import numpy as np

names = {"np": np, "x": np.load(sys.argv[1])}
exec(sys.argv[3], names)
np.save(sys.argv[2], names["x"])
