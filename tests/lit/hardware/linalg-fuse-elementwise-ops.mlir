// RUN: lockstep-opt %s --linalg-fuse-elementwise-ops | FileCheck %s
// RUN: lockstep check %s --pipeline linalg-fuse-elementwise-ops
// RUN: lockstep-opt %s --linalg-fuse-elementwise-ops -o %t.mlir && lockstep estimate %t.mlir

// CHECK: linalg.generic
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.muli
// CHECK-NEXT: arith.subi
// CHECK-NOT: linalg.generic
#elementwise = {
  indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
  iterator_types = ["parallel"]
}
!row = tensor<6xi32>
func.func @main(%x: !row, %y: !row) -> !row {
  %empty = tensor.empty() : !row
  %product = linalg.generic #elementwise ins(%x, %y : !row, !row) outs(%empty : !row) {
  ^bb0(%a: i32, %b: i32, %out: i32):
    %0 = arith.muli %a, %b : i32
    linalg.yield %0 : i32
  } -> !row
  %less = linalg.generic #elementwise ins(%product, %y : !row, !row) outs(%empty : !row) {
  ^bb0(%a: i32, %b: i32, %out: i32):
    %0 = arith.subi %a, %b : i32
    linalg.yield %0 : i32
  } -> !row
  return %less : !row
}
