// RUN: %before(lockstep-fuse-kernels) %s -o %t.mlir
// RUN: lockstep-opt %t.mlir --lockstep-fuse-kernels | FileCheck %s
// RUN: lockstep check %t.mlir --pipeline lockstep-fuse-kernels

// CHECK: dataflow.kernel
// CHECK-NOT: dataflow.kernel
// Equal orders need no converter, a pad is part of one, and a reshape only renames.
// CHECK-NOT: itensor_converter
// CHECK: dataflow.task "add"
// CHECK-NOT: itensor_converter
// CHECK: dataflow.task "mul"
// CHECK: dataflow.itensor_reassociate
// CHECK-NEXT: dataflow.itensor_converter %{{.*}} pad(5 : i8) low [2]
// CHECK: dataflow.task "sub"
// CHECK-NOT: dataflow.kernel
func.func @main(%x: tensor<3x4xi8>, %y: tensor<15xi8>) -> tensor<15xi8> {
  %five = arith.constant 5 : i8
  %threes = arith.constant dense<3> : tensor<3x4xi8>
  %0 = linalg.add ins(%x, %threes : tensor<3x4xi8>, tensor<3x4xi8>) outs(%x : tensor<3x4xi8>) -> tensor<3x4xi8>
  %1 = linalg.mul ins(%0, %threes : tensor<3x4xi8>, tensor<3x4xi8>) outs(%x : tensor<3x4xi8>) -> tensor<3x4xi8>
  %2 = tensor.collapse_shape %1 [[0, 1]] : tensor<3x4xi8> into tensor<12xi8>
  %3 = tensor.pad %2 low[2] high[1] {
  ^bb0(%i: index):
    tensor.yield %five : i8
  } : tensor<12xi8> to tensor<15xi8>
  %4 = linalg.sub ins(%3, %y : tensor<15xi8>, tensor<15xi8>) outs(%y : tensor<15xi8>) -> tensor<15xi8>
  return %4 : tensor<15xi8>
}
