"""Programs and commands that the CUDA tests share."""

import json
from pathlib import Path

from commands import LOCKSTEP, run

EMULATE = ["c++", "-std=c++17", "-O1", "-ffp-contract=off", "-fno-strict-aliasing", "-Iemulation"]


def as_file(program, folder):
    if isinstance(program, Path):
        return program
    (folder / "program.mlir").write_text(program)
    return folder / "program.mlir"


def export(program, folder, *flags):
    """Compiles into `folder/out`, and gives that and its manifest."""
    out = folder / "out"
    run(LOCKSTEP, "compile", as_file(program, folder), "--target", "cuda", "-o", out, *flags)
    return out, json.loads((out / "manifest.json").read_text())


def report_of(command, program, folder, *flags, **environment):
    file = folder / "report.json"
    run(LOCKSTEP, command, as_file(program, folder), "--json", file, *flags, **environment)
    return json.loads(file.read_text())


def tensor(shape, element):
    return "tensor<" + "".join(f"{size}x" for size in shape) + element + ">"


def zeros(type):
    return f"arith.constant dense<{'0' if 'xi' in type else '0.0'}> : {type}"


def matmul(m, k, n, factors="f32", sums=None, attributes=""):
    a, b, c = tensor([m, k], factors), tensor([k, n], factors), tensor([m, n], sums or factors)
    return f"""func.func @main(%a: {a}, %b: {b}) -> {c} {{
      %zeros = {zeros(c)}
      %c = linalg.matmul {attributes} ins(%a, %b : {a}, {b}) outs(%zeros : {c}) -> {c}
      return %c : {c}
    }}"""


def padded_convolution(batch, side, channels, filters, element, attributes=""):
    """Of NHWC images, with a 3x3 filter."""
    x = tensor([batch, side, side, channels], element)
    framed = tensor([batch, side + 2, side + 2, channels], element)
    w = tensor([3, 3, channels, filters], element)
    y = tensor([batch, side, side, filters], element)
    return f"""func.func @main(%x: {x}, %w: {w}) -> {y} {{
      %zero = arith.constant 0.0 : {element}
      %framed = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {{
      ^bb0(%n: index, %i: index, %j: index, %c: index):
        tensor.yield %zero : {element}
      }} : {x} to {framed}
      %zeros = {zeros(y)}
      %y = linalg.conv_2d_nhwc_hwcf {attributes} ins(%framed, %w : {framed}, {w})
          outs(%zeros : {y}) -> {y}
      return %y : {y}
    }}"""
