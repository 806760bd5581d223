// RUN: lockstep-opt %s --lockstep-generalize-ops --lockstep-tile-contractions='vector-bits=256 registers=16' -o %t
// RUN: FileCheck %s < %t
// Its own output is left alone, so compiling can resume from there.
// RUN: lockstep-opt %t --lockstep-tile-contractions='vector-bits=256 registers=16' | diff - %t

// Two even blocks of depth; panels of 16 lanes; 6 rows at a time, then the last.
// CHECK-LABEL: func.func @packs
// CHECK:       memref.alloc() : memref<2x150x16xf32>
// CHECK:       linalg.generic {{.*}} ins(%{{.*}} : memref<150x16xf32, {{.*}} outs(%{{.*}} : memref<1x150x16xf32
// CHECK:       linalg.generic {{.*}} outs(%{{.*}} : memref<6x16xf32
// CHECK:       linalg.generic {{.*}} outs(%{{.*}} : memref<1x16xf32
func.func @packs() {
  %a = memref.alloc() : memref<13x300xf32>
  %b = memref.alloc() : memref<300x32xf32>
  %c = memref.alloc() : memref<13x32xf32>
  linalg.matmul ins(%a, %b : memref<13x300xf32>, memref<300x32xf32>) outs(%c : memref<13x32xf32>)
  return
}

// CHECK-LABEL: func.func @too_few_rows
// CHECK-NOT:   memref.subview
func.func @too_few_rows() {
  %a = memref.alloc() : memref<4x300xf32>
  %b = memref.alloc() : memref<300x32xf32>
  %c = memref.alloc() : memref<4x32xf32>
  linalg.matmul ins(%a, %b : memref<4x300xf32>, memref<300x32xf32>) outs(%c : memref<4x32xf32>)
  return
}

// CHECK-LABEL: func.func @reversed
// CHECK-NOT:   memref.subview
func.func @reversed() {
  %a = memref.alloc() : memref<13x300xf32>
  %b = memref.alloc() : memref<300x32xf32>
  %c = memref.alloc() : memref<13x32xf32>
  linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (299 - k, j)>, affine_map<(i, j, k) -> (i, j)>],
                  iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : memref<13x300xf32>, memref<300x32xf32>) outs(%c : memref<13x32xf32>) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %next = math.fma %x, %y, %out : f32
    linalg.yield %next : f32
  }
  return
}
