"""Commands and programs that the tests of CPU code and of the tuner share."""

import json

from commands import LOCKSTEP, NATIVE, run


def write(text, folder, name="program.mlir"):
    (folder / name).write_text(text)
    return folder / name


def report_of(command, program, *flags):
    file = program.parent / "report.json"
    run(LOCKSTEP, command, program, "--json", file, *flags)
    return json.loads(file.read_text())


def export(program, *flags, target=NATIVE):
    """Gives the folder and its manifest."""
    out = program.parent / "out"
    run(LOCKSTEP, "compile", program, "--target", target, "-o", out, *flags)
    return out, json.loads((out / "manifest.json").read_text())


def matmul(m, k, n, element="f32"):
    a, b, c = (f"tensor<{x}x{y}x{element}>" for x, y in ((m, k), (k, n), (m, n)))
    return f"""func.func @main(%a: {a}, %b: {b}) -> {c} {{
      %zeros = arith.constant dense<{"0" if element[0] == "i" else "0.0"}> : {c}
      %c = linalg.matmul ins(%a, %b : {a}, {b}) outs(%zeros : {c}) -> {c}
      return %c : {c}
    }}"""
