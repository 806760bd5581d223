// RUN: lockstep-opt %s --streamtensor-fuse-linalg-fill --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %s --pipeline streamtensor-fuse-linalg-fill
// RUN: lockstep-opt %s --streamtensor-fuse-linalg-fill --lockstep-legalize-generics --lockstep-plan-tiles=dsp=24 | FileCheck %s --check-prefix=PLANNED

// CHECK-NOT: linalg.fill
// CHECK: %[[STEP:.*]] = linalg.index 2
// CHECK: %[[FIRST:.*]] = arith.cmpi eq, %[[STEP]]
// CHECK: arith.select %[[FIRST]], %c5_i32, %out

// The planner can still unroll the reduction.
// PLANNED: lockstep.unroll = array<i64: 1, 1, {{[248]}}>
func.func @main(%a: tensor<1x64xi32>, %b: tensor<64x1xi32>) -> tensor<1x1xi32> {
  %five = arith.constant 5 : i32
  %empty = tensor.empty() : tensor<1x1xi32>
  %start = linalg.fill ins(%five : i32) outs(%empty : tensor<1x1xi32>) -> tensor<1x1xi32>
  %y = linalg.matmul ins(%a, %b : tensor<1x64xi32>, tensor<64x1xi32>) outs(%start : tensor<1x1xi32>) -> tensor<1x1xi32>
  return %y : tensor<1x1xi32>
}
