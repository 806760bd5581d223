// RUN: lockstep-opt %s --linalg-inline-scalar-operands | FileCheck %s
// RUN: lockstep check %s --pipeline linalg-inline-scalar-operands
// RUN: lockstep-opt %s --linalg-inline-scalar-operands -o %t.mlir && lockstep estimate %t.mlir

// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<6xi32>)
// CHECK: tensor.extract %arg1[]
#same = affine_map<(i) -> (i)>
func.func @main(%x: tensor<6xi32>, %gain: tensor<i32>) -> tensor<6xi32> {
  %empty = tensor.empty() : tensor<6xi32>
  %y = linalg.generic {indexing_maps = [#same, affine_map<(i) -> ()>, #same], iterator_types = ["parallel"]}
      ins(%x, %gain : tensor<6xi32>, tensor<i32>) outs(%empty : tensor<6xi32>) {
  ^bb0(%a: i32, %b: i32, %out: i32):
    %scaled = arith.muli %a, %b : i32
    linalg.yield %scaled : i32
  } -> tensor<6xi32>
  return %y : tensor<6xi32>
}
