// RUN: %before(lockstep-size-fifos) %S/Inputs/diamond.mlir -o %t.mlir
// RUN: lockstep-opt %t.mlir --lockstep-size-fifos --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %t.mlir --pipeline lockstep-size-fifos

// CHECK: dataflow.stream "add_to_fork" : !dataflow.stream<vector<1xi32>, depth 2>
// CHECK-DAG: dataflow.stream "fork_to_centre" : !dataflow.stream<vector<1xi32>, depth 3{{[0-9]}}>
// CHECK-DAG: dataflow.stream "fork_to_reduce" : !dataflow.stream<vector<1xi32>, depth 2>

// RUN: lockstep-opt %t.mlir --lockstep-size-fifos=depth=5 | FileCheck %s --check-prefix=FORCED
// FORCED: dataflow.stream "fork_to_centre" : !dataflow.stream<vector<1xi32>, depth 5>
