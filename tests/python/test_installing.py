"""The wheel and `cmake --install`, made from the build under test and used away from it."""

import ast
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import ml_dtypes
import numpy
import pytest

import lockstep

USE = """
import lockstep, sys
from streamtensor import passes
from streamtensor.ir import Module
assert lockstep.__file__.startswith(sys.argv[1])
module = Module("digits")
passes.apply_linalg_generalize_named_ops(module)
print(lockstep.check(module, paths="interp").verdict)
"""


@pytest.fixture
def shell(root, tmp_path):
    """Runs a command in an empty folder, with nothing of the build on any path."""
    shutil.copytree(root / "examples/digits", tmp_path / "digits")

    def run(*command, code=0, **variables):
        environment = {"PATH": os.defpath, **{key: str(each) for key, each in variables.items()}}
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, text=True, capture_output=True
        )
        assert result.returncode == code, result.stdout + result.stderr
        return result.stdout + result.stderr

    return run


@pytest.fixture(scope="module")
def wheel(root, build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    settings = ["cmake.source-dir=cmake/prebuilt", f"cmake.define.LOCKSTEP_BUILD={build}"]
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", root, "--no-deps", "--no-build-isolation"]
        + ["--wheel-dir", folder, *(f"--config-settings={each}" for each in settings)],
        check=True,
    )
    return next(folder.glob("*.whl"))


def bare_environment(folder):
    """It has NumPy and ml_dtypes, and no extra."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    packages = next(folder.glob("lib/python*/site-packages"))
    for module in (numpy, ml_dtypes):
        for entry in Path(module.__file__).parents[1].glob(f"{module.__name__}*"):
            (packages / entry.name).symlink_to(entry)
    return packages


def test_the_wheel_holds_only_the_packages(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names} == {
        "_lockstep",
        "lockstep",
        "streamtensor",
        f"lockstep-{lockstep.__version__}.dist-info",
    }
    assert {"lockstep/py.typed", "streamtensor/py.typed", "_lockstep/native.pyi"} < set(names)


def test_the_wheel_works(wheel, shell, tmp_path):
    packages = bare_environment(tmp_path / "env")
    bin_ = tmp_path / "env/bin"
    pip = [sys.executable, "-m", "pip", "--python", bin_ / "python"]
    shell(*pip, "install", "--no-deps", "--no-index", "--no-compile", wheel)
    assert shell(bin_ / "lockstep", "--version").split()[1] == lockstep.__version__
    assert "verdict: agree" in shell(bin_ / "lockstep", "check", "digits", "--path", "interp")
    assert "linalg.generic" in shell(
        bin_ / "lockstep-opt", "--linalg-generalize-named-ops", "digits/program.mlir"
    )
    assert shell(bin_ / "python", "-c", USE, packages) == "agree\n"
    assert "pip install '.[torch]'" in shell(bin_ / "lockstep", "doctor", "torch", code=3)

    # As on a machine that lacks a library.
    extension = next(packages.glob("_lockstep/native*.so"))
    extension.write_bytes(extension.read_bytes().replace(b"libMLIR.so", b"libLOST.so"))
    for command, code in ([bin_ / "lockstep"], 3), ([bin_ / "python", "-c", USE, packages], 1):
        message = shell(*command, code=code)
        assert "libLOST.so" in message and "apt-get install libmlir-22" in message


def test_cmake_install_works(root, build, shell, tmp_path):
    prefix = tmp_path / "prefix"
    packages = bare_environment(prefix)
    shell("cmake", "--install", build, "--prefix", prefix)
    assert "verdict: agree" in shell(prefix / "bin/lockstep", "check", "digits", "--path", "interp")
    assert f"works        {prefix}/bin/python3" in shell(
        prefix / "bin/lockstep", "doctor", "python"
    )
    assert shell(prefix / "bin/python", "-c", USE, packages) == "agree\n"

    shell("cmake", "-S", root / "examples/library", "-B", "user", f"-DCMAKE_PREFIX_PATH={prefix}")
    shell("cmake", "--build", "user")
    assert "verdict: agree" in shell(tmp_path / "user/check-case", "digits", "cse")


def test_missing_build_requirements_are_named_together(root, shell):
    hidden = "-DCMAKE_IGNORE_PATH=/usr/bin;/bin;/usr/include"
    message = " ".join(shell("cmake", "-S", root, "-B", "build", hidden, code=1).split())
    assert "apt-get install clang-22 llvm-22-dev" in message and "libcli11-dev" in message


def test_the_stub_is_the_bindings(root, tmp_path):
    stub = tmp_path / "native.pyi"
    stubgen = [sys.executable, "-m", "nanobind.stubgen", "-q", "-m", "_lockstep.native", "-o", stub]
    subprocess.run(stubgen, check=True)

    def declarations(file):
        tree = ast.parse(file.read_text().replace("PathLike[str]", "PathLike"))
        named = [ast.unparse(each) for each in tree.body if hasattr(each, "name")]
        return [each.replace("    pass", "    ...") for each in named]

    assert declarations(root / "python/_lockstep/native.pyi") == declarations(stub)
