// RUN: lockstep-opt %s --streamtensor-convert-tensor-primitive-to-linalg --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %s --pipeline streamtensor-convert-tensor-primitive-to-linalg

// CHECK-NOT: {{tensor.(extract_slice|insert_slice|concat|from_elements|reshape)}}
// CHECK: affine_map<(d0) -> (1, d0 * 2 + 1)>
// CHECK: affine_map<(d0, d1) -> (d0, d1 mod 2)>
// CHECK-NOT: {{tensor.(extract_slice|insert_slice|concat|from_elements|reshape)}}
func.func @main(%x: tensor<3x6xi8>) -> (tensor<3x6xi8>, tensor<3x8xi8>, tensor<5xi8>, tensor<2x2xi8>, tensor<2x9xi8>) {
  %odd = tensor.extract_slice %x[1, 1] [1, 3] [1, 2] : tensor<3x6xi8> to tensor<3xi8>
  %left = tensor.extract_slice %x[0, 0] [3, 2] [1, 1] : tensor<3x6xi8> to tensor<3x2xi8>
  %patched = tensor.insert_slice %odd into %x[2, 2] [1, 3] [1, 1] : tensor<3xi8> into tensor<3x6xi8>
  %joined = tensor.concat dim(1) %left, %x : (tensor<3x2xi8>, tensor<3x6xi8>) -> tensor<3x8xi8>
  %framed = tensor.pad %odd low[1] high[1] {
  ^bb0(%i: index):
    %0 = arith.index_cast %i : index to i8
    tensor.yield %0 : i8
  } : tensor<3xi8> to tensor<5xi8>
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %a = tensor.extract %odd[%c0] : tensor<3xi8>
  %b = tensor.extract %odd[%c2] : tensor<3xi8>
  %picked = tensor.from_elements %a, %b, %b, %a : tensor<2x2xi8>
  %shape = arith.constant dense<[2, 9]> : tensor<2xi64>
  %reshaped = tensor.reshape %x(%shape) : (tensor<3x6xi8>, tensor<2xi64>) -> tensor<2x9xi8>
  return %patched, %joined, %framed, %picked, %reshaped
      : tensor<3x6xi8>, tensor<3x8xi8>, tensor<5xi8>, tensor<2x2xi8>, tensor<2x9xi8>
}
