// RUN: lockstep-opt %s --streamtensor-convert-tensor-to-kernel -o %t.mlir
// RUN: lockstep-opt %t.mlir --streamtensor-widen-kernel-interface --mlir-print-local-scope | FileCheck %s -D#LANES=16
// RUN: lockstep-opt %t.mlir --streamtensor-widen-kernel-interface=max-widen-bitwidth=64 --mlir-print-local-scope | FileCheck %s -D#LANES=2
// RUN: lockstep check %t.mlir --pipeline streamtensor-widen-kernel-interface

// CHECK: ^bb0(%{{.*}}: !dataflow.itensor<tensor<1x[[#LANES]]xi32>
// CHECK: dataflow.itensor_converter
// CHECK: dataflow.task
// CHECK: dataflow.itensor_converter
// CHECK-NEXT: dataflow.yield %{{.*}} : !dataflow.itensor<tensor<1x[[#LANES]]xi32>
func.func @main(%x: tensor<3x32xi32>) -> tensor<3x32xi32> {
  %y = arith.muli %x, %x : tensor<3x32xi32>
  return %y : tensor<3x32xi32>
}
