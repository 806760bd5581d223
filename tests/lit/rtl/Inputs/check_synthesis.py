"""Checks the JSON of `estimate --synthesize` on scale.mlir."""

import json
import sys
from pathlib import Path

estimate = json.loads(Path(sys.argv[1]).read_text())["estimate"]
synthesis = estimate["synthesis"]
for kind in ("lut", "ff"):
    expected, found = estimate["resources"][kind], synthesis["resources"][kind]
    assert abs(expected - found) <= found / 4, (kind, expected, found)

(kernel,) = synthesis["kernels"]
(cell,) = kernel["cells"]
assert (cell["name"], cell["copies"]) == ("lockstep_float_multiply", 1), cell
assert cell["parameters"]["FractionBits"] == 7, cell
assert 0 < cell["resources"]["lut"] < kernel["resources"]["lut"], kernel
assert synthesis["allowed_levels"] < cell["levels"] <= synthesis["deepest_path"]["levels"], kernel
