// RUN: lockstep-opt %s --lockstep-legalize-generics --mlir-print-local-scope | FileCheck %s
// RUN: lockstep check %s --pipeline lockstep-legalize-generics

#same = affine_map<(i) -> (i)>
// CHECK-LABEL: func.func @main
// CHECK-SAME: (%[[X:.*]]: tensor<6xi8>, %[[S:.*]]: tensor<i8>)
func.func @main(%x: tensor<6xi8>, %scale: tensor<i8>) -> (tensor<3xi8>, tensor<6xi8>) {
  // A fill becomes a constant.
  // CHECK: %[[ONES:.*]] = arith.constant dense<1> : tensor<3xi8>
  %one = arith.constant 1 : i8
  %empty = tensor.empty() : tensor<3xi8>
  %ones = linalg.generic {indexing_maps = [#same], iterator_types = ["parallel"]} outs(%empty : tensor<3xi8>) {
  ^bb0(%out: i8):
    linalg.yield %one : i8
  } -> tensor<3xi8>
  // An output at computed positions gets a loop, and the captured scalar moves into the body.
  // CHECK: iterator_types = ["reduction", "parallel"]} {{.*}} outs(%[[ONES]]
  // CHECK: tensor.extract %[[S]][]
  %factor = tensor.extract %scale[] : tensor<i8>
  %pairs = linalg.generic {indexing_maps = [#same, affine_map<(i) -> (i floordiv 2)>], iterator_types = ["reduction"]}
      ins(%x : tensor<6xi8>) outs(%ones : tensor<3xi8>) {
  ^bb0(%value: i8, %sum: i8):
    %0 = arith.muli %value, %factor : i8
    %1 = arith.addi %sum, %0 : i8
    linalg.yield %1 : i8
  } -> tensor<3xi8>
  // An argument that is returned goes through a copy.
  // CHECK: %[[COPY:.*]] = linalg.generic {{.*}} ins(%[[X]] : tensor<6xi8>)
  // CHECK: return %{{.*}}, %[[COPY]]
  return %pairs, %x : tensor<3xi8>, tensor<6xi8>
}
