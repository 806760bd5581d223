// RUN: %before(streamtensor-convert-tensor-to-kernel) %S/Inputs/dense-layer.mlir -o %t.mlir
// RUN: lockstep-opt %t.mlir --streamtensor-convert-tensor-to-kernel --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %t.mlir --pipeline streamtensor-convert-tensor-to-kernel

// The input is replayed by the column loop, and the weights stay in the task.
// CHECK: dataflow.kernel(%arg0) : (tensor<3x8xi8>) -> tensor<3x4xi32>
// CHECK-NEXT: !dataflow.itensor<tensor<1x4xi8>, trips [3, 2, 2], steps [1, 2, 4], (d0, d1, d2) -> (d0, d2)>
// CHECK: dataflow.itensor_empty : !dataflow.itensor<tensor<1x2xi32>, trips [3, 2], steps [1, 2], (d0, d1) -> (d0, d1)>
// CHECK: dataflow.task "dense"
// CHECK: arith.constant {{.*}} : tensor<8x4xi8>
// CHECK: dataflow.itensor_read
// CHECK: dataflow.itensor_write
