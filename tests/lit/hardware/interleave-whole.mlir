// A product of two products takes its reduction outermost, and so runs while both are being made.
// RUN: %before(lockstep-tile-generics) %s --lockstep-plan-tiles=dsp=60 | FileCheck %s --check-prefix=PLAN
// PLAN-COUNT-2: linalg.yield
// PLAN: lockstep.interleave = array<i64: [[#ROWS:]], [[#COLUMNS:]], 1>, lockstep.order = array<i64: 0, 1, 2>
// PLAN-SAME: lockstep.unroll = array<i64: [[#div(24,ROWS)]], [[#div(24,COLUMNS)]], 1>
// RUN: lockstep check %s --path rtl --dsp 60 --every-pass --sets 1 | FileCheck %s
// CHECK: rtl simulated {{.*}} agree

!matrix = tensor<24x24xf32>
func.func @main(%a: !matrix, %b: !matrix, %c: !matrix, %d: !matrix) -> !matrix {
  %zero = arith.constant dense<0.0> : !matrix
  %left = linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%zero : !matrix) -> !matrix
  %right = linalg.matmul ins(%c, %d : !matrix, !matrix) outs(%zero : !matrix) -> !matrix
  %y = linalg.matmul ins(%left, %right : !matrix, !matrix) outs(%zero : !matrix) -> !matrix
  return %y : !matrix
}
