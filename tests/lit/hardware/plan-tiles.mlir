// RUN: lockstep-opt %s --linalg-generalize-named-ops --lockstep-plan-tiles=dsp=2 | FileCheck %s --check-prefix=LEAST
// RUN: lockstep-opt %s --linalg-generalize-named-ops --lockstep-plan-tiles=dsp=8 | FileCheck %s --check-prefix=BALANCED
// RUN: not lockstep-opt %s --linalg-generalize-named-ops --lockstep-plan-tiles=dsp=1 2>&1 | FileCheck %s --check-prefix=SHORT

// LEAST-COUNT-2: lockstep.unroll = array<i64: 1, 1, 1>

// The first product has seven times the work of the second, and gets seven times the lanes.
// BALANCED: lockstep.unroll = array<i64: 1, 1, 7>
// BALANCED: lockstep.unroll = array<i64: 1, 1, 1>

// SHORT: this program needs at least 2 DSPs, and the budget is 1; raise --dsp
func.func @main(%x: tensor<13x49xi8>, %a: tensor<49x11xi8>, %b: tensor<11x7xi8>) -> tensor<13x7xi8> {
  %wide = arith.constant dense<0> : tensor<13x11xi8>
  %narrow = arith.constant dense<0> : tensor<13x7xi8>
  %hidden = linalg.matmul ins(%x, %a : tensor<13x49xi8>, tensor<49x11xi8>) outs(%wide : tensor<13x11xi8>) -> tensor<13x11xi8>
  %y = linalg.matmul ins(%hidden, %b : tensor<13x11xi8>, tensor<11x7xi8>) outs(%narrow : tensor<13x7xi8>) -> tensor<13x7xi8>
  return %y : tensor<13x7xi8>
}
