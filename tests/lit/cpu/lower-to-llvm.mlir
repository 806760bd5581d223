// RUN: lockstep-opt %s --split-input-file --verify-diagnostics --lockstep-lower-to-llvm | FileCheck %s --implicit-check-not=unrealized --implicit-check-not=fmuladd

// CHECK:      llvm.func @main(%{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr)
// CHECK-SAME: lockstep.signature = (tensor<4xf32>) -> tensor<4xf32>
// CHECK-NOT:  llvm.insertvalue
// CHECK:      llvm.intr.fma
func.func @main(%x: memref<4xf32>, %y: memref<4xf32>) attributes {lockstep.signature = (tensor<4xf32>) -> tensor<4xf32>} {
  %c0 = arith.constant 0 : index
  %v = vector.load %x[%c0] : memref<4xf32>, vector<4xf32>
  %w = vector.fma %v, %v, %v : vector<4xf32>
  vector.store %w, %y[%c0] : memref<4xf32>, vector<4xf32>
  return
}

// -----
func.func @main(%x: f32) -> f32 {
  // expected-error @below {{this 'math.erf' has no lowering for a CPU}}
  %y = math.erf %x : f32
  return %y : f32
}
