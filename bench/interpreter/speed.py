"""Times the interpreter on contractions, and checks each result against the plain loop nest.

All times are CPU times, so that other load on the machine does not count.
"""

import ctypes
import ctypes.util
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]

SIZE = 1024
MOST_TIMES_OPENBLAS = 10
FEWEST_OPS_PER_SECOND = 200e6
TYPES = {"float32": "f32", "float16": "f16", "int8": "i8", "int32": "i32"}


def type_of(array: Array, kind: str = "tensor") -> str:
    return f"{kind}<{'x'.join(map(str, array.shape))}x{TYPES[array.dtype.name]}>"


def structured(op: str, a: Array, b: Array, c: Array) -> str:
    ta, tb, tc = type_of(a), type_of(b), type_of(c)
    return f"""func.func @main(%a: {ta}, %b: {tb}, %c: {tc}) -> {tc} {{
      %r = linalg.{op} ins(%a, %b : {ta}, {tb}) outs(%c : {tc}) -> {tc}
      return %r : {tc}
    }}"""


def affine_matmul(a: Array, asserts: bool = False) -> str:
    """Six ops an iteration. An assertion, as a seventh, makes the iterations run one by one."""
    n, square = len(a), type_of(a, "memref")
    assertion = 'cf.assert %true, ""' if asserts else ""
    return f"""func.func @main(%a: {square}, %b: {square}, %c: {square}) {{
      %true = arith.constant true
      affine.for %i = 0 to {n} {{
        affine.for %j = 0 to {n} {{
          affine.for %k = 0 to {n} {{
            %x = affine.load %a[%i, %k] : {square}
            %y = affine.load %b[%k, %j] : {square}
            %sum = affine.load %c[%i, %j] : {square}
            %product = arith.mulf %x, %y : f32
            %next = arith.addf %sum, %product : f32
            affine.store %next, %c[%i, %j] : {square}
            {assertion}
          }}
        }}
      }}
      return
    }}"""


def plain_matmul(a: Array, b: Array, c: Array) -> Array:
    """Each element adds its products in order, and every operation rounds."""
    c = c.copy()
    for k in range(len(b)):
        c += a[:, k, None].astype(c.dtype) * b[k].astype(c.dtype)
    return c


def plain_convolution(image: Array, filters: Array, out: Array) -> Array:
    sums = out.reshape(-1, out.shape[3])
    for row, column in np.ndindex(*filters.shape[:2]):
        window = image[:, row : row + out.shape[1], column : column + out.shape[2]]
        sums = plain_matmul(window.reshape(len(sums), -1), filters[row, column], sums)
    return sums.reshape(out.shape)


def openblas_seconds(a: Array, b: Array) -> float:
    library = ctypes.CDLL(ctypes.util.find_library("openblas") or "libopenblas.so.0")
    c = np.zeros_like(a)
    row_major, as_is, n = 101, 111, len(a)
    pa, pb, pc = (ctypes.c_void_p(x.ctypes.data) for x in (a, b, c))
    one, zero = ctypes.c_float(1), ctypes.c_float(0)
    times = []
    for _ in range(10):
        start = time.process_time()
        library.cblas_sgemm(row_major, as_is, as_is, n, n, n, one, pa, n, pb, n, zero, pc, n)
        times.append(time.process_time() - start)
    if not np.allclose(c, a @ b, atol=1e-2):
        sys.exit("OpenBLAS gave a wrong product")
    return min(times)


def command_seconds(case: Path, repeats: int) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    command = [sys.argv[1], "run", str(case), "--repeat", str(repeats), "-o", str(case / "out")]
    start = used()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return used() - start


def interpreter_seconds(program: str, inputs: list[Array], expected: Array, runs: int) -> float:
    """The mean of `runs` further runs. The last output has to be `expected`, bit for bit."""
    with tempfile.TemporaryDirectory() as name:
        case = Path(name)
        (case / "program.mlir").write_text(program)
        for number, array in enumerate(inputs):
            np.save(case / f"input_{number}.npy", array)
        once = command_seconds(case, 1)
        if np.load(max((case / "out").glob("output_*.npy"))).tobytes() != expected.tobytes():
            sys.exit(f"the result is not that of the plain loop nest:\n{program}")
        return (command_seconds(case, 1 + runs) - once) / runs


def show(what: str, seconds: float, figure: str) -> None:
    print(f"{what:<46} {seconds:7.3f} s   {figure}", flush=True)


def main() -> int:
    random = np.random.default_rng(0)

    def noise(dtype: type, *shape: int) -> Array:
        scale = 127 if np.issubdtype(dtype, np.integer) else 1
        return random.uniform(-scale, scale, shape).astype(dtype)

    square = [noise(np.float32, SIZE, SIZE) for _ in range(3)]
    product = plain_matmul(*square)
    peer = openblas_seconds(square[0], square[1])
    ours = interpreter_seconds(structured("matmul", *square), square, product, 8)
    peer = min(peer, openblas_seconds(square[0], square[1]))
    show(f"OpenBLAS sgemm, {SIZE} cubed", peer, "")
    show("f32 linalg.matmul", ours, f"{ours / peer:.1f} times OpenBLAS")

    loops = interpreter_seconds(affine_matmul(square[0]), square, product, 3)
    rate = 6 * SIZE**3 / loops
    show("the same as affine loops", loops, f"{rate / 1e6:,.0f} million ops a second")

    small = [noise(np.float32, 192, 192) for _ in range(3)]
    seconds = interpreter_seconds(affine_matmul(small[0], True), small, plain_matmul(*small), 4)
    figure = f"{7 * 192**3 / seconds / 1e6:,.0f} million ops a second"
    show("192 cubed, as loops that run one by one", seconds, figure)

    integers = [noise(dtype, 512, 512) for dtype in (np.int8, np.int8, np.int32)]
    halves = [noise(np.float16, *s) for s in [(4, 12, 12, 128), (3, 3, 128, 128), (4, 10, 10, 128)]]
    for what, op, operands, plain, terms in [
        ("i8 linalg.matmul, 512 cubed", "matmul", integers, plain_matmul, 512),
        ("f16 3x3 convolution, 128 channels", "conv_2d_nhwc_hwcf", halves, plain_convolution, 1152),
    ]:
        seconds = interpreter_seconds(structured(op, *operands), operands, plain(*operands), 40)
        billions = operands[2].size * terms / seconds / 1e9
        show(what, seconds, f"{billions:.1f} billion multiply-adds a second")

    print("Every result equals the plain loop nest's, bit for bit.")
    if ours > MOST_TIMES_OPENBLAS * peer or rate < FEWEST_OPS_PER_SECOND:
        print(
            f"Too slow: the goals are {MOST_TIMES_OPENBLAS} times OpenBLAS, and "
            f"{FEWEST_OPS_PER_SECOND / 1e6:.0f} million ops a second on affine loops."
        )
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
