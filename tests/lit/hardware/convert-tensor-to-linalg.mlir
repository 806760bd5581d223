// RUN: lockstep-opt %s --convert-tensor-to-linalg | FileCheck %s
// RUN: lockstep check %s --pipeline convert-tensor-to-linalg
// RUN: lockstep-opt %s --convert-tensor-to-linalg -o %t.mlir && lockstep estimate %t.mlir

// CHECK-NOT: tensor.pad
// CHECK: linalg.fill
// CHECK: tensor.insert_slice {{.*}}[1, 0] [3, 4] [1, 1]
func.func @main(%x: tensor<3x4xi8>) -> tensor<4x6xi8> {
  %edge = arith.constant 7 : i8
  %y = tensor.pad %x low[1, 0] high[0, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %edge : i8
  } : tensor<3x4xi8> to tensor<4x6xi8>
  return %y : tensor<4x6xi8>
}
