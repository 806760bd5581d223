// RUN: %before(streamtensor-vectorize-itensor) %S/Inputs/dense-layer.mlir -o %t.mlir
// RUN: lockstep-opt %t.mlir --streamtensor-vectorize-itensor --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %t.mlir --pipeline streamtensor-vectorize-itensor

// A block stays a tensor.
// CHECK: dataflow.task "convert_input_0_fill" {{.*}} !dataflow.itensor<tensor<1x8xi8>
// CHECK: vector.transfer_write
// Eight lanes multiply, a tree sums four terms for each of two outputs, and one add accumulates.
// CHECK: dataflow.task "dense" {{.*}} !dataflow.itensor<vector<1x2xi32>
// CHECK: vector.shuffle {{.*}} [0, 0, 1, 1, 2, 2, 3, 3]
// CHECK: arith.muli {{.*}} : vector<8xi32>
// CHECK: arith.addi {{.*}} : vector<4xi32>
// CHECK-COUNT-2: arith.addi {{.*}} : vector<2xi32>
// CHECK-NOT: linalg.generic
