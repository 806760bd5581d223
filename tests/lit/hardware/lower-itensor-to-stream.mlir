// RUN: %before(streamtensor-lower-itensor-to-stream) %S/Inputs/dense-layer.mlir -o %t.mlir
// RUN: lockstep-opt %t.mlir --streamtensor-lower-itensor-to-stream --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %t.mlir --pipeline streamtensor-lower-itensor-to-stream

// CHECK-NOT: itensor
// CHECK: %[[IN:.*]] = dataflow.stream "convert_input_0_drain_to_dense" : !dataflow.stream<vector<4xi8>>
// CHECK: %[[OUT:.*]] = dataflow.stream "dense_to_convert_dense_fill" : !dataflow.stream<vector<2xi32>>
// CHECK: dataflow.task "dense" {
// CHECK: dataflow.stream_read %[[IN]]
// CHECK: dataflow.stream_write %{{.*}} into %[[OUT]]
// CHECK-NOT: itensor
