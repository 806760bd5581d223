import ctypes
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from commands import LOCKSTEP, NATIVE, ROOT, run
from cpu_support import export, matmul, report_of, write

CALLER = r"""
#include "program_dlpack.h"
#include <stdio.h>

static _Alignas(64) float a[8] = {1, 2, 3, 4, 5, 6}, b[8] = {1, 0, 0, 1, 1, 1}, c[8];
static _Alignas(64) char workspace[LOCKSTEP_MAIN_WORKSPACE_BYTES + 1];
static int64_t wide[] = {2, 3}, tall[] = {3, 2}, square[] = {2, 2}, turned[] = {1, 3};

static DLTensor tensor(float *data, int64_t *shape) {
  return (DLTensor){.data = data, .device = {1, 0}, .ndim = 2, .dtype = {2, 32, 1}, .shape = shape};
}

#define TRY(CHANGE)                                                          \
  do {                                                                       \
    DLTensor x = tensor(a, wide), y = tensor(b, tall), z = tensor(c, square); \
    const DLTensor *all[] = {&x, &y, &z};                                    \
    int count = 3;                                                           \
    CHANGE;                                                                  \
    const char *said = lockstep_main_dlpack(all, count, 0, workspace);       \
    said ? puts(said) : printf("%g %g %g %g\n", c[0], c[1], c[2], c[3]);     \
  } while (0)

int main(void) {
  TRY();
  TRY(count = 2);
  TRY(all[1] = 0);
  TRY(x.ndim = 1);
  TRY(y.shape = wide);
  TRY(y.dtype.bits = 16);
  TRY(y.strides = turned);
  TRY(z.byte_offset = 4);
  TRY(x.device.device_type = 2);
}
"""


def test_the_dlpack_entry_names_each_fault(tmp_path):
    out, manifest = export(write(matmul(2, 3, 2), tmp_path))
    write(CALLER, out, "caller.c")
    run(
        "cc", "-Wall", "-Werror", "caller.c", "./" + manifest["library"], "-o", "caller", folder=out
    )
    assert run("./caller", folder=out).splitlines() == [
        "4 5 10 11",
        "the program takes 3 tensors, and was given 2",
        "input_1 is no tensor",
        "input_0 must have the rank 2, and has 1",
        "input_1 has the wrong shape: its dimension 0 must be 3, and is 2",
        "input_1 must have elements of f32, and has float16",
        "input_1 must be row-major: its stride 1 must be 1, and is 3",
        "output_0 must have data that is aligned to 16 bytes",
        "input_0 must be on the CPU, and is on a device of the type 2",
    ]


@pytest.mark.parametrize("target", [NATIVE, "aarch64", "armv7"])
def test_the_library_needs_only_the_c_library(target, tmp_path):
    out, manifest = export(write(matmul(99, 99, 99), tmp_path), "--threads=2", target=target)
    lines = run("readelf", "-d", out / manifest["library"]).splitlines()
    needed = [line.split("[")[1] for line in lines if "NEEDED" in line]
    assert needed and all(name.startswith(("libc.", "libm.", "ld-", "libgcc")) for name in needed)


def load(tmp_path, threads):
    """Gives a function that multiplies by the library, and says whether NumPy agrees."""
    out, manifest = export(write(matmul(200, 100, 300, "i32"), tmp_path), f"--threads={threads}")
    library = ctypes.CDLL(str(out / manifest["library"]))

    def agrees(seed):
        numbers = np.random.default_rng(seed)
        a, b, c = (
            numbers.integers(99, size=s, dtype="i") for s in ((200, 100), (100, 300), (200, 300))
        )
        room = np.zeros(manifest["workspace"][0]["bytes"] + 64, np.uint8)
        workspace = room[-room.ctypes.data % 64 :]
        library.lockstep_main(*(ctypes.c_void_p(each.ctypes.data) for each in (a, b, c, workspace)))
        return np.array_equal(c, a @ b)

    return library, agrees


def test_threads_start_share_calls_and_end_with_the_library(tmp_path):
    def count_threads():
        return len(os.listdir("/proc/self/task"))

    library, agrees = load(tmp_path, threads=4)
    before = count_threads()
    assert agrees(0) and count_threads() == before + 3
    with ThreadPoolExecutor(3) as callers:
        assert all(callers.map(agrees, range(30)))
    busy = set(os.listdir("/proc/self/task"))
    ctypes.CDLL(None).dlclose(ctypes.c_void_p(library._handle))
    assert len(busy - set(os.listdir("/proc/self/task"))) >= 3


def test_a_fork_goes_on_without_the_threads(tmp_path):
    _, agrees = load(tmp_path, threads=2)
    assert agrees(0)
    if (child := os.fork()) == 0:
        os._exit(0 if agrees(1) else 1)
    assert os.waitpid(child, 0)[1] == 0


def test_a_profile_has_each_layer_by_its_name(tmp_path):
    run("/usr/bin/python3", ROOT / "tests/lit/weights/Inputs/network.py", tmp_path / "net", "3")
    profile = report_of("run", tmp_path / "net", "--path", NATIVE, "--profile")["profile"]
    assert [each["layer"] for each in profile] == ["h.0.fc", "h.1.fc", "h.2.fc", "(the rest)"]
    assert all(0 < each["seconds"] < 1 for each in profile)
    assert "qemu's" in run(LOCKSTEP, "run", tmp_path / "net", "--path", "armv7", "--profile")
