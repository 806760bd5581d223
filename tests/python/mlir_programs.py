"""Small programs for the tests of the packages."""

import lockstep


def program(text):
    return lockstep.Program.create(lambda folder: (folder / "program.mlir").write_text(text))


def sum_text(shape="2x3x", element="f32"):
    type_ = f"tensor<{shape}{element}>"
    op = "addf" if "f" in element else "addi"
    return f"""func.func @main(%a: {type_}, %b: {type_}) -> {type_} {{
  %sum = arith.{op} %a, %b : {type_}
  return %sum : {type_}
}}"""


def identity_text(*types):
    arguments = ", ".join(f"%x{n}: {type_}" for n, type_ in enumerate(types))
    values = ", ".join(f"%x{n}" for n in range(len(types)))
    listed = ", ".join(types)
    return f"func.func @main({arguments}) -> ({listed}) {{ return {values} : {listed} }}"


POSITIVE = """func.func @main(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %fine = arith.cmpi sgt, %x, %zero : i32
  cf.assert %fine, "x must be positive"
  return %x : i32
}"""

# Ends only where %x is 0.
ENDLESS = """func.func @main(%x: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %three = arith.constant 3 : i64
  %last = scf.while (%v = %x) : (i64) -> i64 {
    %more = arith.cmpi ne, %v, %zero : i64
    scf.condition(%more) %v : i64
  } do {
  ^bb0(%v: i64):
    %next = arith.muli %v, %three : i64
    scf.yield %next : i64
  }
  return %last : i64
}"""

WEIGHTED = """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %w = arith.constant dense_resource<fc.weight> : tensor<4xf32> loc("fc")
  %empty = tensor.empty() : tensor<4xf32> loc("fc")
  %y = linalg.mul ins(%x, %w : tensor<4xf32>, tensor<4xf32>)
                  outs(%empty : tensor<4xf32>) -> tensor<4xf32> loc("fc")
  return %y : tensor<4xf32>
}"""


def weighted():
    """Multiplies by 1, 2, 3, 4."""
    import numpy as np

    from lockstep.importers import case_folder

    weights = {"fc.weight": np.float32([1, 2, 3, 4])}
    tensors = [np.float32([2, 2, 2, 2])], [np.float32([2, 4, 6, 8])]
    return lockstep.Program.create(
        lambda folder: case_folder.write(folder, WEIGHTED, weights, *tensors)
    )


MATMUL = """
func.func @main(%a: tensor<4x4xi32>, %b: tensor<4x4xi32>) -> tensor<4x4xi32> {
  %c = linalg.matmul {"a note"} ins(%a, %a : tensor<4x4xi32>, tensor<4x4xi32>)
                     outs(%b : tensor<4x4xi32>) -> tensor<4x4xi32>
  return %c : tensor<4x4xi32>
}
"""


def with_sequence(step):
    return f"""module attributes {{transform.with_named_sequence}} {{ {MATMUL}
  transform.named_sequence @__transform_main(%root: !transform.any_op {{transform.readonly}}) {{
    %op = transform.structured.match ops{{["linalg.matmul"]}} in %root
        : (!transform.any_op) -> !transform.any_op
    {step}
    transform.yield
  }}
}}"""
