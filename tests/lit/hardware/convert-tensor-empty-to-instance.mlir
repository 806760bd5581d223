// RUN: lockstep-opt %s --streamtensor-convert-tensor-empty-to-instance --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %s --pipeline streamtensor-convert-tensor-empty-to-instance

// CHECK-NOT: tensor.empty
// CHECK-COUNT-2: dataflow.tensor_instance : tensor<4xi8>
func.func @main(%x: tensor<4xi8>) -> tensor<4xi8> {
  %empty = tensor.empty() : tensor<4xi8>
  %0 = linalg.add ins(%x, %x : tensor<4xi8>, tensor<4xi8>) outs(%empty : tensor<4xi8>) -> tensor<4xi8>
  %1 = linalg.mul ins(%0, %x : tensor<4xi8>, tensor<4xi8>) outs(%empty : tensor<4xi8>) -> tensor<4xi8>
  return %1 : tensor<4xi8>
}
