// RUN: %exits 2 lockstep run %s --entry unknown | FileCheck %s --check-prefix=UNKNOWN
// RUN: lockstep run %s --entry known | FileCheck %s

// UNKNOWN: lowered-entry.mlir:[[@LINE+1]]:1: the entry takes or returns '!llvm.ptr'{{.*}}lockstep.lowered_from
llvm.func @unknown(%x: !llvm.ptr) {
  llvm.return
}

// CHECK: output_0: tensor<1xi32> = 42
llvm.func @known(%x: !llvm.ptr) attributes {lockstep.lowered_from = (memref<1xi32>) -> ()} {
  %answer = llvm.mlir.constant(42 : i32) : i32
  llvm.store %answer, %x : i32, !llvm.ptr
  llvm.return
}
