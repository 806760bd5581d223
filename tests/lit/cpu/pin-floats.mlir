// RUN: lockstep-opt %s --lockstep-pin-floats | FileCheck %s --implicit-check-not=fastmath

// CHECK-LABEL: llvm.func @choices
// CHECK-SAME:  (%[[X:.*]]: f32, %{{.*}}: f32)
// CHECK-NEXT:  %[[SUM:.*]] = llvm.fadd
// CHECK-NEXT:  %[[FUSED:.*]] = llvm.intr.fma(
// CHECK-NEXT:  %[[NAN:.*]] = llvm.fcmp "uno" %[[FUSED]], %[[FUSED]]
// CHECK-NEXT:  %[[NUMBER:.*]] = llvm.select %[[NAN]], %[[X]], %[[FUSED]]
// CHECK:       llvm.intr.maximum(%[[NUMBER]],
llvm.func @choices(%x: f32, %y: f32) -> f32 {
  %sum = llvm.fadd %x, %y {fastmathFlags = #llvm.fastmath<fast>} : f32
  %fused = llvm.intr.fmuladd(%sum, %x, %y) : (f32, f32, f32) -> f32
  %most = llvm.intr.maxnum(%fused, %x) : (f32, f32) -> f32
  llvm.return %most : f32
}
