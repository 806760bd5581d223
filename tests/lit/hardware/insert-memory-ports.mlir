// RUN: %before(lockstep-insert-memory-ports) %S/Inputs/dense-layer.mlir -o %t.mlir
// RUN: lockstep-opt %t.mlir --lockstep-insert-memory-ports --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %t.mlir --pipeline lockstep-insert-memory-ports

// CHECK: %[[IN:.*]] = dataflow.port "read_input_0" %{{.*}} latency 64 interval 1 outstanding 128 {{.*}} !dataflow.port<vector<8xi8>>
// CHECK: dataflow.task "read_input_0_request"
// CHECK: affine.apply affine_map<(d0) -> (d0 * 8)>
// CHECK-NEXT: dataflow.read_request %[[IN]]
// CHECK-NOT: stream_write
// CHECK: dataflow.task "read_input_0"
// CHECK: dataflow.read_response %[[IN]]
// CHECK: dataflow.task "write_output_0"
// CHECK: dataflow.write_request
// CHECK: dataflow.task "write_output_0_confirm"
// CHECK-NOT: stream_read
// CHECK: dataflow.write_response
