// RUN: lockstep-opt %s --lockstep-legalize-generics | FileCheck %s
// RUN: lockstep check %s --path rtl --every-pass
// RUN: sed 's/muli %%a, %%a/muli %%a, %%total/' %s > %t.mlir
// RUN: %exits 2 lockstep estimate %t.mlir | FileCheck %s --check-prefix=COUPLED

// CHECK: outs(%{{[^,]*}} : tensor<3x4xi8>)
// CHECK: outs(%{{[^,]*}} : tensor<3xi8>)
// CHECK-NOT: linalg.generic
// COUPLED: same plain loops, if one is computed from another
#all = affine_map<(i, j) -> (i, j)>
func.func @main(%x: tensor<3x4xi8>, %start: tensor<3xi8>) -> (tensor<3x4xi8>, tensor<3xi8>) {
  %empty = tensor.empty() : tensor<3x4xi8>
  %squares, %sums = linalg.generic {indexing_maps = [#all, #all, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<3x4xi8>) outs(%empty, %start : tensor<3x4xi8>, tensor<3xi8>) {
  ^bb0(%a: i8, %out: i8, %total: i8):
    %0 = arith.muli %a, %a : i8
    %1 = arith.addi %0, %total : i8
    linalg.yield %0, %1 : i8, i8
  } -> (tensor<3x4xi8>, tensor<3xi8>)
  return %squares, %sums : tensor<3x4xi8>, tensor<3xi8>
}
