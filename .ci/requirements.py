"""Prints what pyproject.toml requires to build and run, and for the extras and groups named."""

import sys
import tomllib
from pathlib import Path

settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
optional = settings["project"]["optional-dependencies"] | settings["dependency-groups"]
requirements = settings["build-system"]["requires"] + settings["project"]["dependencies"]
for name in sys.argv[1:]:
    requirements += optional[name]
print(*requirements, sep="\n")
