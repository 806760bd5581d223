// RUN: %exits 1 lockstep run %s | FileCheck %s
// RUN: %exits 1 lockstep check %s --path interp --json - | FileCheck %s --check-prefix=JSON

// JSON: "verdict": "race"
func.func @main(%sums: memref<8xi32>) {
  // CHECK: race.mlir:[[@LINE+2]]:3: the loop has a race: 'affine.store' at {{.*}}race.mlir:[[@LINE+4]]:5 writes element 1
  // CHECK-SAME: 'affine.load' at {{.*}}race.mlir:[[@LINE+2]]:10 reads it
  affine.parallel (%i) = (0) to (7) {
    %x = affine.load %sums[%i] : memref<8xi32>
    affine.store %x, %sums[%i + 1] : memref<8xi32>
  }
  return
}
