// RUN: lockstep-opt %s --linalg-generalize-named-ops | FileCheck %s
// RUN: lockstep check %s --pipeline linalg-generalize-named-ops
// RUN: lockstep-opt %s --linalg-generalize-named-ops -o %t.mlir && lockstep estimate %t.mlir

// CHECK-NOT: linalg.matmul
// CHECK: linalg.generic {{.*}}["parallel", "parallel", "reduction"]
func.func @main(%a: tensor<3x4xi8>, %b: tensor<4x2xi8>, %c: tensor<3x2xi32>) -> tensor<3x2xi32> {
  %y = linalg.matmul ins(%a, %b : tensor<3x4xi8>, tensor<4x2xi8>) outs(%c : tensor<3x2xi32>) -> tensor<3x2xi32>
  return %y : tensor<3x2xi32>
}
