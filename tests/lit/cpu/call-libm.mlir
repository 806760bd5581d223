// RUN: lockstep-opt %s --split-input-file --verify-diagnostics --lockstep-call-libm | FileCheck %s

// CHECK:       func.func private @exp(f64) -> f64
// CHECK-LABEL: func.func @lanes
// CHECK:       arith.extf {{.*}} : vector<2xf32> to vector<2xf64>
// CHECK-COUNT-2: call @exp(
// CHECK:       arith.truncf {{.*}} : vector<2xf64> to vector<2xf32>
// CHECK-NEXT:  math.sqrt {{.*}} : vector<2xf32>
func.func @lanes(%x: vector<2xf32>) -> vector<2xf32> {
  %y = math.exp %x : vector<2xf32>
  %z = math.sqrt %y : vector<2xf32>
  return %z : vector<2xf32>
}

// -----
func.func @erf(%x: f32) -> f32 {
  // expected-error @below {{needs the C library's 'erf', and the program has its own}}
  %y = math.erf %x : f32
  return %y : f32
}
