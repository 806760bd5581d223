"""Runs every .mlir and .test file below this folder. CTest passes `build` and `llvm`."""

import os
import platform

import lit.formats

build = lit_config.params["build"]
root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

config.name = "lockstep"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.join(root, "tests", "lit")
config.test_exec_root = os.path.join(build, "tests", "lit")
config.substitutions.append(("%root", root))
config.substitutions.append(("%cases", os.path.join(root, "tests", "cases")))
# Where examples/plugin's libraries are built. Its example-opt is on the PATH.
config.substitutions.append(("%plugins", os.path.join(build, "plugin")))
# Debian's own, which has NumPy.
config.substitutions.append(("%python", "/usr/bin/python3"))
# `%exits 2 COMMAND...` passes only on that exit code, and sends standard error to standard output.
config.substitutions.append(("%exits", "sh " + os.path.join(root, "tests", "lit", "exits.sh")))
config.substitutions.append(("%native", "aarch64" if platform.machine() == "aarch64" else "x86"))
config.environment["HOME"] = os.path.expanduser("~")
# Findings leave their reproducers there.
config.environment["TMPDIR"] = os.path.join(build, "tests", "tmp")
os.makedirs(config.environment["TMPDIR"], exist_ok=True)
config.environment["LOCKSTEP_CACHE"] = os.path.join(build, "tests", "cache")
# Expected outputs are the emulation's.
config.environment["LOCKSTEP_CUDA"] = "emulated"
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(build, "bin"), lit_config.params["llvm"], os.environ["PATH"]]
)
