// Tiles the product by hand, then maps the op inside the loops.
//   lockstep-opt square.mlir --transform-preload-library=transform-library-paths=schedule.mlir \
//       --transform-interpreter -o mapped.mlir
//   lockstep check mapped.mlir --intrinsics row.mlir --path x86
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !transform.any_op {transform.readonly}) {
    %product = transform.structured.match ops{["linalg.matmul"]} in %module : (!transform.any_op) -> !transform.any_op
    %tile, %rows, %columns = transform.structured.tile_using_for %product tile_sizes [8, 32, 0]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.lockstep.map_intrinsic %tile onto "row" from "row.mlir" : !transform.any_op
    transform.yield
  }
}
