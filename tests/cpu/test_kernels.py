import re

import numpy as np
import pytest
from commands import LOCKSTEP, NATIVE, run
from cpu_programs import random_network
from cpu_support import export, matmul, report_of, write

PROCESSORS = [
    ("f32", NATIVE, ""),
    ("f32", "armv7", ""),
    ("f64", "aarch64", ""),
    ("f32", "x86", "-avx512f"),
    ("i8", NATIVE, ""),
    ("i8", "x86", "-avx512f,-avxvnni"),
    ("i8", "x86", "-avx"),
    ("i8", "aarch64", "+dotprod"),
]


@pytest.mark.parametrize("round_", range(2))
@pytest.mark.parametrize("number", range(len(PROCESSORS)))
def test_any_schedule_gives_the_same_results(number, round_, tmp_path):
    element, path, features = PROCESSORS[number]
    program = write(random_network(100 * round_ + number, element), tmp_path)
    flags = ["--path", path, "--sets", "2", "--threads", "3"]
    report = report_of("check", program, *flags, *([f"--features={features}"] if features else []))
    assert report["verdict"] == "agree" and (report["exact"] or element != "i8")


def convolutions(element, channels=32, side=16):
    """Three padded ones in PyTorch's layout, with constant filters."""
    total = "i32" if element == "i8" else element
    zero = "0" if element == "i8" else "0.0"
    weights = "".join(
        f"{n % 7:02x}" for n in range(channels**2 * 9 * (1 if element == "i8" else 4))
    )
    x = f"tensor<1x{channels}x{side}x{side}x{element}>"
    y = f"tensor<1x{channels}x{side}x{side}x{total}>"
    framed = f"tensor<1x{channels}x{side + 2}x{side + 2}x{element}>"
    w = f"tensor<{channels}x{channels}x3x3x{element}>"
    back = "arith.trunci %y{0} : {1} to {2}" if element == "i8" else "math.absf %y{0} : {1}"
    layers = "".join(
        f"""%p{n} = tensor.pad %x{n} low[0, 0, 1, 1] high[0, 0, 1, 1] {{
            ^bb0(%a: index, %b: index, %c: index, %d: index):
              tensor.yield %zero : {element}
            }} : {x} to {framed}
            %y{n} = linalg.conv_2d_nchw_fchw ins(%p{n}, %w : {framed}, {w}) outs(%z : {y}) -> {y}
            %x{n + 1} = {back.format(n, y, x)}
        """
        for n in range(3)
    )
    return f"""func.func @main(%x0: {x}) -> {x} {{
      %zero = arith.constant {zero} : {element}
      %z = arith.constant dense<{zero}> : {y}
      %w = arith.constant dense<"0x{weights}"> : {w}
      {layers} return %x3 : {x}
    }}"""


def kernels_of(program, *flags):
    out, _ = export(program, "--keep", *flags, target="x86")
    (form,) = out.glob("steps/*-make-kernels.mlir")
    return form.read_text(), (out / "program.s").read_text()


def test_a_layout_is_carried_and_shared_weights_are_packed_once(tmp_path):
    form, _ = kernels_of(write(convolutions("f32"), tmp_path), "--cpu=haswell", "--no-winograd")
    # A padded copy and a convolution with its epilogue, thrice, and one transpose at the end.
    assert form.count("scf.execute_region") == 7 and "linalg." not in form
    assert "memref<1x18x18x32xf32>" in form
    # The first takes its terms in the input's order, and the others in the carried one.
    assert len(set(re.findall(r'dense<"0x\w+">', form))) == 2


@pytest.mark.parametrize(
    ("cpu", "instruction", "uses_winograd"),
    [("cascadelake", "vpdpbusd", False), ("haswell", "vpmaddwd", True)],
)
def test_bytes_take_the_best_instruction(cpu, instruction, uses_winograd, tmp_path):
    program = write(convolutions("i8", channels=64), tmp_path)
    _, assembly = kernels_of(program, f"--cpu={cpu}")
    assert instruction in assembly
    assert any(tmp_path.glob("out/steps/*-use-byte-winograd.mlir")) == uses_winograd


def test_the_cost_model_chooses_winograd_for_many_channels(tmp_path):
    for channels, is_chosen in ((4, False), (64, True)):
        out, _ = export(write(convolutions("f32", channels), tmp_path), "--keep")
        assert any(out.glob("steps/*-use-cpu-winograd.mlir")) == is_chosen


def test_a_softmax_has_no_scalar_loop(tmp_path):
    x = "tensor<8x1024xf32>"
    program = f"""func.func @main(%x: {x}) -> {x} {{
      %y = linalg.softmax dimension(1) ins(%x : {x}) outs(%x : {x}) -> {x}
      return %y : {x}
    }}"""
    _, assembly = kernels_of(write(program, tmp_path), "--cpu=haswell")
    assert "vaddps" in assembly and not re.search("v(add|max|mul|div)ss", assembly)


