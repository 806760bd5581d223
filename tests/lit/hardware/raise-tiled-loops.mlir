// RUN: lockstep-opt %s --streamtensor-transform-interpreter -o %t.mlir
// RUN: lockstep-opt %t.mlir --lockstep-raise-tiled-loops | FileCheck %s --implicit-check-not=scf.for
// RUN: lockstep check %t.mlir --pipeline lockstep-raise-tiled-loops
// RUN: lockstep check %t.mlir --pipeline streamtensor-convert-tensor-to-kernel
// RUN: lockstep estimate %t.mlir

// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<8x6xi32>)
// CHECK-SAME: lockstep.order = array<i64: 1, 0, 2>, lockstep.tile = array<i64: 4, 3, 2>, lockstep.unroll = array<i64: 2, 1, 1>
module attributes {transform.with_named_sequence} {
  func.func @main(%a: tensor<8x4xi32>, %b: tensor<4x6xi32>, %c: tensor<8x6xi32>) -> tensor<8x6xi32> {
    %0 = linalg.matmul ins(%a, %b : tensor<8x4xi32>, tensor<4x6xi32>) outs(%c : tensor<8x6xi32>) -> tensor<8x6xi32>
    %1 = linalg.add ins(%0, %c : tensor<8x6xi32>, tensor<8x6xi32>) outs(%c : tensor<8x6xi32>) -> tensor<8x6xi32>
    return %1 : tensor<8x6xi32>
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %0 = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    %1, %outer:3 = transform.structured.tile_using_for %0 tile_sizes [4, 3, 2] interchange = [1, 0, 2]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    %2, %inner = transform.structured.tile_using_for %1 tile_sizes [2, 0, 0]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
