// A kernel that does not fit starts the next, which reads the result from external memory.

// RUN: %before(lockstep-fuse-kernels) %s -o %t.mlir
// RUN: lockstep-opt %t.mlir --lockstep-fuse-kernels | FileCheck %s --check-prefix=ROOMY
// RUN: lockstep-opt %t.mlir --lockstep-fuse-kernels=memory-kib=0 -o %t.apart.mlir
// RUN: FileCheck %s < %t.apart.mlir
// RUN: lockstep check %t.mlir --pipeline 'lockstep-fuse-kernels{memory-kib=0}'
// RUN: lockstep check %t.apart.mlir --path rtl --every-pass

// ROOMY: dataflow.kernel
// ROOMY-NOT: dataflow.kernel

// The second product reads each row four times, which on chip takes a buffer.
// CHECK: %[[FIRST:.*]] = dataflow.kernel
// CHECK: dataflow.task "first"
// CHECK: dataflow.kernel(%[[FIRST]], %arg2
// CHECK: dataflow.task "second"
!rows = tensor<3x4xi8>
!square = tensor<4x4xi8>
func.func @main(%x: !rows, %a: !square, %b: !square) -> !rows {
  %zeros = arith.constant dense<0> : !rows
  %0 = linalg.matmul ins(%x, %a : !rows, !square) outs(%zeros : !rows) -> !rows loc("first")
  %1 = linalg.matmul ins(%0, %b : !rows, !square) outs(%zeros : !rows) -> !rows loc("second")
  %2 = linalg.mul ins(%1, %x : !rows, !rows) outs(%zeros : !rows) -> !rows
  return %2 : !rows
}
