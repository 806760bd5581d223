// RUN: %before(lockstep-tile-generics) %S/Inputs/dense-layer.mlir -o %t.mlir
// RUN: lockstep-opt %t.mlir --lockstep-tile-generics --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %t.mlir --pipeline lockstep-tile-generics

// CHECK: scf.execute_region
// CHECK:   scf.for %[[I:.*]] = %{{.*}} to %c3 step %c1
// CHECK:     scf.for %[[J:.*]] = %{{.*}} to %c4 step %c2
// CHECK:       arith.constant dense<7> : tensor<1x2xi32>
// CHECK:       %[[SUMS:.*]] = scf.for %[[K:[a-z0-9]*]] = %{{.*}} to %c8 step %c4
// CHECK:         tensor.extract_slice %{{.*}}[%[[I]], %[[K]]] [1, 4]
// CHECK:         tensor.extract_slice %{{.*}}[%[[K]], %[[J]]] [4, 2]
// CHECK:         linalg.generic
// CHECK:       tensor.insert_slice %[[SUMS]] into %{{.*}}[%[[I]], %[[J]]] [1, 2]
// CHECK: lockstep.nest = "dense"
