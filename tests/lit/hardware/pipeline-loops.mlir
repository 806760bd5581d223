// RUN: %before(lockstep-pipeline-loops) %S/Inputs/diamond.mlir -o %t.mlir
// RUN: lockstep-opt %t.mlir --lockstep-pipeline-loops --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %t.mlir --pipeline lockstep-pipeline-loops

// CHECK-NOT: scf.for
// A sum starts in the first inner iteration and is written in the last.
// CHECK: dataflow.task "reduce"
// CHECK: dataflow.pipeline trips [2, 32]
// CHECK: ^bb0(%{{.*}}: index, %{{.*}}: index, %[[SUM:.*]]: vector<1xi32>)
// CHECK: %[[FIRST:.*]] = dataflow.guard affine_set<(d0, d1) : (d1 == 0)>
// CHECK: arith.select %[[FIRST]], %{{.*}}, %[[SUM]]
// CHECK: %[[LAST:.*]] = dataflow.guard affine_set<(d0, d1) : (d1 - 31 == 0)>
// CHECK: dataflow.stream_write {{.*}} if %[[LAST]]
// A token that is read once per row is held for the rest of it.
// CHECK: dataflow.task "centre"
// CHECK: %[[TOKEN:.*]] = dataflow.stream_read %{{.*}} if %[[ONCE:[0-9]*]]
// CHECK-NEXT: %[[HELD:.*]] = arith.select %[[ONCE]], %[[TOKEN]], %arg
// CHECK: dataflow.yield %[[HELD]]
// CHECK-NOT: scf.for
