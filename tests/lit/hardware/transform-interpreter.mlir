// RUN: lockstep-opt %s --streamtensor-transform-interpreter --mlir-print-local-scope -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=__transform_main < %t.mlir
// RUN: lockstep check %s --pipeline streamtensor-transform-interpreter
// RUN: lockstep check %t.mlir --path rtl --every-pass
// RUN: lockstep-opt %s --streamtensor-transform-interpreter=delete-sequence=false | FileCheck %s --check-prefix=KEPT
// RUN: not lockstep-opt %s --streamtensor-transform-interpreter=sequence=outward 2>&1 | FileCheck %s --check-prefix=OUTWARD
// RUN: not lockstep-opt %s --streamtensor-transform-interpreter=sequence=other 2>&1 | FileCheck %s --check-prefix=MISSING

// Two blocks of rows, and in each the columns outside the rows.
// CHECK: dataflow.kernel
// CHECK: dataflow.task "matmul" {{.*}}itensor<tensor<2x3xi32>, trips [2, 2, 2], steps [4, 3, 2], (d0, d1, d2) -> (d0 + d2, d1)>
// CHECK: linalg.add

// KEPT: transform.named_sequence @__transform_main
// OUTWARD: the order needs the reductions [2] last
// MISSING: needs a 'transform.named_sequence @other'
module attributes {transform.with_named_sequence} {
  func.func @main(%a: tensor<8x4xi32>, %b: tensor<4x6xi32>, %c: tensor<8x6xi32>) -> tensor<8x6xi32> {
    %0 = linalg.matmul ins(%a, %b : tensor<8x4xi32>, tensor<4x6xi32>) outs(%c : tensor<8x6xi32>) -> tensor<8x6xi32>
    %1 = linalg.add ins(%0, %c : tensor<8x6xi32>, tensor<8x6xi32>) outs(%c : tensor<8x6xi32>) -> tensor<8x6xi32>
    return %1 : tensor<8x6xi32>
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %0 = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    %1 = transform.dataflow.tile %0 [4, 0, 0] : (!transform.any_op) -> !transform.any_op
    %2 = transform.dataflow.permute %1 [1, 0, 2] : (!transform.any_op) -> !transform.any_op
    %3 = transform.dataflow.unroll %2 [2, 3, 1] : (!transform.any_op) -> !transform.any_op
    %4 = transform.dataflow.make_kernel %3 : (!transform.any_op) -> !transform.any_op
    transform.yield
  }

  transform.named_sequence @outward(%root: !transform.any_op {transform.readonly}) {
    %0 = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    %1 = transform.dataflow.permute %0 [2, 0, 1] : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
