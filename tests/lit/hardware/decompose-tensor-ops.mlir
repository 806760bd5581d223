// RUN: lockstep-opt %s --streamtensor-decompose-tensor-ops --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %s --pipeline streamtensor-decompose-tensor-ops

// CHECK-COUNT-2: tensor.extract_slice
// CHECK-COUNT-2: tensor.insert_slice
// CHECK: linalg.fill
// CHECK: tensor.insert_slice
// CHECK-NEXT: return
func.func @main(%x: tensor<2x5xi8>) -> tensor<3x5xi8> {
  %seven = arith.constant 7 : i8
  %parts:2 = dataflow.tensor_chunk %x dimension 1 : tensor<2x5xi8> to tensor<2x2xi8>, tensor<2x3xi8>
  %turned = tensor.concat dim(1) %parts#1, %parts#0 : (tensor<2x3xi8>, tensor<2x2xi8>) -> tensor<2x5xi8>
  %y = tensor.pad %turned low[1, 0] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %seven : i8
  } : tensor<2x5xi8> to tensor<3x5xi8>
  return %y : tensor<3x5xi8>
}