@pytest.mark.parametrize("element", ["f32", "i8", "f64"])
def test_transposes_take_whole_tiles_and_remainders(element, tmp_path):
    x, y = (f"tensor<{shape}x{element}>" for shape in ("2x35x5x9", "2x5x9x35"))
    text = f"""func.func @main(%x: {x}, %y: {y}) -> {y} {{
      %t = linalg.transpose ins(%x : {x}) outs(%y : {y}) permutation = [0, 2, 3, 1]
      return %t : {y}
    }}"""
    program = write(text, tmp_path)
    assert report_of("check", program, "--path", f"{NATIVE},armv7", "--sets=1")["exact"]
    assert "vector.shuffle" in kernels_of(program, "--cpu=haswell")[0]


def test_four_bit_weights_take_the_instruction_for_bytes(tmp_path):
    weights = np.random.default_rng(0).integers(-8, 8, (16, 24)).tolist()
    text = f"""func.func @main(%x: tensor<5x16xi8>, %y: tensor<5x24xi32>) -> tensor<5x24xi32> {{
      %w = arith.constant dense<{weights}> : tensor<16x24xi4>
      %r = linalg.matmul ins(%x, %w : tensor<5x16xi8>, tensor<16x24xi4>)
          outs(%y : tensor<5x24xi32>) -> tensor<5x24xi32>
      return %r : tensor<5x24xi32>
    }}"""
    report = report_of("check", write(text, tmp_path), "--path=aarch64", "--features=+dotprod")
    assert report["exact"] and report["intrinsics"][0]["name"] == "dotprod_lanes.s8s8"


@pytest.mark.parametrize(("outlier", "exits"), [(1e4, 0), (np.inf, 1)])
def test_winograd_beside_an_outlier_agrees_unless_it_spreads_nans(outlier, exits, tmp_path):
    numbers = np.random.default_rng(0)
    image = numbers.normal(size=(1, 16, 18, 18)).astype("f4")
    image[0, 3, 7, 7] = outlier
    np.save(tmp_path / "image.npy", image)
    filters = numbers.normal(size=(16, 16, 3, 3)).astype("f4").tobytes().hex()
    x, w, y = "tensor<1x16x18x18xf32>", "tensor<16x16x3x3xf32>", "tensor<1x16x16x16xf32>"
    text = f"""func.func @main(%x: {x}) -> {y} {{
      %w = arith.constant dense<"0x{filters}"> : {w}
      %z = arith.constant dense<0.0> : {y}
      %y = linalg.conv_2d_nchw_fchw ins(%x, %w : {x}, {w}) outs(%z : {y}) -> {y}
      %r = math.atan %y : {y}
      return %r : {y}
    }}"""
    flags = ["--path", NATIVE, "--winograd", "--sets=0", "--input", tmp_path / "image.npy"]
    said = run(LOCKSTEP, "check", write(text, tmp_path), *flags, exits=exits)
    assert ("--no-winograd leaves it out" in said) == (exits == 1)


@pytest.mark.parametrize("length", [33, 41, 48, 63])
def test_a_last_strip_of_bytes_is_padded_with_the_last(tmp_path, length):
    lanes = [min(lane, length - 1) for lane in range(64)]
    text = f"""
    !v = vector<{length}xi8>
    func.func @main(%x: memref<64xi8>, %y: memref<64xi8>) {{
      %start = arith.constant 0 : index
      %loaded = vector.load %x[%start] : memref<64xi8>, !v
      %zero = arith.constant dense<0> : !v
      %most = arith.maxsi %loaded, %zero : !v
      %padded = vector.shuffle %most, %most {lanes} : !v, !v
      vector.store %padded, %y[%start] : memref<64xi8>, vector<64xi8>
      return
    }}"""
    program = write(text, tmp_path)
    out, _ = export(program, "--cpu=skylake-avx512", "--keep", target="x86")
    assert "@llvm.vector.insert.v64i8" in (out / "program.ll").read_text()
    assert report_of("check", program, "--path", NATIVE)["verdict"] == "agree"


def test_emitting_code_is_held_to_the_time_limit(tmp_path):
    hook = write("#!/bin/sh\nexec sleep 600\n", tmp_path, "hook")
    hook.chmod(0o755)
    flags = ["--path", NATIVE, "--timeout=2", f"--hook=optimized={hook}"]
    program = write(matmul(2, 2, 2), tmp_path)
    assert "emitting code passed the time limit" in run(LOCKSTEP, "check", program, *flags, exits=1)
