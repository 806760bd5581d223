// RUN: lockstep-opt %s --lockstep-generalize-ops --streamtensor-convert-tensor-primitive-to-linalg -o %t.mlir
// RUN: lockstep-opt %t.mlir --lockstep-absorb-cheap-ops --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %t.mlir --pipeline lockstep-absorb-cheap-ops

// Both users read the narrow argument itself.
// CHECK-NOT: linalg.generic
// CHECK-COUNT-2: linalg.generic {{.*}}-> (d0 mod 4){{.*}} ins(%arg0, %arg0 :
// CHECK-NOT: linalg.generic
func.func @main(%x: tensor<6xi8>) -> (tensor<4xi32>, tensor<4xi32>) {
  %part = tensor.extract_slice %x[0] [4] [1] : tensor<6xi8> to tensor<4xi8>
  %wide = arith.extsi %part : tensor<4xi8> to tensor<4xi32>
  %empty = tensor.empty() : tensor<4xi32>
  %sums = linalg.add ins(%wide, %wide : tensor<4xi32>, tensor<4xi32>) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  %squares = linalg.mul ins(%wide, %wide : tensor<4xi32>, tensor<4xi32>) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  return %sums, %squares : tensor<4xi32>, tensor<4xi32>
}
