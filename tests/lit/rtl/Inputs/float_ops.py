"""Writes a case that applies every floating op of the hardware to every pair of special values.

Usage: float_ops.py FOLDER TYPE LANES [OPS]    OPS keeps only the first so many.
"""

import sys
from pathlib import Path

import numpy as np

folder, real, lanes = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
specials = [0, 0.3, 0.5, 1, 1.5, 2.5, 99.7, 6e-8, 1e-40, 1e-310, 65504, 3e38, 1e308, np.inf]
values = np.array(specials + [-value for value in specials] + [np.nan] * 5)
size = len(values)


def converted(op: str, value: str, source: str, target: str) -> str:
    return f"arith.{op} {value} : {source} to {target}"


# The last line of each gives a result.
ops = [[f"arith.{op} %a, %b : {real}"] for op in ["addf", "subf", "mulf", "divf"]]
ops += [[f"arith.{op}f %a, %b : {real}"] for op in ["maximum", "minimum", "maxnum", "minnum"]]
ops += [
    [f"math.{op} %a : {real}"]
    for op in ["sqrt", "absf", "floor", "ceil", "trunc", "round", "roundeven"]
]
ops += [[f"arith.negf %a : {real}"], [f"math.fma %a, %b, %third : {real}"]]
ops += [[f"math.copysign %a, %b : {real}"]]
ops += [[f"math.clampf %a to [%b, %third] : {real}"]]
predicates = [
    "oeq",
    "ogt",
    "oge",
    "olt",
    "ole",
    "one",
    "ord",
    "ueq",
    "ugt",
    "uge",
    "ult",
    "ule",
    "une",
    "uno",
]
tests = [f"arith.cmpf {predicate}, %a, %b : {real}" for predicate in predicates]
tests += [f"math.is{kind} %a : {real}" for kind in ["nan", "inf", "finite", "normal"]]
ops += [[test, f"arith.select @, %one, %third : {real}"] for test in tests]
for there, back in (("fptosi", "sitofp"), ("fptosi", "uitofp")):
    ops += [[converted(there, "%small", real, "i8"), converted(back, "@", "i8", real)]]
ops += [[converted("fptoui", "%size", real, "i64"), converted("uitofp", "@", "i64", real)]]
ops += [[tests[0], converted(op, "@", "i1", real)] for op in ("sitofp", "uitofp")]
for mode in ["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"]:
    ops += [[converted("truncf", f"%a {mode}", real, "f16"), converted("extf", "@", "f16", real)]]
if len(sys.argv) > 4:
    del ops[int(sys.argv[4]) :]

body = [
    f"%{name} = "
    + (converted("truncf", given, "f64", real) if real != "f64" else f"arith.negf {given} : f64")
    for name, given in (("a", "%x"), ("b", "%y"))
]
body += [
    f"%one = arith.constant 1.0 : {real}",
    f"%third = arith.constant -0.3333 : {real}",
    f"%limit = arith.constant 120.0 : {real}",
    f"%abs = math.absf %a : {real}",
    f"%fits = arith.cmpf olt, %abs, %limit : {real}",
    f"%small = arith.select %fits, %a, %one : {real}",
    f"%size = math.absf %small : {real}",
    "%which = linalg.index 0 : index",
]
chosen = "%one"
for number, lines in enumerate(ops):
    for step, line in enumerate(lines):
        body.append(f"%r{number}_{step} = " + line.replace("@", f"%r{number}_{step - 1}"))
    body += [
        f"%n{number} = arith.constant {number} : index",
        f"%is{number} = arith.cmpi eq, %which, %n{number} : index",
        f"%s{number} = arith.select %is{number}, %r{number}_{len(lines) - 1}, {chosen} : {real}",
    ]
    chosen = f"%s{number}"

row, result = f"tensor<{size}xf64>", f"tensor<{len(ops)}x{size}x{size}x{real}>"
maps = ", ".join(f"affine_map<(n, i, j) -> ({each})>" for each in ("j", "i", "n, i, j"))
statements = "\n    ".join(body)
folder.mkdir(parents=True, exist_ok=True)
np.save(folder / "input_0.npy", values)
np.save(folder / "input_1.npy", values)
(folder / "program.mlir").write_text(f"""
func.func @main(%xs: {row}, %ys: {row}) -> {result} {{
  %empty = tensor.empty() : {result}
  %all = linalg.generic {{lockstep.unroll = array<i64: 1, 1, {lanes}>, indexing_maps = [{maps}],
      iterator_types = ["parallel", "parallel", "parallel"]}}
      ins(%xs, %ys : {row}, {row}) outs(%empty : {result}) {{
  ^bb0(%x: f64, %y: f64, %unused: {real}):
    {statements}
    linalg.yield {chosen} : {real}
  }} -> {result}
  return %all : {result}
}}
""")
