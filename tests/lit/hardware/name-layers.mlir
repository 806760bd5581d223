// RUN: lockstep-opt %s --lockstep-name-layers --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK: linalg.add {{.*}} loc("add"(
// CHECK: linalg.sub {{.*}} loc("mine")
func.func @main(%x: tensor<4xi8>) -> tensor<4xi8> {
  %y = linalg.add ins(%x, %x : tensor<4xi8>, tensor<4xi8>) outs(%x : tensor<4xi8>) -> tensor<4xi8>
  %z = linalg.sub ins(%y, %x : tensor<4xi8>, tensor<4xi8>) outs(%x : tensor<4xi8>) -> tensor<4xi8> loc("mine")
  return %z : tensor<4xi8>
}
