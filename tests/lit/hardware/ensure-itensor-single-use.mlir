// RUN: %before(streamtensor-ensure-itensor-single-use) %S/Inputs/diamond.mlir -o %t.mlir
// RUN: lockstep-opt %t.mlir --streamtensor-ensure-itensor-single-use --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %t.mlir --pipeline streamtensor-ensure-itensor-single-use

// CHECK: %[[TWICE:.*]] = dataflow.task "add"
// CHECK: %[[COPIES:.*]]:2 = dataflow.itensor_fork %[[TWICE]]
// CHECK: dataflow.itensor_read %[[COPIES]]#{{[01]}}
// CHECK: dataflow.itensor_read %[[COPIES]]#{{[01]}}
