// RUN: lockstep-opt %s --lockstep-expand-integer-ops --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %s --pipeline lockstep-expand-integer-ops

// CHECK: arith.divsi
// CHECK-NOT: {{floordiv|ceildiv|extended|absi|overflow}}
func.func @main(%x: tensor<64xi8>, %y: tensor<64xi8>) -> tensor<64xi8> {
  %r = linalg.map ins(%x, %y : tensor<64xi8>, tensor<64xi8>) outs(%x : tensor<64xi8>) (%a: i8, %b: i8, %out: i8) {
    %mask = arith.constant -4 : i8
    %two = arith.constant 2 : i8
    %cleared = arith.andi %b, %mask : i8
    %divisor = arith.addi %cleared, %two overflow<nsw> : i8
    %floor = arith.floordivsi %a, %divisor : i8
    %ceiling = arith.ceildivsi %a, %divisor : i8
    %unsigned = arith.ceildivui %a, %divisor : i8
    %low, %high = arith.mulsi_extended %a, %b : i8
    %ulow, %uhigh = arith.mului_extended %a, %b : i8
    %sum, %carry = arith.addui_extended %floor, %high : i8, i1
    %size = math.absi %ceiling : i8
    %0 = arith.select %carry, %sum, %uhigh : i8
    %1 = arith.xori %0, %size : i8
    %2 = arith.addi %1, %unsigned : i8
    linalg.yield %2 : i8
  }
  return %r : tensor<64xi8>
}
