// RUN: lockstep-opt %s --linalg-fold-unit-extent-dims | FileCheck %s
// RUN: lockstep check %s --pipeline linalg-fold-unit-extent-dims
// RUN: lockstep-opt %s --linalg-fold-unit-extent-dims -o %t.mlir && lockstep estimate %t.mlir

// CHECK: tensor.collapse_shape
// CHECK: linalg.generic {{.*}}iterator_types = ["parallel"]} ins(%{{.*}} : tensor<6xi32>)
#same = affine_map<(i, j) -> (i, j)>
func.func @main(%x: tensor<1x6xi32>) -> tensor<1x6xi32> {
  %empty = tensor.empty() : tensor<1x6xi32>
  %y = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<1x6xi32>) outs(%empty : tensor<1x6xi32>) {
  ^bb0(%a: i32, %out: i32):
    %square = arith.muli %a, %a : i32
    linalg.yield %square : i32
  } -> tensor<1x6xi32>
  return %y : tensor<1x6xi32>
}
