// RUN: lockstep-opt %s --eliminate-empty-tensors | FileCheck %s
// RUN: lockstep check %s --pipeline eliminate-empty-tensors
// RUN: lockstep-opt %s --eliminate-empty-tensors -o %t.mlir && lockstep estimate %t.mlir

// CHECK: %[[PART:.*]] = tensor.extract_slice %arg1[2] [4] [1]
// CHECK: linalg.add {{.*}} outs(%[[PART]]
func.func @main(%x: tensor<4xi32>, %whole: tensor<8xi32>) -> tensor<8xi32> {
  %empty = tensor.empty() : tensor<4xi32>
  %twice = linalg.add ins(%x, %x : tensor<4xi32>, tensor<4xi32>) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  %y = tensor.insert_slice %twice into %whole[2] [4] [1] : tensor<4xi32> into tensor<8xi32>
  return %y : tensor<8xi32>
}
