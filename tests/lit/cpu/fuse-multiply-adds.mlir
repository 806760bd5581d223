// RUN: lockstep-opt %s --lockstep-generalize-ops --lockstep-fuse-elementwise --lockstep-fuse-multiply-adds | FileCheck %s

// CHECK-LABEL: func.func @accumulation
// CHECK:       ^bb0(%[[A:.*]]: f32, %[[B:.*]]: f32, %[[OUT:.*]]: f32)
// CHECK-NEXT:  %[[NEXT:.*]] = math.fma %[[A]], %[[B]], %[[OUT]]
// CHECK-NEXT:  linalg.yield %[[NEXT]]
func.func @accumulation(%a: tensor<4xf32>, %c: tensor<f32>) -> tensor<f32> {
  %d = linalg.dot ins(%a, %a : tensor<4xf32>, tensor<4xf32>) outs(%c : tensor<f32>) -> tensor<f32>
  return %d : tensor<f32>
}

// CHECK-LABEL: func.func @half
// CHECK-NOT:   math.fma
func.func @half(%a: tensor<4xf16>, %c: tensor<f16>) -> tensor<f16> {
  %d = linalg.dot ins(%a, %a : tensor<4xf16>, tensor<4xf16>) outs(%c : tensor<f16>) -> tensor<f16>
  return %d : tensor<f16>
}

// CHECK-LABEL: func.func @elementwise
// CHECK:       arith.mulf
// CHECK-NEXT:  arith.addf
func.func @elementwise(%a: tensor<4xf32>) -> tensor<4xf32> {
  %product = arith.mulf %a, %a : tensor<4xf32>
  %sum = arith.addf %product, %a : tensor<4xf32>
  return %sum : tensor<4xf32>
}
