// RUN: lockstep-opt %s --split-input-file --verify-diagnostics --lockstep-expand-bf16 --canonicalize | FileCheck %s

// 256 + 1 is a tie that goes down to even, each time; without rounding between, it would give 258.
// CHECK-LABEL: func.func @rounds_each_op
// CHECK-NEXT:  arith.constant 2.560000e+02 : bf16
func.func @rounds_each_op() -> bf16 {
  %big = arith.constant 256.0 : bf16
  %one = arith.constant 1.0 : bf16
  %once = arith.addf %big, %one : bf16
  %twice = arith.addf %once, %one : bf16
  return %twice : bf16
}

// CHECK-LABEL: func.func @no_bf16_arithmetic
// CHECK:       arith.mulf {{.*}} : vector<4xf32>
// CHECK-NOT:   arith.truncf
// CHECK:       arith.bitcast {{.*}} : vector<4xi16> to vector<4xbf16>
func.func @no_bf16_arithmetic(%x: vector<4xbf16>) -> vector<4xbf16> {
  %y = arith.mulf %x, %x : vector<4xbf16>
  return %y : vector<4xbf16>
}

// -----
func.func @rounds_twice(%x: i64) -> bf16 {
  // expected-error @below {{cannot round this 'arith.sitofp' straight to bf16}}
  %y = arith.sitofp %x : i64 to bf16
  return %y : bf16
}
