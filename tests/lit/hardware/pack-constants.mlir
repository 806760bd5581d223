// RUN: %before(lockstep-pack-constants) %S/Inputs/dense-layer.mlir -o %t.mlir
// RUN: lockstep-opt %t.mlir --lockstep-pack-constants --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %t.mlir --pipeline lockstep-pack-constants

// Four tiles, in the order in which they are read. The row loop adds none.
// CHECK: dataflow.task "dense"
// CHECK{LITERAL}: dense<[[[1, 2], [5, 6], [9, 10], [13, 14]], [[-1, -2], [-5, -6], [-9, -10], [-13, -14]], [[3, 4],
// CHECK-SAME: tensor<4x4x2xi8>
// CHECK: tensor.extract_slice %{{.*}}[%{{.*}}, 0, 0] [1, 4, 2]
