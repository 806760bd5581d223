// RUN: lockstep-opt %s --lockstep-vectorize='vector-bits=256 registers=16' | FileCheck %s

// The rows share one load of the vector operand, and their sums stay in registers.
// CHECK-LABEL: func.func @register_block
// CHECK:       scf.for {{.*}} -> (vector<16xf32>, vector<16xf32>, vector<16xf32>)
// CHECK:       vector.load
// CHECK-NOT:   vector.load
// CHECK:       scf.yield
// CHECK-COUNT-3: vector.store
func.func @register_block() {
  %a = memref.alloc() : memref<3x9xf32>
  %b = memref.alloc() : memref<9x16xf32>
  %c = memref.alloc() : memref<3x16xf32>
  linalg.matmul ins(%a, %b : memref<3x9xf32>, memref<9x16xf32>) outs(%c : memref<3x16xf32>)
  return
}

// CHECK-LABEL: func.func @remainder
// CHECK:       scf.for
// CHECK-NEXT:  vector.store {{.*}} vector<16xf32>
// CHECK:       vector.shuffle {{.*}} [0, 1, 2, 3, 4] : vector<8xf32>
// CHECK-NEXT:  vector.store {{.*}} vector<5xf32>
func.func @remainder(%value: f32, %x: memref<37xf32>) {
  linalg.fill ins(%value : f32) outs(%x : memref<37xf32>)
  return
}

// A buffer has a byte for each i1, and a vector has a bit.
// CHECK-LABEL: func.func @bits
// CHECK-NOT:   vector.store
// CHECK-COUNT-4: memref.store
func.func @bits(%value: i1, %x: memref<4xi1>) {
  linalg.fill ins(%value : i1) outs(%x : memref<4xi1>)
  return
}

// CHECK-LABEL: func.func private @may_overlap
// CHECK:       scf.for
// CHECK:       memref.load
// CHECK-NEXT:  memref.store
func.func private @may_overlap(%x: memref<32xf32>, %y: memref<32xf32>) {
  linalg.copy ins(%x : memref<32xf32>) outs(%y : memref<32xf32>)
  return
}
