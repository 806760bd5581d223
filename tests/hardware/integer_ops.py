"""Writes a case that applies every integer op of the hardware to every pair of special values."""

from pathlib import Path

PLAIN = "addi subi muli andi ori xori maxsi minsi maxui minui"
PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"


def ops_of(bits: int) -> list[list[str]]:
    """The last line of each gives a result, and @ stands for that of the line before."""
    kind = f"i{bits}"
    ops = [[f"arith.{op} %a, %b : {kind}"] for op in PLAIN.split()]
    ops += [
        [f"arith.cmpi {predicate}, %a, %b : {kind}", f"arith.select @, %a, %other : {kind}"]
        for predicate in PREDICATES.split()
    ]
    # The shift is undefined wherever it is not chosen, and is computed there all the same.
    ops += [
        [f"arith.{op} %a, %b : {kind}", f"arith.select %within, @, %a : {kind}"]
        for op in ("shli", "shrsi", "shrui")
    ]
    ops += [[f"arith.{op} %a, %nonzero : {kind}"] for op in ("divui", "remui")]
    if bits > 1:
        signed = ("divsi", "remsi", "floordivsi", "ceildivsi")
        ops += [[f"arith.{op} %a, %divisor : {kind}"] for op in signed]
    wide = f"i{bits + 3}"
    ops += [
        [
            f"arith.{op} %a : {kind} to {wide}",
            f"arith.shrui @, %three : {wide}",
            f"arith.trunci @ : {wide} to {kind}",
        ]
        for op in ("extsi", "extui")
    ]
    for real, size in (("f16", 16), ("bf16", 16), ("f32", 32), ("f64", 64)):
        for there in ("sitofp", "uitofp"):
            rounded = f"arith.{there} %a : {kind} to {real}"
            if bits > size:
                pattern = f"arith.bitcast @ : {real} to i{size}"
                ops.append([rounded, pattern, f"arith.extui @ : i{size} to {kind}"])
        if 2 < bits <= {"f16": 16, "f64": 1024}.get(real, 128):
            ops.append(
                [
                    f"arith.shrsi %a, %one : {kind}",
                    f"arith.sitofp @ : {kind} to {real}",
                    f"arith.fptosi @ : {real} to {kind}",
                ]
            )
    return ops


def special_values(bits: int) -> list[int]:
    top = 1 << (bits - 1)
    # Some lie just beside a tie of a floating format.
    ties = [top // 2 + (top >> digits) + 1 for digits in (9, 12, 25, 54)]
    values = [0, 1, 2, 7, bits - 1, bits, top - 1, top, 4 * top // 3, *ties]
    return [value % (1 << bits) for value in values + [-1, -2, -7]]


def write_case(folder: Path, bits: int) -> None:
    kind, ops, values = f"i{bits}", ops_of(bits), special_values(bits)
    body = [
        f"%zero = arith.constant 0 : {kind}",
        f"%one = arith.constant 1 : {kind}",
        f"%ones = arith.constant {(1 << bits) - 1} : {kind}",
        f"%mixed = arith.constant {(2 << bits) // 3} : {kind}",
        f"%last = arith.constant {bits - 1} : {kind}",
        f"%three = arith.constant 3 : i{bits + 3}",
        f"%other = arith.xori %a, %mixed : {kind}",
        f"%within = arith.cmpi ule, %b, %last : {kind}",
        f"%is_zero = arith.cmpi eq, %b, %zero : {kind}",
        f"%nonzero = arith.select %is_zero, %one, %b : {kind}",
        f"%is_ones = arith.cmpi eq, %b, %ones : {kind}",
        f"%divisor = arith.select %is_ones, %one, %nonzero : {kind}",
        "%which = linalg.index 0 : index",
    ]
    chosen = "%a"
    for number, lines in enumerate(ops):
        for step, line in enumerate(lines):
            body.append(f"%r{number}_{step} = " + line.replace("@", f"%r{number}_{step - 1}"))
        result = f"%r{number}_{len(lines) - 1}"
        body += [
            f"%n{number} = arith.constant {number} : index",
            f"%is{number} = arith.cmpi eq, %which, %n{number} : index",
            f"%s{number} = arith.select %is{number}, {result}, {chosen} : {kind}",
        ]
        chosen = f"%s{number}"

    row = f"tensor<{len(values)}x{kind}>"
    table = f"tensor<{len(ops)}x{len(values)}x{len(values)}x{kind}>"
    maps = ", ".join(f"affine_map<(n, i, j) -> ({each})>" for each in ("j", "i", "n, i, j"))
    statements = "\n    ".join(body)
    width = 1 << max(0, (bits - 1).bit_length() - 3)
    folder.mkdir(parents=True)
    (folder / "input_0.bin").write_bytes(b"".join(v.to_bytes(width, "little") for v in values))
    (folder / "program.mlir").write_text(f"""
func.func @main(%xs: {row}) -> {table} {{
  %ys = arith.constant dense<{values}> : {row}
  %empty = tensor.empty() : {table}
  %all = linalg.generic {{lockstep.unroll = array<i64: 1, 1, 2>, indexing_maps = [{maps}],
      iterator_types = ["parallel", "parallel", "parallel"]}}
      ins(%xs, %ys : {row}, {row}) outs(%empty : {table}) {{
  ^bb0(%a: {kind}, %b: {kind}, %unused: {kind}):
    {statements}
    linalg.yield {chosen} : {kind}
  }} -> {table}
  return %all : {table}
}}
""")
