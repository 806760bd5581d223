// Tensors that pass a page and end in short bursts. One is read twice, and one by columns.
#rows = affine_map<(i, j) -> (i, j)>
#columns = affine_map<(i, j) -> (j, i)>
#sums = affine_map<(i, j) -> (i)>
func.func @main(%a: tensor<30x40xi32>, %b: tensor<40x30xi8>) -> (tensor<30x40xi32>, tensor<30xi32>) {
  %empty = tensor.empty() : tensor<30x40xi32>
  %y = linalg.generic {lockstep.unroll = array<i64: 3, 2>, indexing_maps = [#rows, #columns, #rows],
      iterator_types = ["parallel", "parallel"]}
      ins(%a, %b : tensor<30x40xi32>, tensor<40x30xi8>) outs(%empty : tensor<30x40xi32>) {
  ^bb0(%left: i32, %right: i8, %out: i32):
    %wide = arith.extsi %right : i8 to i32
    %difference = arith.subi %left, %wide : i32
    linalg.yield %difference : i32
  } -> tensor<30x40xi32> loc("subtract")
  %zeros = arith.constant dense<0> : tensor<30xi32>
  %z = linalg.generic {lockstep.unroll = array<i64: 1, 4>, indexing_maps = [#rows, #sums],
      iterator_types = ["parallel", "reduction"]}
      ins(%a : tensor<30x40xi32>) outs(%zeros : tensor<30xi32>) {
  ^bb0(%value: i32, %sum: i32):
    %next = arith.addi %sum, %value : i32
    linalg.yield %next : i32
  } -> tensor<30xi32> loc("sum")
  return %y, %z : tensor<30x40xi32>, tensor<30xi32>
}
