// RUN: lockstep run %s --path x86 --range 0=1:9 -o %t
// RUN: not lockstep run %s --path x86 --range 0=-9:-1 -o %t 2>&1 | FileCheck %s
// RUN: not lockstep run %s --path aarch64 --range 0=-9:-1 -o %t 2>&1 | FileCheck %s

// CHECK: assertion failed: must be positive
func.func @main(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %positive = arith.cmpi sgt, %x, %zero : i32
  cf.assert %positive, "must be positive"
  return %x : i32
}
