// RUN: lockstep-opt %s --streamtensor-lower-quantize-ops --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %s --pipeline streamtensor-lower-quantize-ops
// RUN: lockstep estimate %s

!q = !quant.uniform<i8:f32, 0.5:3>
// CHECK-NOT: quant.
// CHECK: arith.fptosi
// CHECK: arith.sitofp
// CHECK-NOT: quant.
func.func @main(%x: tensor<6xf32>) -> tensor<6xf32> {
  %q = quant.qcast %x : tensor<6xf32> to tensor<6x!q>
  %y = quant.dcast %q : tensor<6x!q> to tensor<6xf32>
  return %y : tensor<6xf32>
}
