// RUN: lockstep-opt %s --streamtensor-linalg-fake-quantize -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=f32 < %t.mlir
// RUN: lockstep run %t.mlir --range 0=3:3 | FileCheck %s --check-prefix=VALUES
// RUN: lockstep run %s --range 0=3:3 | FileCheck %s --check-prefix=FLOATS
// RUN: %exits 1 lockstep check %s --pipeline streamtensor-linalg-fake-quantize | FileCheck %s --check-prefix=RETYPED
// RUN: lockstep-opt %s --streamtensor-linalg-fake-quantize='quan-bits=16 const-quan-bits=4' | FileCheck %s --check-prefix=WIDE
// RUN: not lockstep-opt %s --streamtensor-linalg-fake-quantize=quan-bits=1 2>&1 | FileCheck %s --check-prefix=NARROW

// CHECK: func.func @main(%{{.*}}: tensor<3xi8>) -> tensor<3xi8>
// CHECK: arith.constant dense<[127, 0, -32]> : tensor<3xi8>
// FLOATS: tensor<3xf32> = 22.9{{[0-9]+}} 20.08{{[0-9]+}} 19.42
// RETYPED: the entry's type has changed
// RETYPED: verdict: inconclusive
// The last is exp(-32 / 3 + 3), and the first overflows.
// VALUES: tensor<3xi8> = 127 20 0

// WIDE: func.func @main(%{{.*}}: tensor<3xi16>) -> tensor<3xi16>
// WIDE: arith.constant dense<[7, 0, -2]> : tensor<3xi4>

// NARROW: need to be 2 to 32
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %weights = arith.constant dense<[0.4, 0.0, -0.1]> : tensor<3xf32>
  %ratios = arith.divf %weights, %x : tensor<3xf32>
  %sums = linalg.add ins(%ratios, %x : tensor<3xf32>, tensor<3xf32>) outs(%x : tensor<3xf32>) -> tensor<3xf32>
  %y = math.exp %sums : tensor<3xf32>
  return %y : tensor<3xf32>
}
