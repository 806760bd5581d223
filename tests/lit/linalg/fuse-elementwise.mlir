// RUN: lockstep-opt %s --lockstep-generalize-ops --lockstep-fuse-elementwise | FileCheck %s

// CHECK-LABEL: func.func @chain
// CHECK:       linalg.generic
// CHECK-NOT:   linalg.generic
// CHECK:       arith.addi
// CHECK-NEXT:  arith.muli
// CHECK-NOT:   linalg.generic
func.func @chain(%x: tensor<5xi32>, %y: tensor<5xi32>) -> tensor<5xi32> {
  %sum = arith.addi %x, %y : tensor<5xi32>
  %product = arith.muli %sum, %y : tensor<5xi32>
  return %product : tensor<5xi32>
}

// The transpose costs nothing inside the matmul; the sum would be repeated for every row.
// CHECK-LABEL: func.func @into_contraction
// CHECK:       %[[SUM:.*]] = linalg.generic
// CHECK:       arith.addi
// CHECK:       linalg.generic {{.*}} ins(%arg0, %[[SUM]] :
// CHECK-NOT:   linalg.generic
func.func @into_contraction(%a: tensor<4x4xi32>, %b: tensor<4x4xi32>, %c: tensor<4x4xi32>) -> tensor<4x4xi32> {
  %turned = linalg.transpose ins(%a : tensor<4x4xi32>) outs(%c : tensor<4x4xi32>) permutation = [1, 0]
  %sum = arith.addi %b, %b : tensor<4x4xi32>
  %d = linalg.matmul ins(%turned, %sum : tensor<4x4xi32>, tensor<4x4xi32>) outs(%c : tensor<4x4xi32>) -> tensor<4x4xi32>
  return %d : tensor<4x4xi32>
}

// CHECK-LABEL: func.func @two_users
// CHECK-COUNT-2: linalg.generic
func.func @two_users(%x: tensor<5xi32>) -> (tensor<5xi32>, tensor<5xi32>) {
  %sum = arith.addi %x, %x : tensor<5xi32>
  %product = arith.muli %x, %sum : tensor<5xi32>
  return %sum, %product : tensor<5xi32>, tensor<5xi32>
}
