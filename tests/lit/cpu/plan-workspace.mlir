// RUN: lockstep-opt %s --split-input-file --lockstep-plan-workspace | FileCheck %s

// The first and the last are never alive together. A view keeps the second alive.
// CHECK:      memref.global "private" @lockstep.workspace : memref<192xi8>
// CHECK:      %[[ALL:.*]] = memref.get_global @lockstep.workspace
// CHECK-NEXT: arith.constant 0 : index
// CHECK-NEXT: memref.view %[[ALL]]{{.*}} to memref<32xf32>
// CHECK-NEXT: arith.constant 128 : index
// CHECK-NEXT: memref.view %[[ALL]]{{.*}} to memref<3xf32>
// CHECK-NEXT: arith.constant 0 : index
// CHECK-NEXT: memref.view %[[ALL]]{{.*}} to memref<4xf32>
// CHECK-NOT:  memref.dealloc
func.func @main(%value: f32, %i: index) {
  %first = memref.alloc() : memref<32xf32>
  %second = memref.alloc() : memref<3xf32>
  %last = memref.alloc() : memref<4xf32>
  %view = memref.cast %second : memref<3xf32> to memref<?xf32>
  memref.store %value, %second[%i] : memref<3xf32>
  memref.store %value, %first[%i] : memref<32xf32>
  memref.store %value, %last[%i] : memref<4xf32>
  memref.store %value, %view[%i] : memref<?xf32>
  memref.dealloc %first : memref<32xf32>
  return
}

// -----
// CHECK-NOT: memref.global
// CHECK:     %[[HEAP:.*]] = memref.alloc(
// CHECK:     memref.dealloc
func.func @main(%value: f32, %n: index, %i: index) {
  %buffer = memref.alloc(%n) : memref<?xf32>
  memref.store %value, %buffer[%i] : memref<?xf32>
  return
}
