"""Programs for devices, and the command that checks them."""

import json
import os
import subprocess

from commands import LOCKSTEP

CHAIN = """
func.func @main(%x: tensor<4x8xf32>, %y: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %0 = arith.addf %x, %y : tensor<4x8xf32> loc("first")
  %1 = arith.mulf %0, %y : tensor<4x8xf32> loc("second")
  %2 = arith.subf %1, %x : tensor<4x8xf32> loc("third")
  return %2 : tensor<4x8xf32>
}
"""


def lockstep(*arguments, exits=0, **environment):
    """Gives the JSON report, with what was printed as its `text`."""
    done = subprocess.run(
        [LOCKSTEP, *arguments, "--json", "-"],
        capture_output=True,
        text=True,
        env=os.environ | environment,
        check=False,
    )
    assert done.returncode == exits, done.stderr
    return json.loads(done.stdout or "{}") | {"text": done.stderr}


def saved(folder, text):
    (folder / "p.mlir").write_text(text)
    return folder / "p.mlir"


def start(bundle, *flags, exits=0, **environment):
    """Runs a bundle, and gives what it printed."""
    done = subprocess.run(
        [bundle / "run", *flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | environment,
        check=False,
    )
    assert done.returncode == exits, done.stdout
    return done.stdout
