"""Fails if a pass that both mlir-opt and lockstep-opt have is missing from the given table."""

import re
import subprocess
import sys
from pathlib import Path


def passes_of(tool):
    text = subprocess.run([tool, "--help"], capture_output=True, text=True, check=True).stdout
    return set(re.findall(r"^ {6}--([\w-]+)", text, re.MULTILINE))


upstream = passes_of("mlir-opt") & passes_of("lockstep-opt")
assert len(upstream) > 200, upstream
missing = upstream - set(Path(sys.argv[1]).read_text().replace(')"', " ").split())
assert not missing, missing
