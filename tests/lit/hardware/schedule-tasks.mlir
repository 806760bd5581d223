// RUN: %before(lockstep-schedule-tasks) %S/Inputs/dense-layer.mlir -o %t.mlir
// RUN: lockstep-opt %t.mlir --lockstep-schedule-tasks --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %t.mlir --pipeline lockstep-schedule-tasks

// CHECK: dataflow.task "dense"
// CHECK: dataflow.pipeline trips [3, 2, 2] interval 1
// The ROM's address takes one cycle and its read two.
// CHECK: arith.muli {{.*}} {dataflow.cycle = 3 : i64, dataflow.dsp = 8 : i64, dataflow.latency = 3 : i64}
// CHECK: arith.addi {{.*}} {dataflow.cycle = 6 : i64, dataflow.latency = 1 : i64}
// CHECK: dataflow.stream_write {{.*}} {dataflow.cycle = 9 : i64

// An adder of three cycles is the recurrence, so it sets the interval.
// RUN: sed 's/^add = 1/add = 3/' %root/hw/boards/u55c.toml > %t.toml
// RUN: sed 's/^module attributes.*/module {/' %t.mlir \
// RUN:   | lockstep-opt --lockstep-schedule-tasks=board=%t.toml | FileCheck %s --check-prefix=SLOW
// SLOW: dataflow.task "dense"
// SLOW-NEXT: dataflow.pipeline trips [3, 2, 2] interval 3
