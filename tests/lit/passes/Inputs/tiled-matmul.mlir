func.func @main(%a: tensor<9x13xf32>, %b: tensor<13x7xf32>, %c: tensor<9x7xf32>, %d: tensor<9xf32>) -> tensor<9xf32> {
  %m = linalg.matmul ins(%a, %b : tensor<9x13xf32>, tensor<13x7xf32>) outs(%c : tensor<9x7xf32>) -> tensor<9x7xf32>
  %r = linalg.reduce { arith.addf } ins(%m : tensor<9x7xf32>) outs(%d : tensor<9xf32>) dimensions = [1]
  return %r : tensor<9xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %loop = transform.structured.tile_using_forall %op tile_sizes [3, 7] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    %g = transform.structured.vectorize_children_and_apply_patterns %f : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
