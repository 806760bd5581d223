// RUN: lockstep-opt %s --streamtensor-raise-extract-slice-to-chunk --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %s --pipeline streamtensor-raise-extract-slice-to-chunk

// CHECK: %[[PARTS:.*]]:3 = dataflow.tensor_chunk %{{.*}} dimension 1 : tensor<4x7xi8> to tensor<4x4xi8>, tensor<4x2xi8>, tensor<4x1xi8>
// CHECK: tensor.collapse_shape %[[PARTS]]#2
// Nothing takes the other rows.
// CHECK: tensor.extract_slice %{{.*}}[0, 0] [2, 7]
// CHECK-NOT: tensor.extract_slice
func.func @main(%x: tensor<4x7xi8>) -> (tensor<4x4xi8>, tensor<4x2xi8>, tensor<4xi8>, tensor<2x7xi8>) {
  %b = tensor.extract_slice %x[0, 4] [4, 2] [1, 1] : tensor<4x7xi8> to tensor<4x2xi8>
  %a = tensor.extract_slice %x[0, 0] [4, 4] [1, 1] : tensor<4x7xi8> to tensor<4x4xi8>
  %c = tensor.extract_slice %x[0, 6] [4, 1] [1, 1] : tensor<4x7xi8> to tensor<4xi8>
  %top = tensor.extract_slice %x[0, 0] [2, 7] [1, 1] : tensor<4x7xi8> to tensor<2x7xi8>
  return %a, %b, %c, %top : tensor<4x4xi8>, tensor<4x2xi8>, tensor<4xi8>, tensor<2x7xi8>
}
