// RUN: lockstep check %s --path x86,aarch64 --every-pass | FileCheck %s --check-prefix=AGREE
// RUN: rm -rf %t && lockstep compile %s --target x86 --keep -o %t
// RUN: lockstep-opt %t/steps/*-move-bf16-as-bits.mlir | FileCheck %s

// CHECK: lockstep.signature = {{.*}}bf16{{.*}} {
// CHECK-NOT: {{( |x)bf16($|>| ->)}}

// Joining single elements to a vector of bf16 aborts LLVM's code generator for x86.
// AGREE: verdict: agree, exactly
func.func @main(%a: tensor<1x1xbf16>, %b: tensor<1x9xbf16>, %c: tensor<1x1xbf16>) -> (tensor<1x11xbf16>, tensor<1x3xbf16>) {
  %joined = tensor.concat dim(1) %c, %a, %b : (tensor<1x1xbf16>, tensor<1x1xbf16>, tensor<1x9xbf16>) -> tensor<1x11xbf16>
  %table = arith.constant dense<[[1.5, -0.25]]> : tensor<1x2xbf16>
  %other = tensor.concat dim(1) %table, %a : (tensor<1x2xbf16>, tensor<1x1xbf16>) -> tensor<1x3xbf16>
  return %joined, %other : tensor<1x11xbf16>, tensor<1x3xbf16>
}
