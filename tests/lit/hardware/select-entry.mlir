// RUN: lockstep-opt %s --lockstep-select-entry=entry=second --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: not lockstep-opt %s --lockstep-select-entry=entry=third 2>&1 | FileCheck %s --check-prefix=MISSING

// MISSING: there is no function 'third'; name one with --entry: first, second

// CHECK: func.func private @first
func.func @first() {
  return
}

// CHECK: func.func @second
// CHECK: linalg.add {{.*}} loc("add"(
func.func @second(%x: tensor<4xi8>) -> tensor<4xi8> {
  %y = linalg.add ins(%x, %x : tensor<4xi8>, tensor<4xi8>) outs(%x : tensor<4xi8>) -> tensor<4xi8>
  return %y : tensor<4xi8>
}
