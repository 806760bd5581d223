// Merging puts the division after the sum's loop. The partial sums pass through zero.

// RUN: %before(streamtensor-lower-itensor-to-stream) %s --streamtensor-merge-task-chain -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: lockstep check %t.mlir --range 0=1:1 --path rtl --every-pass

// CHECK: dataflow.task "{{.*}}sum_divide"
#rows = affine_map<(i, j) -> (i, j)>
#same = affine_map<(i) -> (i)>
func.func @main(%x: tensor<3x5xi32>) -> tensor<3xi32> {
  %start = arith.constant dense<-2> : tensor<3xi32>
  %sums = linalg.generic {indexing_maps = [#rows, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<3x5xi32>) outs(%start : tensor<3xi32>) {
  ^bb0(%a: i32, %sum: i32):
    %0 = arith.addi %a, %sum : i32
    linalg.yield %0 : i32
  } -> tensor<3xi32> loc("sum")
  %y = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%sums : tensor<3xi32>) outs(%start : tensor<3xi32>) {
  ^bb0(%sum: i32, %out: i32):
    %hundred = arith.constant 100 : i32
    %0 = arith.divsi %hundred, %sum : i32
    linalg.yield %0 : i32
  } -> tensor<3xi32> loc("divide")
  return %y : tensor<3xi32>
}
